"""Runs the `tokviz` command in a process of its own, and lets a test act inside its window.

Usage: python -m tests.support.program [WORD ...]. Each line of input is one call of `Hands`.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from select import select

from tests.support import warm_start


class Program:
    """The test's end."""

    def __init__(self, home, *words):
        environment = os.environ | {"XDG_STATE_HOME": str(home), "XDG_CONFIG_HOME": str(home)}
        self._sessions = Path(home, "tokviz", "sessions")
        self.process = subprocess.Popen(
            warm_start.command([sys.executable, "-m", __name__, *map(str, words)]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            env=environment,
            text=True,
        )

    def do(self, *call):
        """Gives what the window holds once it has settled, or None if it has closed."""
        print(json.dumps(call), file=self.process.stdin, flush=True)
        assert select([self.process.stdout], [], [], 120)[0]
        return json.loads(self.process.stdout.readline() or "null")

    def wait_until_kept(self, content):
        deadline = time.monotonic() + 60
        while not any(
            content in each.read_text("utf-8") for each in self._sessions.glob("*.summary")
        ):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def end(self, signal=None):
        if signal:
            self.process.send_signal(signal)
        else:
            assert self.do("quit") is None
        self.process.communicate(timeout=60)


class Hands:
    def __init__(self, window):
        self.window = window

    def look(self):
        pass

    def type(self, text):
        self.window.inspect.text.editor.selectAll()
        self.window.inspect.text.editor.insertPlainText(text)

    def open(self, path):
        self.window.workspace.open_wanted.emit(path)

    def save_and_signal(self, path, number):
        self.window.saving.export(self.window.workspace.tokenizer, Path(path), "tokenizer.json")
        os.kill(os.getpid(), number)

    def train(self):
        self.window.workspace.show_view("train")
        self.window.views["train"].start.click()

    def begin_lesson(self, title):
        self.window.lesson_player.begin(title)

    def press_in_banner(self):
        self.window.banner.action.click()

    def quit(self):
        from PySide6.QtCore import QTimer
        from PySide6.QtWidgets import QApplication

        def answer():
            buttons = QApplication.activeModalWidget().buttons()
            next(each for each in buttons if "without saving" in each.text()).click()

        if self.window.workspace.opened.unsaved:
            QTimer.singleShot(0, answer)
        assert self.window.close()
        os._exit(0)


def serve():
    from PySide6.QtCore import QTimer

    from tests.support.local_worker import shorten_pauses
    from tokviz import cli
    from tokviz.ui import app
    from tokviz.ui.window.files import autosave

    shorten_pauses(setattr)
    autosave._KEEP_EVERY = 200

    calls = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # or the command would take them for its text
    wait_until_closed, asked = app.wait_until_closed, []

    def poll(window):
        workspace = window.workspace
        if workspace.jobs.busy:
            return
        if asked:
            names = {each.name: each.unsaved for each in workspace.opened}
            notice = window.banner.message.text() if window.banner.isVisible() else ""
            print(json.dumps({"text": workspace.text, "open": names, "notice": notice}), flush=True)
            asked.clear()
        elif select([calls], [], [], 0)[0]:
            name, *arguments = json.loads(calls.readline())
            getattr(Hands(window), name)(*arguments)
            asked.append(name)

    def run(window):
        polling = QTimer(interval=5)
        polling.timeout.connect(lambda: poll(window))
        polling.start()
        wait_until_closed(window)

    app.wait_until_closed = run
    cli.main(sys.argv[1:])


if __name__ == "__main__":
    serve()

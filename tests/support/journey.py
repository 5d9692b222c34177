"""Drives the window under Xvfb with xdotool, checks what it shows, and takes screenshots.

Usage: python -m tests.support.journey DATA FOLDER
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QCoreApplication, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import tokviz
from tests.support import compare
from tokviz.ui.views.registry import VIEWS

COMPARED = "Tokenizers disagree about 1234567 strawberries.\nمرحبا بالعالم\n你好，世界"
SPLIT = "We've paid 1234567 for it, haven't we?\n\ndef area(r):\n    return 3.14 * r ** 2"


@contextmanager
def x_server():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1296x848x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            os.environ.update(DISPLAY=f":{int(server.stdout.readline())}", QT_QPA_PLATFORM="xcb")
            yield
        finally:
            server.terminate()


class Person:
    def __init__(self, window, folder):
        self.window, self.folder = window, folder
        self.frames = []  # for the animation: each picture, and its milliseconds

    def grab(self):
        """The window as the screen has it, with any dialog over it."""
        return self.window.screen().grabWindow(0, *self.window.geometry().getRect())

    def film(self, milliseconds):
        picture = self.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        frame = Image.frombytes("RGBX", picture.size().toTuple(), bytes(picture.constBits()))
        self.frames.append((frame.convert("RGB").resize((960, 600), Image.LANCZOS), milliseconds))

    def save_film(self):
        (first, *rest), durations = zip(*self.frames, strict=True)
        first.save(
            self.folder / "tour.gif", save_all=True, append_images=rest, duration=durations, loop=0
        )

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, (
                f"waited in vain at line {condition.__code__.co_firstlineno}"
            )
            QTest.qWait(20)

    def settle(self):
        QTest.qWait(100)
        self.until(lambda: not self.window.workspace.jobs.busy)

    def xdotool(self, *words):
        """The window must go on taking events meanwhile, or it would miss a change of key map."""
        process = subprocess.Popen(
            ["xdotool", *map(str, words)], env=os.environ | {"LC_ALL": "C.UTF-8"}
        )
        self.until(lambda: process.poll() is not None)
        assert process.returncode == 0
        QTest.qWait(50)

    def focus(self, widget):
        self.xdotool("windowfocus", int(widget.winId()))  # there is no window manager to do it
        self.until(widget.isActiveWindow)

    def click(self, widget, point=None):
        at = widget.mapToGlobal(point or widget.rect().center())
        self.xdotool("mousemove", at.x(), at.y(), "click", 1)

    def tab(self, name):
        tabs = self.window.top_bar.tabs
        self.click(tabs, tabs.tabRect(VIEWS.index(name)).center())
        self.until(lambda: name in self.window.views and self.window.views[name].isVisible())
        return self.window.views[name]

    def choose(self, choice, beginning):
        self.click(choice)
        entries = choice.view()
        self.until(entries.isVisible)
        QTest.qWait(QApplication.doubleClickInterval())  # or Qt takes the release for the opening's
        entry = entries.model().index(choice.findText(beginning, Qt.MatchFlag.MatchStartsWith), 0)
        self.click(entries.viewport(), entries.visualRect(entry).center())

    def retype(self, widget, text):
        self.click(widget)
        self.xdotool("key", "ctrl+a")
        self.xdotool("type", "--delay", 60 if text.isascii() else 300, text)

    def paste(self, widget, text):
        QApplication.clipboard().setText(text)
        self.click(widget)
        self.xdotool("key", "ctrl+a", "ctrl+v")

    def answer_file_dialog(self, opener, path):
        """The dialog blocks this script, so the typing is left to a timer."""
        answered = []

        def answer():
            if (dialog := QApplication.activeModalWidget()) and dialog.isVisible():
                timer.stop()
                self.focus(dialog)
                self.xdotool("key", "ctrl+a")
                self.xdotool("type", path)
                self.xdotool("key", "Return")
                answered.append(True)

        timer = QTimer(interval=100)
        timer.timeout.connect(answer)
        timer.start()
        opener()
        self.until(lambda: answered and not QApplication.activeModalWidget())
        self.focus(self.window)
        self.settle()

    def screenshot(self, name):
        self.xdotool("mousemove", 600, 8)
        self.settle()
        QTest.qWait(400)
        self.film(1800)
        assert self.grab().save(str(self.folder / f"{name}.png"))


def journey(data, folder, saved):
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    window = tokviz.show(block=False)
    assert QApplication.platformName() == "xcb"
    me, workspace, inspect = Person(window, folder), window.workspace, window.inspect
    editor, chips = inspect.text.editor, inspect.tokens.canvas
    me.settle()
    me.focus(window)

    me.xdotool("key", "ctrl+l")
    me.until(QApplication.activeModalWidget)
    me.focus(picker := QApplication.activeModalWidget())
    me.xdotool("type", "llama 3")
    me.until(lambda: picker.lines[picker.list.currentRow()].title == "Llama 3")
    me.screenshot("picker")
    me.xdotool("key", "Escape")
    me.focus(window)

    me.answer_file_dialog(lambda: me.xdotool("key", "ctrl+o"), data / "hf/gpt2/tokenizer.json")
    assert workspace.tokenizer.meta.name == "gpt2"
    over_text = editor.viewport().mapToGlobal(editor.cursorRect().center())
    me.xdotool("mousemove", over_text.x() + 5, over_text.y())
    me.until(lambda: workspace.hover is not None)
    me.click(chips.viewport(), chips.area_of(3).center().toPoint())
    me.screenshot("inspect")

    me.tab("vocabulary")
    me.screenshot("vocabulary")

    merges = me.tab("merges")
    assert (merges.walk.piece, len(merges.walk)) == ("Ġtokenization", 11)
    for step in range(1, 12):
        me.click(merges.transport.next)
        me.until(lambda: len(merges.symbols.frame.symbols) == 13 - step)  # noqa: B023
        QTest.qWait(350)
        me.film(450)
        if step == 8:
            me.screenshot("merges")
    assert [symbol.data for symbol in merges.symbols.frame.symbols] == [b" token", b"ization"]

    me.tab("inspect")
    me.retype(editor.viewport(), "this is an example. 😎")
    me.until(lambda: workspace.text == "this is an example. 😎")
    assert workspace.document.ids.tolist() == [5661, 318, 281, 1672, 13, 30325, 236]
    assert [str(cell.label) for cell in chips.cells.onwards(5)] == ["·‹F0›‹9F›‹98›", "‹8E›"]
    me.screenshot("example")

    train, novel = me.tab("train"), data / "text/en-pride-and-prejudice.txt"
    me.answer_file_dialog(lambda: me.choose(train.form.corpus, "Files…"), novel)
    me.retype(train.form.vocab_size, "2000")
    me.click(train.start)
    me.until(lambda: workspace.tokenizer.vocab_size == 2000)
    me.screenshot("train")

    compression = me.tab("compression")
    me.answer_file_dialog(lambda: me.choose(compression.corpus, "Files…"), novel)
    me.until(lambda: len(compression.by_size.chart.plot.series) == 3)
    me.settle()
    ends = {curve.x[-1]: curve.y[-1] for curve in compression.by_size.chart.plot.series}
    text = novel.read_bytes().decode()
    gpt2 = compare.theirs_from(data / "hf/gpt2/tokenizer.json")
    assert ends[50257] == len(text.encode()) / len(gpt2.encode(text))
    me.screenshot("compression")

    me.tab("inspect")
    me.paste(editor.viewport(), COMPARED)
    me.tab("compare")
    me.screenshot("compare")
    trained_ids = workspace.document.ids.tolist()

    me.answer_file_dialog(lambda: me.xdotool("key", "ctrl+s"), saved)
    saved /= "tokenizer.json"
    assert ends[2000] == len(text.encode()) / len(compare.theirs_from(saved).encode(text))
    me.answer_file_dialog(lambda: me.xdotool("key", "ctrl+o"), saved)
    assert (workspace.tokenizer.meta.path, workspace.document.ids.tolist()) == (saved, trained_ids)

    me.answer_file_dialog(lambda: me.xdotool("key", "ctrl+o"), data / "hf/llama3/tokenizer.json")
    me.tab("inspect")
    me.paste(editor.viewport(), SPLIT)
    me.xdotool("key", "F8")
    me.screenshot("stages")
    assert inspect.tokens.stages.pattern.table.count == 7
    me.xdotool("key", "F5")
    inputs = me.tab("specials").input
    me.click(inputs.kinds.buttons["chat"])
    me.click(inputs.add_to_chat)
    me.click(window.views["specials"].tokens.toggle)
    me.screenshot("specials")
    assert workspace.diagnosis.findings[0].rule == "double-bos"

    me.answer_file_dialog(lambda: me.xdotool("key", "ctrl+o"), data / "hf/qwen2.5/tokenizer.json")
    audit, chats = me.tab("data"), data / "datasets/kto_en_demo.json"
    me.answer_file_dialog(lambda: me.click(audit.open_files), chats)
    me.until(audit.lengths.note.text)
    me.settle()  # the controls move as the first results come
    me.retype(audit.lengths.max_length, "512\n")
    assert workspace.options.data.value.max_length == 512
    me.screenshot("data")
    assert audit.lengths.note.text() == "300 rows of messages · 193,871 tokens"

    me.click(me.tab("train").examples)
    me.until(train.examples.menu().isVisible)
    QTest.qWait(QApplication.doubleClickInterval())
    menu = train.examples.menu()
    book = next(each for each in menu.actions() if each.text().startswith("BPE: Jurafsky"))
    me.click(menu, menu.actionGeometry(book).center())
    me.settle()
    me.xdotool("key", "F11", "Next", "Next", "Next")
    me.screenshot("presenting")
    assert str(train.frame.new) == "new"
    me.xdotool("key", "Escape")
    me.save_film()
    me.xdotool("key", "ctrl+q")
    me.until(lambda: not window.isVisible())


if __name__ == "__main__":
    with x_server(), tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        try:
            journey(*(Path(each).resolve() for each in sys.argv[1:]), Path(scratch, "mine"))
        finally:
            if application := QApplication.instance():
                application.shutdown()  # before its X server goes

"""The real window, offscreen at 1280 x 800, with its event loop running."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise

from benchmarks.measure import (
    DATA,
    Row,
    english,
    english_files,
    fresh,
    medians_of_fresh,
    megabytes,
    seconds,
    seconds_and_peak,
    tiktoken_encoding,
)

FRAME = 0.016


def open_window(name, text=None, view="inspect"):
    os.environ.update(QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=tempfile.mkdtemp())
    import tokviz

    tokenizer = tokviz.load(DATA / name) if isinstance(name, str) else name
    window = tokviz.show(tokenizer, text, view, block=False)
    settle(window)
    return window


def settle(window):
    from tokviz.ui.app import wait_until

    wait_until(lambda: not window.workspace.jobs.busy)


def show_view(window, name):
    window.workspace.show_view(name)
    return window.views[name]


def close(window):
    for entry in window.workspace.opened.unsaved:
        window.workspace.opened.mark_saved(entry.tokenizer)
    window.close()


def until_painted(action, widget):
    """From the action to the end of the round of events in which the widget is painted."""
    from PySide6.QtCore import QEvent, QObject
    from PySide6.QtWidgets import QApplication

    class Watcher(QObject):
        painted = False

        def eventFilter(self, watched, event):
            self.painted |= event.type() == QEvent.Type.Paint
            return False

    watcher, start = Watcher(), time.perf_counter()
    widget.installEventFilter(watcher)
    action()
    while not watcher.painted:
        QApplication.processEvents()
    widget.removeEventFilter(watcher)
    return time.perf_counter() - start


def _typing(name, size):
    from PySide6.QtTest import QTest

    text = english(size)
    window = open_window(f"hf/{name}", text)
    editor, canvas = window.inspect.text.editor, window.inspect.tokens.canvas
    editor.reveal(len(text) // 2)
    times = []
    for char in "and then a few more words were typed here, one key after another. ":
        times.append(until_painted(partial(QTest.keyClick, editor, char), canvas.viewport()))
        assert window.workspace.live.settled
        QTest.qWait(60)
    count = len(window.workspace.tokenizer.encode(window.workspace.text))
    assert window.status.count.text() == f"{count:,} tokens"
    close(window)
    return statistics.median(times)


def _tiktoken(name):
    encoding, text = tiktoken_encoding(name), english(10**6)
    return statistics.median(seconds(lambda: encoding.encode_ordinary(text)) for _ in range(5))


def _scrolling(canvas):
    from PySide6.QtCore import QPoint, QPointF, Qt
    from PySide6.QtGui import QWheelEvent
    from PySide6.QtWidgets import QApplication

    def turn_wheel():
        place, notch = QPointF(9, 9), QPoint(0, -120)
        event = QWheelEvent(
            place, place, QPoint(), notch, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
        )
        QApplication.sendEvent(canvas.viewport(), event)

    return statistics.quantiles(
        [until_painted(turn_wheel, canvas.viewport()) for _ in range(100)], n=20
    )[-1]


def _large_text(name, size, one_line):
    window = open_window(f"hf/{name}")
    text, canvas = english(size), window.inspect.tokens.canvas
    text = text.replace("\n", " ") if one_line else text
    first = until_painted(lambda: window.workspace.set_text(text), canvas.viewport())
    assert canvas.visible_rows()[-1][0].stop < canvas.cells.count  # the screen is full
    loading = _scrolling(canvas)
    settle(window)
    canvas.verticalScrollBar().setValue(len(window.workspace.document) // 2)
    loaded = _scrolling(canvas)
    close(window)
    return first, loading, loaded


def _vocabulary():
    """o200k, with more merges learned until it has 250,000 entries."""
    from PySide6.QtCore import Qt

    import tokviz

    base = tokviz.load(DATA / "tiktoken/o200k_base.tiktoken")
    window = open_window(tokviz.train([DATA / "text"], 250_000, base=base), view="vocabulary")
    entries = window.views["vocabulary"].entries
    assert entries.table.count == 250_000

    def timed(action):
        return until_painted(action, entries.table.viewport())

    searches = []
    for mode, wanted in [
        ("text", "e"),
        ("text", "ization"),
        ("regex", r"^ \w+ing$"),
        ("regex", r"\d"),
        ("id", "5-90000"),
        ("bytes", "D0"),
    ]:
        entries.search.clear()
        entries.mode.choose(mode)
        searches.append(timed(partial(entries.search.setText, wanted)))
    entries.search.clear()
    filters = [
        timed(each.click)
        for each in (entries.partial, entries.unreachable, entries.used)
        for _ in "ab"
    ]
    filters += [
        timed(lambda: entries.script.choose("Han")),
        timed(lambda: entries.script.choose(None)),
    ]
    sort = entries.table.horizontalHeader().setSortIndicator
    sorts = [timed(partial(sort, column, Qt.DescendingOrder)) for column in range(8)]
    close(window)
    return {"search": searches, "filter": filters, "sort": sorts}


def _replay():
    window = open_window("hf/gpt2", view="train")
    view = window.views["train"]
    view.form.corpus.choose_paths(english_files())
    view.form.vocab_size.setValue(32_000)
    view.train()
    settle(window)
    steps, replay = random.Random(0).sample(range(31_000), 40), view.replay
    slowest = max(
        until_painted(partial(replay.transport.go, n), replay.sample.viewport()) for n in steps
    )
    close(window)
    return slowest


def _longest_gaps():
    """The longest wait of a 5 ms timer during each kind of work."""
    from PySide6.QtCore import QTimer

    window, ticks = open_window(None), []
    timer = QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()

    def train():
        view = show_view(window, "train")
        view.form.corpus.choose_paths(english_files())
        view.form.vocab_size.setValue(32_000)
        view.train()

    gaps = []
    for work in (
        lambda: window.opening.open(DATA / "hf/llama3"),
        train,
        lambda: show_view(window, "compression").corpus.choose_paths(english_files()[3:4]),
    ):
        ticks[:] = [time.perf_counter()]
        work()
        settle(window)
        gaps.append(max(later - earlier for earlier, later in pairwise(ticks)))
    close(window)
    return gaps


def _window_memory():
    return seconds_and_peak(lambda: close(open_window("hf/gpt2", english(10**7))))[1]


def _idle_memory():
    """As the program runs: with the doctor, the cross-check and autosave all having had a turn."""
    from PySide6.QtTest import QTest

    os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp()
    window = open_window(None)
    window.remember_between_launches(resume=False)
    window.opening.open(DATA / "hf/llama3")
    settle(window)
    QTest.qWait(3000)
    settle(window)
    assert window.status.verdict.same
    idle = megabytes()
    close(window)
    return idle


_PAINTED = "QApplication.processEvents(); import os; os._exit(0)"
_BARE = f"""
import numpy
from PySide6.QtWidgets import QApplication, QLabel, QMainWindow
application, window = QApplication(), QMainWindow()
window.setCentralWidget(QLabel("Text"))
window.resize(1280, 800)
window.show()
{_PAINTED}
"""
# The command itself, stopped where its event loop would begin.
_OURS = f"""
from tokviz import cli
from tokviz.ui import app
from PySide6.QtWidgets import QApplication
def stop(window):
    assert window.inspect.tokens.canvas.cells.count
    {_PAINTED}
app.wait_until_closed = stop
cli.main([])
"""


def _launch(code):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-c", code]
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return seconds(lambda: subprocess.run(command, env=environment, check=True, **quiet))


def launch():
    runs = [(_launch(_OURS), _launch(_BARE)) for _ in range(15)]
    ours, bare = map(statistics.median, zip(*runs, strict=True))
    yield Row("Launch to painted tokens", ours, "a bare Qt window with numpy", bare, 3.5)


def gaps():
    for work, gap in zip(
        ("opening Llama 3", "training", "charting"), medians_of_fresh(_longest_gaps), strict=True
    ):
        yield Row(f"Longest gap in the event loop, {work}", gap, "budget", 0.1)


def memory():
    yield Row("Memory when idle with Llama 3", fresh(_idle_memory), "budget", 350, unit="MB")
    yield Row(
        "Peak memory of the window with 10 MB", fresh(_window_memory), "budget", 600, unit="MB"
    )


def typing():
    for name in ("gpt2", "llama3"):
        yield Row(
            f"Key press to painted tokens, 10 kB, {name}",
            fresh(_typing, name, 10**4),
            "a frame",
            FRAME,
        )
        times = fresh(_typing, name, 10**6), "tiktoken's encode", fresh(_tiktoken, name)
        yield Row(f"Key press to painted tokens, 1 MB, {name}", *times, 0.5)


def large_text():
    for name, size, one_line in [
        ("gpt2", 10**7, False),
        ("llama3", 10**7, False),
        ("gpt2", 10**6, True),
    ]:
        what = f"{size // 10**6} MB{' in one line' * one_line}, {name}"
        first, loading, loaded = fresh(_large_text, name, size, one_line)
        yield Row(f"First screen, {what}", first, "budget", 1)
        yield Row(f"Scroll step while encoding, {what}", loading, "a frame", FRAME)
        yield Row(f"Scroll step afterwards, {what}", loaded, "a frame", FRAME)


def vocabulary():
    runs = [fresh(_vocabulary) for _ in range(3)]
    for work in runs[0]:
        slowest = max(map(statistics.median, zip(*(run[work] for run in runs), strict=True)))
        yield Row(f"Slowest {work} of 250,000 entries", slowest, "budget", 0.15)


def replay():
    yield Row("Slowest replay step among 32,000", fresh(_replay), "budget", 0.1)


BENCHMARKS = (launch, gaps, memory, typing, large_text, vocabulary, replay)

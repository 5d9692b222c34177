"""Launches tokviz as its console script does, and prints what the window shows, as JSON.

The argument is a JSON object: the tokenizers to choose in turn, and the count to wait for in each.
"""

import json
import os
import sys
import time
import traceback
from collections import Counter

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QLabel, QMenu, QWidget

from tokviz.cli import main

EDITOR, DEADLINE = "text-input", time.monotonic() + 60


def actions(window):
    for menu in window.findChildren(QMenu):
        menu.aboutToShow.emit()  # some are filled only as they open
    return [action for menu in window.findChildren(QMenu) for action in menu.actions()]


def named(window, name):
    return next((a for a in actions(window) if a.text().split(" ")[0] == name), None)


def count(window):
    return window.findChild(QLabel, "token-count").text().split(" ")[0]


def look(expected):
    """Yields until what it waits for is there."""
    while not (
        found := [w for w in QApplication.topLevelWidgets() if w.findChild(QWidget, EDITOR)]
    ):
        yield
    window = found[0]
    while not all(named(window, name) for name in ("Dark", *expected)):
        yield
    yield
    editor = window.findChild(QWidget, EDITOR)
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    colours = Counter(image.constBits().cast("I"))
    entries = actions(window)
    seen = {
        "entries": [action.text() for action in entries],
        "checked": [action.text() for action in entries if action.isChecked()],
        "recent": next(
            [action.text() for action in menu.actions()]
            for menu in window.findChildren(QMenu)
            if "Recent" in menu.title()
        ),
        "colours": [f"#{colour & 0xFFFFFF:06x}" for colour, _ in colours.most_common(40)],
        "height": window.height(),
        "editor_share": [editor.width() / window.width(), editor.height() / window.height()],
        "line_height": editor.fontMetrics().height(),
        "counts": {},
    }
    for name, tokens in expected.items():
        named(window, name).trigger()
        while count(window) != str(tokens) and time.monotonic() < DEADLINE - 1:
            yield
        seen["counts"][name] = count(window)
    seen["text"] = editor.toPlainText()  # by now the session is back
    print(json.dumps(seen), flush=True)
    os._exit(0)  # closing would ask about the unsaved vocabularies


def step():
    try:
        assert time.monotonic() < DEADLINE, "The window never showed what was expected."
        next(steps)
    except Exception:
        traceback.print_exc()
        os._exit(1)


if __name__ == "__main__":
    steps = look(json.loads(sys.argv[1]))
    application = QApplication(["tokviz"])  # a timer needs one, and tokviz reuses it
    timer = QTimer(interval=100, timeout=step)
    timer.start()
    main([])
    sys.exit("The window closed by itself.")

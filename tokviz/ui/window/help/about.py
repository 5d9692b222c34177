"""The icon, About, and the list of shortcuts."""

import platform

from PySide6.QtCore import QRectF, Qt, qVersion
from PySide6.QtGui import QAction, QColor, QIcon, QKeySequence, QPainter, QPixmap
from PySide6.QtWidgets import QMainWindow

from tokviz.report.style.colours import PALETTES
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.widgets.dialogs import show_dialog
from tokviz.ui.widgets.plain import label

_CHIPS = ((18, 22, 52), (76, 22, 34), (18, 53, 28), (52, 53, 58), (18, 84, 66))  # x, y, width
_OUTSIDE_MENUS = (
    ("Leave the editor", "Escape"),
    ("Move through tokens; with Shift, select", "Arrows"),
    ("Step through the selected token's piece", "Enter"),
    ("Merges and replay: back, forward, play", "Left, Right, Space"),
    ("Lessons, Merges and replay: a step on, and back", "Page Down, Page Up"),
    ("Presenting: a step on, back; leave", "Space, Left; Escape"),
    ("Compare: next and previous difference", "N, P"),
    ("Charts: zoom in, out, back; move the marker", "+, -, 0; Left, Right"),
)


def icon() -> QIcon:
    """Draws the program's icon, which is three lines of tokens."""
    picture, palette = QPixmap(128, 128), PALETTES[False, False]
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(palette.special))
        painter.drawRoundedRect(QRectF(2, 2, 124, 124), 26, 26)
        for (x, y, width), fill in zip(_CHIPS, palette.fills, strict=False):
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(QRectF(x, y, width, 24), 6, 6)
    return QIcon(picture)


def show_about(window: QMainWindow) -> None:
    from importlib.metadata import PackageNotFoundError, version

    try:
        own = version("tokviz-explorer")
    except PackageNotFoundError:
        own = "(not installed)"
    text = (
        f"tokviz {own}: see where the tokens fall, and why.\n\n"
        f"Python {platform.python_version()}, Qt {qVersion()}, {platform.system()}\n"
        "MIT licence. The sample texts, their translations and the lessons are model-written."
    )
    show_dialog(window, "About tokviz", label(text, wraps=True), (440, 200))


def show_shortcuts(window: QMainWindow, theme: Theme) -> None:

    native = QKeySequence.SequenceFormat.NativeText
    actions = (
        each for each in window.menuBar().findChildren(QAction) if not each.shortcut().isEmpty()
    )
    rows = [
        *((each.text().rstrip("…"), each.shortcut().toString(native)) for each in actions),
        *_OUTSIDE_MENUS,
    ]
    columns = [
        Column("To do this", lambda row: rows[row][0], 0),
        Column("Press", lambda row: rows[row][1], 170),
    ]
    table = Table(theme, "Keyboard shortcuts", columns)
    table.set_count(len(rows))
    show_dialog(window, "Keyboard shortcuts", table, (580, 560))

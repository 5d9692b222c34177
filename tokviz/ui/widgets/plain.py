"""Labels and tooltips in which users' text stays text: never HTML, and never a mnemonic."""

import re
from html import escape

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QLabel,
    QWidget,
)

_NUMBER_GOES_ON = re.compile(r"[,.]?[0-9]")


def literal(text: str) -> str:
    """Escapes text for buttons and menus, where & marks a shortcut and a tab starts a column."""
    return text.replace("&", "&&").replace("\t", " ").replace("\n", " ")


def tip(text: str) -> str:
    """Spells the text as HTML, since tooltips would otherwise guess whether it is HTML."""
    return f'<p style="white-space:pre-wrap">{escape(text)}</p>' if text else ""


def shortened(text: str, metrics: QFontMetrics, width: int) -> str:
    """Ends a text in an ellipsis where the width ends, but never inside a number."""
    short = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    kept = short.removesuffix("…")
    if short != text and _NUMBER_GOES_ON.match(text, len(kept)):
        return kept.rstrip("0123456789,.") + "…"
    return short


def paint_hint(painter: QPainter, area: QRect, hint: str, colour: QColor) -> None:
    """Paints what a panel says while it is empty."""
    painter.setPen(colour)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, hint)


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Sets a property that the style sheet selects by, and has the widget styled again."""
    if (widget.property(name) or "") != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wraps: bool = False) -> QLabel:
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    widget.setText(text)
    widget.setProperty("role", role)
    if wraps:
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        widget.setMinimumWidth(1)  # or one long word would widen the window
    return widget


class ShortLabel(QLabel):
    """A label that ends in an ellipsis where there is no room, and so never widens the window."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = shortened(self.text(), self.fontMetrics(), self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)

"""Where Tab goes, and a ring around the pane that has the focus."""

from collections.abc import Iterator
from functools import cmp_to_key
from typing import cast

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from tokviz.ui.state.theme import Theme

_SHOW_THEIR_OWN = (
    *(QAbstractButton, QAbstractSlider, QAbstractSpinBox),
    *(QComboBox, QLineEdit, QPlainTextEdit, QTabBar),
)
_OUTSIDE, _THICKNESS = 3, 4  # pixels; the latter takes in the rounded corners


def _reading_order(one: QWidget, other: QWidget) -> int:
    first, second = one.geometry(), other.geometry()
    are_side_by_side = first.top() <= second.bottom() and second.top() <= first.bottom()
    return first.left() - second.left() if are_side_by_side else first.top() - second.top()


def _tab_stops(widget: QWidget) -> Iterator[QWidget]:
    is_idle_area = isinstance(widget, QScrollArea) and not widget.verticalScrollBar().maximum()
    takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    if takes_tab and not (widget.focusProxy() or is_idle_area):
        yield widget
    children = [each for each in widget.children() if isinstance(each, QWidget)]
    usable = [
        each for each in children if each.isVisible() and each.isEnabled() and not each.isWindow()
    ]
    for child in sorted(usable, key=cmp_to_key(_reading_order)):
        yield from _tab_stops(child)


def move_focus(window: QWidget, *, forwards: bool) -> bool:
    """Gives the focus to the next control as they are read, or to the one before.

    Qt's own order is that of their making, and it skips all before a view's focus proxy.
    """
    stops, current = list(_tab_stops(window)), window.focusWidget()
    if not forwards:
        stops.reverse()
    if stops:
        place = stops.index(current) + 1 if current in stops else 0
        reasons = Qt.FocusReason
        stops[place % len(stops)].setFocus(
            reasons.TabFocusReason if forwards else reasons.BacktabFocusReason
        )
    return bool(stops)


class FocusRing(QWidget):
    """Marks a focused pane, as Qt marks only its own controls. It has a hole for the pane."""

    def __init__(self, content: QWidget, theme: Theme) -> None:
        super().__init__(content)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._content, self._theme = content, theme
        self._watched: list[QWidget] = []  # the pane, and whatever can move it
        self.hide()
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)
        theme.changed.connect(self._follow_focus)

    def _follow_focus(self) -> None:
        for each in filter(isValid, self._watched):
            each.removeEventFilter(self)
        self._watched, pane = [], QApplication.focusWidget()
        is_ours = pane is not None and self._content.isAncestorOf(pane)
        if is_ours and not isinstance(pane, _SHOW_THEIR_OWN) and not self._theme.presenting:
            while pane is not None and pane is not self._content:
                self._watched.append(pane)
                pane.installEventFilter(self)
                pane = pane.parentWidget()
        self._place()

    def _place(self) -> None:
        area = self._content.rect() if self._watched else QRect()
        for each in self._watched:
            area &= QRect(each.mapTo(self._content, each.rect().topLeft()), each.size())
        self.setVisible(not area.isEmpty())
        if not area.isEmpty():
            self.setGeometry(area.adjusted(-_OUTSIDE, -_OUTSIDE, _OUTSIDE, _OUTSIDE))
            hole = self.rect().adjusted(_THICKNESS, _THICKNESS, -_THICKNESS, -_THICKNESS)
            self.setMask(QRegion(self.rect()) - QRegion(hole))
            self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize):
            self._place()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self._theme.look.colour("accent"), 1.5))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)

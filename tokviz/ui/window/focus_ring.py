"""A ring around the pane that has the focus, since Qt draws one only for its own controls."""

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


class FocusRing(QWidget):
    """Lies over the window's content, with a hole where the pane shows through."""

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

"""Panes that give way in a small window: a card that folds, and a row that wraps."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tokviz.ui.state.theme import Theme
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, Item, row

NEVER = 2**24 - 1  # Qt's greatest height, which no window has
_GAP = 6  # pixels


class FoldingCard(Card):
    """A card that a click on its title folds to one line, or opens.

    Until that first click, it is open in a window of at least the height `opens_from`.
    """

    def __init__(
        self,
        theme: Theme,
        title: str,
        content: QWidget,
        *,
        opens_from: int,
        controls: Iterable[Item] = (),
    ) -> None:
        self._controls = QWidget()
        self._controls.setLayout(row(*controls))
        super().__init__(title, content, controls=[self._controls])
        self._content, self._opens_from = content, opens_from
        self._wanted_open: bool | None = None
        self.toggle = button("", lambda: self.set_open(not self.is_open), "fold")
        self._theme = theme
        theme.changed.connect(self._follow_window)
        self.head.insertWidget(0, self.toggle)
        self.body.setStretchFactor(content, 1)
        self._show(opens_from < NEVER)

    def set_title(self, title: str) -> None:
        self.title.setText(title)
        self.toggle.setText(f"{'▾' if self.is_open else '▸'} {title}")

    def set_open(self, is_open: bool) -> None:
        self._wanted_open = is_open
        self._show(is_open)

    def _show(self, is_open: bool) -> None:
        self.is_open = is_open
        self.set_title(self.title.text())
        self._content.setVisible(is_open)
        self._controls.setVisible(is_open)
        self._fit()

    def _fit(self) -> None:
        self.setMaximumHeight(NEVER if self.is_open else self.sizeHint().height())

    def _follow_window(self) -> None:
        """Opens or folds the card as the window's height asks. A presented card never folds."""
        presenting, wanted = self._theme.presenting, self._wanted_open
        if wanted is None:
            wanted = self.window().height() >= self._opens_from
        self.title.setVisible(presenting)
        self.toggle.setHidden(presenting)
        if (wanted or presenting) != self.is_open:
            self._show(wanted or presenting)

    def showEvent(self, event: QShowEvent) -> None:
        self.window().installEventFilter(self)
        self._follow_window()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # as when the fonts have grown
            self._fit()
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._follow_window()
        return False


class Wrapping(QWidget):
    """A row of widgets that goes on in further lines where the width ends."""

    def __init__(self, *, stretches: bool = False) -> None:
        super().__init__()
        self._stretches = stretches  # whether the widgets share what is left of a line
        self._widgets: Sequence[QWidget] = ()

    def set_widgets(self, widgets: Sequence[QWidget]) -> None:
        """Shows these, and hides those of the last call that are not among them."""
        for old in self._widgets:
            if old not in widgets:
                old.hide()
        self._widgets = widgets
        for each in widgets:
            if each.parent() is not self:
                each.setParent(self)
            each.show()
        self._place()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._place()
        return super().event(event)

    def _place(self) -> None:
        lines: list[dict[QWidget, int]] = [{}]
        for each in self._widgets:
            width = min(each.sizeHint().width(), self.width()) + _GAP
            if lines[-1] and sum(lines[-1].values()) + width > self.width() + _GAP:
                lines.append({})
            lines[-1][each] = width
        height = max((each.sizeHint().height() for each in self._widgets), default=0)
        for number, line in enumerate(filter(None, lines)):
            spare = self.width() + _GAP - sum(line.values()) if self._stretches else 0
            left = 0
            for each, width in line.items():
                room = width + spare // len(line)
                each.setGeometry(left, number * (height + _GAP), room - _GAP, height)
                left += room
        self.setFixedHeight(len(lines) * (height + _GAP) - _GAP)

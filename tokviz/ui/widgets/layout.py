"""Rows, columns, splitters and cards."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from tokviz.ui.widgets.plain import ShortLabel, label

Item = QWidget | QLayout | None  # None is a stretch


def fill(layout: QBoxLayout, items: Iterable[Item], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: Item, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return fill(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return fill(QVBoxLayout(), items, spacing, margin)


def splitter(shares: Mapping[QWidget, int], *, across: bool = False) -> QSplitter:
    widget = QSplitter(Qt.Orientation.Horizontal if across else Qt.Orientation.Vertical)
    widget.setHandleWidth(10)
    widget.setChildrenCollapsible(False)
    for place, (part, share) in enumerate(shares.items()):
        widget.addWidget(part)
        widget.setStretchFactor(place, share)
    widget.setSizes([100 * share for share in shares.values()])
    return widget


def scrolling(*cards: QWidget) -> QScrollArea:
    """Stacks cards in a scrolling area. The last takes the room that is left."""
    content, area = QWidget(), QScrollArea(widgetResizable=True)
    layout = column(*cards, spacing=10)
    layout.setStretchFactor(cards[-1], 1)
    content.setLayout(layout)
    area.setWidget(content)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setMinimumWidth(250)
    area.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or a click on a button in it would focus it
    return area


class Card(QFrame):
    def __init__(self, title: str, *body: Item, controls: Iterable[Item] = ()) -> None:
        super().__init__()
        self.title, self.note = label(title, "title"), ShortLabel()
        for each in (self.title, self.note):
            each.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.head = row(self.title, self.note, *controls)
        self.head.setStretchFactor(self.note, 1)
        self.body = column(self.head, *body, spacing=8)
        self.body.setContentsMargins(14, 10, 14, 10)
        self.setLayout(self.body)

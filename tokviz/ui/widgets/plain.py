"""Labels, buttons and boxes. Users' text stays text in them: never HTML, and never a mnemonic."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

T = TypeVar("T")
Item = QWidget | QLayout | None  # None is a stretch


def literal(text: str) -> str:
    """For buttons and menus, where & marks a shortcut and a tab starts another column."""
    return text.replace("&", "&&").replace("\t", " ").replace("\n", " ")


def tip(text: str) -> str:
    """Tooltips guess at HTML, so they are given HTML that spells the text."""
    return f'<p style="white-space:pre-wrap">{escape(text)}</p>' if text else ""


def restyle(widget: QWidget, name: str, value: str) -> None:
    if widget.property(name) != value:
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
    """Ends in an ellipsis where there is no room, and so never widens the window."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, action: Callable[[], object], role: str = "", hint: str = "") -> QPushButton:
    widget = QPushButton(literal(text), autoDefault=False)
    widget.setToolTip(tip(hint))
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())
    return widget


def switch(
    text: str, action: Callable[[bool], object], hint: str = "", *, on: bool = False
) -> QPushButton:
    widget = button(f"{'☐☑'[on]} {text}", lambda: None, "switch", hint)
    widget.setAccessibleName(text)
    widget.setCheckable(True)
    widget.setChecked(on)
    widget.toggled.connect(lambda on: widget.setText(f"{'☐☑'[on]} {literal(text)}"))
    widget.toggled.connect(action)
    return widget


def add_action(
    menu: QMenu,
    text: str,
    action: Callable[[], object],
    keys: str = "",
    checked: bool | None = None,
) -> QAction:
    entry = menu.addAction(literal(text))
    entry.setShortcuts([QKeySequence(each) for each in keys.split()])
    entry.setCheckable(checked is not None)
    entry.setChecked(bool(checked))
    entry.triggered.connect(lambda: action())
    return entry


class MenuButton(QPushButton):
    def __init__(
        self, text: str, entries: Mapping[str, Callable[[], object]], role: str = ""
    ) -> None:
        super().__init__(autoDefault=False)
        self.setProperty("role", role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.entries = QMenu(self)
        self.setMenu(self.entries)
        self.set_title(text)
        for name, action in entries.items():
            add_action(self.entries, name, action)

    def set_title(self, text: str) -> None:
        short = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, 200)
        self.setText(f"{literal(short)} ▾")


class Choice(MenuButton, Generic[T]):
    """A button that shows which of several values is chosen."""

    chosen = Signal(object)

    def __init__(self, title: str, options: Mapping[str, T], hint: str = "") -> None:
        super().__init__("", {})
        self.setToolTip(tip(hint))
        self._title = title
        self._options: Mapping[str, T] = {}
        self.set_options(options)

    def set_options(self, options: Mapping[str, T]) -> None:
        if options == self._options:
            return
        self._options = options
        for entry in self.entries.actions():
            self.entries.removeAction(entry)
            entry.deleteLater()
        for name, value in options.items():
            add_action(self.entries, name, lambda value=value: self.choose(value), checked=False)  # type: ignore[misc]
        self.show_value(next(iter(options.values())))

    def show_value(self, value: T) -> None:
        self.value = value
        for (name, option), entry in zip(
            self._options.items(), self.entries.actions(), strict=True
        ):
            entry.setChecked(option == value)
            if option == value:
                self.set_title(self._title + name.partition(" – ")[0])

    def choose(self, value: T) -> None:
        self.show_value(value)
        self.chosen.emit(value)


class Segments(QWidget):
    """A row of buttons of which one is on."""

    chosen = Signal(int)

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__()
        self.group = QButtonGroup(self)
        for number, name in enumerate(names):
            segment = button(name, lambda: None)
            segment.setCheckable(True)
            segment.setChecked(not number)
            self.group.addButton(segment, number)
        self.setLayout(row(*self.group.buttons(), spacing=4))
        self.group.idToggled.connect(lambda number, on: self.chosen.emit(number) if on else None)

    @property
    def current(self) -> int:
        return self.group.checkedId()

    def choose(self, number: int) -> None:
        self.group.button(number).setChecked(True)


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
    """The last card takes the room that is left."""
    content, area = QWidget(), QScrollArea(widgetResizable=True)
    layout = column(*cards, spacing=10)
    layout.setStretchFactor(cards[-1], 1)
    content.setLayout(layout)
    area.setWidget(content)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setMinimumWidth(250)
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


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """One of the answers, or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "tokviz", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return next(
        (a for a, b in zip(answers, buttons, strict=True) if b is box.clickedButton()), None
    )


def number_field(name: str, least: int, most: int, value: int, empty: str = "") -> QSpinBox:
    """`empty` is shown in place of the least value."""
    field = QSpinBox(minimum=least, maximum=most, value=value)
    field.setSpecialValueText(empty)
    field.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    field.setFixedHeight(field.fontMetrics().height() + 10)
    field.setAccessibleName(name)
    return field


def show_dialog(parent: QWidget, title: str, content: QWidget, size: tuple[int, int]) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(
        column(Card(title, content), row(None, button("Close", dialog.accept)), margin=10)
    )
    dialog.resize(*size)
    dialog.open()

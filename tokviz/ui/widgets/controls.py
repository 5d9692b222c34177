"""Buttons, switches, menus and choices."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QButtonGroup,
    QMenu,
    QPushButton,
    QSpinBox,
    QWidget,
)

from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import literal, tip

T = TypeVar("T")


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
        self, text: str, entries: Mapping[str, Callable[[], object]], role: str = "", hint: str = ""
    ) -> None:
        super().__init__(autoDefault=False)
        self.setToolTip(tip(hint))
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
        super().__init__("", {}, hint=hint)
        self._title = title
        self._preferred: T | None = None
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

    def prefer(self, value: T) -> None:
        """Chooses it now if it is on offer, or else at the next `choose_preferred`."""
        self._preferred = value
        self.choose_preferred()

    def choose_preferred(self) -> None:
        if self._preferred is not None and self._preferred in self._options.values():
            self.choose(self._preferred)

    def show_value(self, value: T) -> None:
        self.value = value
        for (name, option), entry in zip(
            self._options.items(), self.entries.actions(), strict=True
        ):
            entry.setChecked(option == value)
            if option == value:
                self.set_title(self._title + name.partition(" – ")[0])

    def choose(self, value: T) -> None:
        self._preferred = None
        self.show_value(value)
        self.chosen.emit(value)


class Segments(QWidget):
    """A row of buttons of which one is on."""

    chosen = Signal(int)

    def __init__(self, hints_by_name: Mapping[str, str]) -> None:
        super().__init__()
        self.group = QButtonGroup(self)
        for number, (name, hint) in enumerate(hints_by_name.items()):
            segment = button(name, lambda: None, hint=hint)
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


def number_field(name: str, least: int, most: int, value: int, empty: str = "") -> QSpinBox:
    """`empty` is shown in place of the least value."""
    field = QSpinBox(minimum=least, maximum=most, value=value)
    field.setSpecialValueText(empty)
    field.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    field.setFixedHeight(field.fontMetrics().height() + 10)
    field.setAccessibleName(name)
    return field

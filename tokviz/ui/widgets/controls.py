"""Buttons, check boxes, menus and choices."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QListView,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import literal, tip

T = TypeVar("T")
_WIDEST_CAPTION, _WIDEST_TITLE = 200, 160  # pixels


def button(text: str, action: Callable[[], object], role: str = "", hint: str = "") -> QPushButton:
    widget = QPushButton(literal(text), autoDefault=False)
    widget.setToolTip(tip(hint))
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())
    return widget


def check_box(text: str, hint: str = "") -> QCheckBox:
    widget = QCheckBox(literal(text))
    widget.setToolTip(tip(hint))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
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
        short = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST_TITLE)
        self.setText(f"{literal(short)} ▾")


class Choice(QComboBox, Generic[T]):
    """One of several values. What follows " – " in a name shows only in the open list."""

    chosen = Signal(object)

    def __init__(self, title: str, options: Mapping[str, T], hint: str = "") -> None:
        super().__init__()
        self._title = title
        self._options: Mapping[str, T] = {}
        self._wanted: T | None = None
        self.setView(QListView())  # the default view ignores the style sheet
        self.setToolTip(tip(hint))
        self.setAccessibleName(title.rstrip(": "))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        self.activated.connect(lambda: self.choose(self.value))
        self.currentTextChanged.connect(self.updateGeometry)
        self.set_options(options)

    @property
    def value(self) -> T:
        return list(self._options.values())[self.currentIndex()]

    def set_options(self, options: Mapping[str, T]) -> None:
        if list(options.items()) != list(self._options.items()):
            self._options = options
            self.clear()
            self.addItems(list(options))
            self._show_wanted()

    def show_value(self, value: T) -> None:
        """Shows the value without a signal. Until it is on offer, the first one shows."""
        self._wanted = value
        self._show_wanted()

    def choose(self, value: T) -> None:
        self.show_value(value)
        self.chosen.emit(value)

    def _show_wanted(self) -> None:
        values = enumerate(self._options.values())
        self.setCurrentIndex(next((n for n, value in values if value == self._wanted), 0))

    def _caption(self) -> str:
        caption = self._title + self.currentText().partition(" – ")[0]
        return self.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideMiddle, _WIDEST_CAPTION)

    def _style_option(self) -> QStyleOptionComboBox:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self._caption()
        return option

    def sizeHint(self) -> QSize:
        """Asks for room for the chosen name, where Qt would leave room for the longest."""
        text = self.fontMetrics().size(0, self._caption()) + QSize(2, 0)
        return self.style().sizeFromContents(
            QStyle.ContentsType.CT_ComboBox, self._style_option(), text, self
        )

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 16)
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, option = QStylePainter(self), self._style_option()
        painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
        painter.end()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # or scrolling a form would change its values


class Segment(NamedTuple):
    title: str
    hint: str


class Segments(QWidget, Generic[T]):
    """A row of buttons, one for each value, of which one is on."""

    chosen = Signal(object)

    def __init__(self, segments: Mapping[T, Segment]) -> None:
        super().__init__()
        self.buttons: dict[T, QPushButton] = {}
        group = QButtonGroup(self)
        for value, (title, hint) in segments.items():
            each = self.buttons[value] = button(title, lambda: None, hint=hint)
            each.setCheckable(True)
            each.setChecked(not group.buttons())
            group.addButton(each)
        self.setLayout(row(*self.buttons.values(), spacing=4))
        group.idToggled.connect(lambda _, on: self.chosen.emit(self.value) if on else None)

    @property
    def value(self) -> T:
        return next(value for value, each in self.buttons.items() if each.isChecked())

    def choose(self, value: T) -> None:
        self.buttons[value].setChecked(True)


class WidthByFont(QObject):
    """Fixes a widget's width, which grows with its font. `pixels` is for a font of 13."""

    def __init__(self, widget: QWidget, pixels: int) -> None:
        super().__init__(widget)
        self._pixels = pixels
        widget.setFixedWidth(self._width_of(widget))
        widget.installEventFilter(self)

    def _width_of(self, widget: QWidget) -> int:
        return round(self._pixels * max(widget.fontInfo().pixelSize() / 13, 1))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FontChange and isinstance(watched, QWidget):
            watched.setFixedWidth(self._width_of(watched))
        return False


def number_field(name: str, least: int, most: int, empty: str = "") -> QSpinBox:
    """Makes a field for a whole number. `empty` is shown in place of the least value."""
    field = QSpinBox(minimum=least, maximum=most)
    field.setSpecialValueText(empty)
    field.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    field.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
    field.setAccessibleName(name)
    return field

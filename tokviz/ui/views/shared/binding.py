"""Makes a control show an option, and change it."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.live_options import LiveOptions
from tokviz.ui.widgets.controls import Choice, Segments

Control = Choice[Any] | Segments[Any] | QCheckBox | QSpinBox | QLineEdit | ExactField


class Conversion(NamedTuple):
    to_option: Callable[[Any], Any]
    to_control: Callable[[Any], Any]


_SAME = Conversion(lambda value: value, lambda value: value)
ZERO_IS_NONE = Conversion(lambda number: number or None, lambda number: number or 0)
EMPTY_IS_NONE = Conversion(lambda text: text or None, lambda value: str(value or ""))
WORDS = Conversion(lambda text: tuple(text.split()), " ".join)


def bind(
    options: LiveOptions[Any], path: str, control: Control, conversion: Conversion = _SAME
) -> None:
    """Keeps a control and an option equal.

    `path` names the option, as in "show_ids" or "training.vocab_size".
    """
    shown, show, edited = _accessors(control)
    last_seen = object()

    def follow_option() -> None:
        nonlocal last_seen
        value = attrgetter(path)(options.value)
        # What is being typed stays as it is, if it means the same: "a " and "a" are one word.
        if value != last_seen and (
            isinstance(control, Choice) or value != conversion.to_option(shown())
        ):
            show(conversion.to_control(value))
        last_seen = value

    follow_option()
    options.changed.connect(follow_option)
    edited.connect(lambda *_: options.change_at(path, conversion.to_option(shown())))


def _accessors(control: Control) -> tuple[Callable[[], Any], Callable[[Any], None], SignalInstance]:
    """Returns how to read the control, how to set it, and its signal of a change."""
    match control:
        case Choice():
            return lambda: control.value, control.show_value, control.chosen
        case Segments():
            return lambda: control.value, control.choose, control.chosen
        case QCheckBox():
            return control.isChecked, control.setChecked, control.toggled
        case QSpinBox():
            return control.value, control.setValue, control.valueChanged
        case QLineEdit():
            return control.text, control.setText, control.textChanged
        case ExactField():
            return lambda: control.exact, control.show_text, control.edited

"""What is chosen in each view, as plain values that a workspace can hold."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal, SignalInstance
from PySide6.QtWidgets import QLineEdit, QSpinBox

from tokviz.ui.views.shared.corpus_choice import CorpusChoice
from tokviz.ui.views.shared.view import Control, View
from tokviz.ui.widgets.controls import Choice, Segments

Values = dict[str, dict[str, Any]]  # by view, and then by option


class ViewOptions(QObject):
    """Holds the values for a view until it is built."""

    changed = Signal()

    def __init__(self, parent: QObject, views: Mapping[str, View]) -> None:
        super().__init__(parent)
        self._views = views
        self._restored: Values = {}

    def values(self) -> Values:
        return self._restored | {
            name: {key: _value_of(control) for key, control in view.options.items()}
            for name, view in self._views.items()
            if view.options
        }

    def restore(self, values: Values) -> None:
        self._restored = values
        for name in list(self._views):
            self._apply(name)

    def adopt(self, name: str) -> None:
        """For a view that has just been built."""
        self._apply(name)
        for control in self._views[name].options.values():
            _signal_of(control).connect(self.changed)

    def _apply(self, name: str) -> None:
        values = self._restored.get(name, {})
        for key, control in self._views[name].options.items():
            if type(values.get(key)) is type(_value_of(control)):
                _set(control, values[key])


def _value_of(control: Control) -> object:
    match control:
        case Choice():
            return control.value
        case CorpusChoice():
            return 0 if control.paths else list(control.ready).index(control.name)
        case Segments():
            return control.current
        case QSpinBox():
            return control.value()
        case QLineEdit():
            return control.text()
    return control.isChecked()


def _set(control: Control, value: Any) -> None:
    """A value that the control does not offer is passed over."""
    match control:
        case Choice():
            control.prefer(value)
        case CorpusChoice():
            if value in range(len(control.ready)):
                control.choose(list(control.ready)[value])
        case Segments():
            if value in range(len(control.group.buttons())):
                control.choose(value)
        case QSpinBox():
            if control.minimum() <= value <= control.maximum():
                control.setValue(value)
        case QLineEdit():
            control.setText(value)
        case _:
            control.setChecked(value)


def _signal_of(control: Control) -> SignalInstance:
    if isinstance(control, Choice | Segments):
        return control.chosen
    if isinstance(control, CorpusChoice):
        return control.changed
    return control.textChanged if isinstance(control, QSpinBox | QLineEdit) else control.toggled

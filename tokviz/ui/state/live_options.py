"""The options of each view, as they are now. Widgets only show and change them."""

from dataclasses import fields, replace
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from tokviz.workspace.options import ViewOptions

T = TypeVar("T")


class LiveOptions(QObject, Generic[T]):
    """Holds the frozen dataclass of one view."""

    changed = Signal()

    def __init__(self, parent: QObject, value: T) -> None:
        super().__init__(parent)
        self.value = value

    def set(self, value: T) -> None:
        if value != self.value:
            self.value = value
            self.changed.emit()

    def change(self, **changes: object) -> None:
        self.set(replace(self.value, **changes))  # type: ignore[type-var]

    def change_at(self, path: str, value: object) -> None:
        """Sets one option. `path` leads through nested options, as in "training.vocab_size"."""
        self.set(_replaced(self.value, path.split("."), value))


def _replaced(options: Any, path: list[str], value: object) -> Any:
    name, *rest = path
    return replace(
        options, **{name: _replaced(getattr(options, name), rest, value) if rest else value}
    )


class LiveViewOptions(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        defaults = ViewOptions()
        self.inspect = LiveOptions(self, defaults.inspect)
        self.merges = LiveOptions(self, defaults.merges)
        self.train = LiveOptions(self, defaults.train)
        self.compression = LiveOptions(self, defaults.compression)
        self.compare = LiveOptions(self, defaults.compare)
        self.specials = LiveOptions(self, defaults.specials)
        self.vocabulary = LiveOptions(self, defaults.vocabulary)
        self.data = LiveOptions(self, defaults.data)
        self._by_view = {view.name: getattr(self, view.name) for view in fields(ViewOptions)}
        self._others = {view: LiveOptions(self, each.value) for view, each in self._by_view.items()}
        for each in (*self._by_view.values(), *self._others.values()):
            each.changed.connect(self.changed)

    def swap(self, view: str) -> None:
        """Swaps a view's options with a second set, which a lesson's copy of that view uses."""
        self._by_view[view], self._others[view] = self._others[view], self._by_view[view]
        setattr(self, view, self._by_view[view])

    @property
    def value(self) -> ViewOptions:
        return ViewOptions(**{view: each.value for view, each in self._by_view.items()})

    def set(self, options: ViewOptions) -> None:
        for view, each in self._by_view.items():
            each.set(getattr(options, view))

"""The views, of which one shows. Each is built when it is first wanted."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.registry import build_view
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.views.train.view import TrainView

# These hold more than their options do: a replay, a step, the files of a corpus.
_OWN_IN_LESSONS = ("train", "merges", "compression")
_SLOW_TO_REFRESH = {"train", "compression", "data"}  # they would read a corpus again


class ViewStack(QStackedWidget):
    built = Signal(object)  # the view's name

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.views: dict[str, View] = {}
        self._others: dict[str, View] = {}
        workspace.tokenizer_released.connect(self._catch_up)

    def _catch_up(self) -> None:
        """Brings hidden views up to date, so that they hold no closed tokenizer."""
        for name in self.views.keys() - _SLOW_TO_REFRESH:
            for each in self.views[name].findChildren(WhenVisible):
                each.catch_up()

    def view_named(self, name: str) -> View:
        if name not in self.views:
            self.views[name] = build_view(name, self._workspace)
            self.addWidget(self.views[name])
            self.built.emit(name)
        return self.views[name]

    def users_train_view(self, *, in_lesson: bool) -> TrainView | None:
        view = (self._others if in_lesson else self.views).get("train")
        return view if isinstance(view, TrainView) else None

    def swap_lesson_views(self) -> None:
        """Swaps the lessons' own views with the user's, each with its options."""
        self.setCurrentWidget(self.view_named("inspect"))  # so that neither follows the change
        leaving = {name: self.views.pop(name) for name in _OWN_IN_LESSONS if name in self.views}
        self.views |= self._others
        self._others = leaving
        for name in _OWN_IN_LESSONS:
            self._workspace.options.swap(name)

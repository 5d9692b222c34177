"""The views, of which one shows. Each is built when it is first wanted."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.registry import build_view
from tokviz.ui.views.shared.view import View
from tokviz.ui.views.train.view import TrainView


class ViewStack(QStackedWidget):
    built = Signal(object)  # the view's name

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.views: dict[str, View] = {}
        self._other_train_view: View | None = None

    def view_named(self, name: str) -> View:
        if name not in self.views:
            self.views[name] = build_view(name, self._workspace)
            self.addWidget(self.views[name])
            self.built.emit(name)
        return self.views[name]

    def users_train_view(self, *, in_lesson: bool) -> TrainView | None:
        view = self._other_train_view if in_lesson else self.views.get("train")
        return view if isinstance(view, TrainView) else None

    def swap_train_views(self) -> None:
        """Lessons train in a view of their own, so that the user's corpus and replay stay."""
        other, self._other_train_view = self._other_train_view, self.views.pop("train", None)
        if other:
            self.views["train"] = other
        self.setCurrentWidget(self.view_named(self._workspace.view))

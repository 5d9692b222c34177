"""Keeps the size of the window and of its panels from one launch to the next."""

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QWidget

from tokviz.ui.state import settings
from tokviz.ui.window.view_stack import ViewStack


class SavedLayout:
    def __init__(self, window: QWidget, stack: ViewStack) -> None:
        self._window, self._stack = window, stack

    def restore(self) -> None:
        """Also in each view that is built later."""
        if isinstance(geometry := settings.store().value("layout/window"), QByteArray):
            self._window.restoreGeometry(geometry)
        for view in self._stack.views:
            self._restore_view(view)
        self._stack.built.connect(self._restore_view)

    def save(self) -> None:
        store = settings.store()
        store.setValue("layout/window", self._window.saveGeometry())
        for view in self._stack.views:
            for key, splitter in self._splitters(view).items():
                store.setValue(key, splitter.saveState())

    def _splitters(self, view: str) -> dict[str, QSplitter]:
        found = self._stack.views[view].findChildren(QSplitter)
        return {f"layout/{view}-{number}": each for number, each in enumerate(found)}

    def _restore_view(self, view: str) -> None:
        for key, splitter in self._splitters(view).items():
            if isinstance(state := settings.store().value(key), QByteArray):
                splitter.restoreState(state)

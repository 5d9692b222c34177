"""Full screen and large, without the bars, and stepped by the keys that a clicker sends."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QApplication, QMainWindow, QMenu, QSlider, QWidget

from tokviz.engine.common.wording import counted
from tokviz.ui.state.theme import Theme
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import ShortLabel, label
from tokviz.ui.widgets.transport import Transport

_STEPS = {"Space": 1, "Right": 1, "Down": 1, "PgDown": 1, "Left": -1, "Up": -1, "PgUp": -1}
_PAGE_KEYS: dict[int, int] = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}
_NAME_THEIR_TOKENIZERS = ("train", "compression", "compare")


class PresentingFooter(QWidget):
    """Replaces the bars: it says whose tokens these are, and how to go on and to leave."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.subject = workspace, ShortLabel()
        layout = row(self.subject, label("Space: next     Esc: leave", "muted"))
        layout.setStretchFactor(self.subject, 1)
        layout.setContentsMargins(24, 0, 24, 6)
        self.setLayout(layout)
        self.hide()
        workspace.theme.changed.connect(lambda: self.setVisible(workspace.theme.presenting))
        changes = workspace.view_changed, workspace.document_changed, workspace.tokenizers_changed
        WhenVisible(self, self._refresh, *changes)

    def _refresh(self) -> None:
        workspace = self._workspace
        name, document = workspace.opened.current.name, workspace.document
        if workspace.view == "inspect" and document.complete:
            name += f": {counted(len(document), 'token')}"
        self.subject.setText("" if workspace.view in _NAME_THEIR_TOKENIZERS else name)


class Presenting(QObject):
    def __init__(
        self,
        window: QMainWindow,
        theme: Theme,
        bars: Sequence[QWidget],
        step: Callable[[int], object],
    ) -> None:
        super().__init__(window)
        self._window, self._theme, self._bars = window, theme, bars
        self._step = step
        self._state_before = Qt.WindowState.WindowNoState
        actions = {key: partial(step, by) for key, by in _STEPS.items()} | {"Esc": self.leave}
        self._shortcuts = [
            QShortcut(QKeySequence(key), window, action) for key, action in actions.items()
        ]
        self._show(presenting=False)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        """Makes Page Up and Page Down step from a stepping view's controls, even without F11.

        A clicker would otherwise move the slider backwards, or scroll the form.
        """
        if isinstance(new, QSlider | QAbstractButton) and any(
            view.isAncestorOf(new) and view.findChild(Transport)
            for view in self._window.findChildren(View)
        ):
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress:
            return False
        if by := _PAGE_KEYS.get(cast(QKeyEvent, event).key()):
            self._step(by)
        return bool(by)

    def toggle(self) -> None:
        if self._theme.presenting:
            self.leave()
            return
        window = self._window
        # The shortcuts of a hidden menu bar work only if the window has their actions too.
        for menu in window.menuBar().findChildren(QMenu):
            window.addActions([each for each in menu.actions() if each.shortcuts()])
        self._state_before = window.windowState()
        self._show(presenting=True)
        self._theme.present_on(window.screen().size())
        window.setWindowState(self._state_before | Qt.WindowState.WindowFullScreen)

    def leave(self) -> None:
        if self._theme.presenting:
            self._theme.present_on(None)
            self._show(presenting=False)
            self._window.setWindowState(self._state_before)

    def _show(self, *, presenting: bool) -> None:
        for bar in self._bars:
            bar.setHidden(presenting)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(presenting)

"""Full screen and large, without the bars, and stepped by the keys that a clicker sends."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLineEdit,
    QMainWindow,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from tokviz.engine.common.wording import counted
from tokviz.ui.state.theme import Theme
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.text_box import TextBox
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import ShortLabel, label
from tokviz.ui.widgets.transport import Transport

_STEPS = {"Space": 1, "Right": 1, "Down": 1, "PgDown": 1, "Left": -1, "Up": -1, "PgUp": -1}
_PAGE_KEYS: dict[int, int] = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}
_KEYS, _KEYS_WHILE_TYPING = "Space: next     Esc: leave", "Page Down: next     Esc: stop typing"
_NAME_THEIR_TOKENIZERS = ("train", "compression", "compare")


class PresentingFooter(QWidget):
    """Replaces the bars: it says whose tokens these are, and how to go on and to leave."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.subject = workspace, ShortLabel()
        self.keys, self.text = label(_KEYS, "muted"), TextBox(workspace)  # for a view without one
        line = row(self.subject, self.keys)
        line.setStretchFactor(self.subject, 1)
        layout = column(self.text, line)
        layout.setContentsMargins(24, 0, 24, 6)
        self.text.hide()
        self.setLayout(layout)
        self.hide()
        workspace.theme.changed.connect(lambda: self.setVisible(workspace.theme.presenting))
        changes = workspace.view_changed, workspace.document_changed, workspace.tokenizers_changed
        WhenVisible(self, self._refresh, *changes)

    @property
    def takes_typing(self) -> bool:
        """Tells whether the view shows the text's tokens, and has no box of its own for it."""
        view, input_kind = self._workspace.view, self._workspace.options.specials.value.kind
        return view == "compression" or (view == "specials" and input_kind != "chat")

    def _refresh(self) -> None:
        workspace = self._workspace
        name, document = workspace.opened.current.name, workspace.document
        if workspace.view == "inspect" and document.complete:
            name += f": {counted(len(document), 'token')}"
        self.text.setVisible(self.text.isVisible() and self.takes_typing)
        self.subject.setText("" if workspace.view in _NAME_THEIR_TOKENIZERS else name)


class Presenting(QObject):
    def __init__(
        self,
        window: QMainWindow,
        theme: Theme,
        bars: Sequence[QWidget],
        step: Callable[[int], object],
        footer: PresentingFooter,
        view_on_show: Callable[[], View],
    ) -> None:
        super().__init__(window)
        self._window, self._theme, self._bars = window, theme, bars
        self._step, self._footer, self._view_on_show = step, footer, view_on_show
        window.installEventFilter(self)
        self._state_before = Qt.WindowState.WindowNoState
        actions = {key: partial(self._take_step, by) for key, by in _STEPS.items()}
        actions |= {"Esc": partial(self._escape)}
        self._shortcuts = [
            QShortcut(QKeySequence(key), window, action) for key, action in actions.items()
        ]
        self._show(presenting=False)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)

    @property
    def _is_typing(self) -> bool:
        return isinstance(QApplication.focusWidget(), QPlainTextEdit | QLineEdit)

    def _take_step(self, by: int) -> None:
        self._stop_typing()
        self._step(by)

    def _escape(self) -> None:
        if self._is_typing:
            self._stop_typing()
        else:
            self.leave()

    def _stop_typing(self) -> None:
        """Takes the focus from a field, so that Space and the arrows step again."""
        if self._is_typing:
            cast(QWidget, QApplication.focusWidget()).clearFocus()

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        self._footer.keys.setText(_KEYS_WHILE_TYPING if self._is_typing else _KEYS)
        if (
            new
            and new.window() is self._window
            and (self._theme.presenting or self._steps_from(new))
        ):
            new.installEventFilter(self)

    def _steps_from(self, control: QObject) -> bool:
        """Tells whether it is a stepping view's control, where Page Down steps even without F11.

        A clicker would otherwise move the slider backwards, or scroll the form.
        """
        return isinstance(control, QSlider | QAbstractButton) and any(
            view.isAncestorOf(control) and view.findChild(Transport)
            for view in self._window.findChildren(View)
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride):
            return False
        key, is_press = cast(QKeyEvent, event), event.type() == QEvent.Type.KeyPress
        if self._theme.presenting and not self._is_typing and _begins_typing(key):
            event.accept()  # so that a view's own shortcut for a letter does not get it
            return not is_press or self._type(key)
        if is_press and (by := _PAGE_KEYS.get(key.key())) and self._steps_from(watched):
            self._step(by)
            return True
        return False

    def _type(self, key: QKeyEvent) -> bool:
        """Hands a key, and the focus, to the field of the view. The text goes on at its end."""
        view = self._view_on_show()
        field = self._footer.text if self._footer.takes_typing else view.typing_field()
        if not (field and view.isVisible()):
            return False
        field.show()
        field.setFocus()
        if isinstance(field, QPlainTextEdit):
            field.moveCursor(QTextCursor.MoveOperation.End)
        QApplication.sendEvent(field, key)
        return True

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
        self._stop_typing()
        window.setWindowState(self._state_before | Qt.WindowState.WindowFullScreen)

    def leave(self) -> None:
        if self._theme.presenting:
            self._theme.present_on(None)
            self._show(presenting=False)
            self._window.setWindowState(self._state_before)
            self._footer.text.hide()
            self._view_on_show().setFocus()

    def _show(self, *, presenting: bool) -> None:
        for bar in self._bars:
            bar.setHidden(presenting)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(presenting)


def _begins_typing(key: QKeyEvent) -> bool:
    keys = QKeySequence.StandardKey
    if key.matches(keys.Paste) or key.matches(keys.SelectAll) or key.key() == Qt.Key.Key_Backspace:
        return True
    # Windows reports AltGr as Ctrl and Alt together.
    held = key.modifiers() & ~(
        Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.KeypadModifier
    )
    is_chord = held in (Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.MetaModifier)
    return not is_chord and key.text().isprintable() and bool(key.text().strip())

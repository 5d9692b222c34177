"""A small editor of the workspace's text, for views other than Inspect."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence

from tokviz.ui.editor.exact_text import FittedField
from tokviz.ui.state.text_history import TextChange, change_between
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.clipboard import text_of
from tokviz.ui.widgets.utf16 import Utf16

_LONGEST = 20_000  # characters; all of them are read back after each key
_TOO_LONG = "The text is too long for this box. Edit it in Inspect, or paste another here."


class TextBox(FittedField):
    left = Signal()  # by Escape, so that the keys can step again

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.theme, "Text")
        self._workspace = workspace
        self.setUndoRedoEnabled(False)  # the workspace has the history
        self.setAcceptDrops(False)  # the window opens a dropped file
        self.edited.connect(self._share_edit)
        selecting = workspace.jobs.later(0, self._select_at_caret)  # once the edit is shared
        self.cursorPositionChanged.connect(selecting.start)
        workspace.text_edited.connect(self._move_caret)
        WhenVisible(self, self._follow_text, workspace.document_changed)

    def _follow_text(self) -> None:
        text = self._workspace.text
        self.setReadOnly(too_long := len(text) > _LONGEST)
        self.setPlaceholderText(_TOO_LONG if too_long else "Type or paste some text.")
        self.show_text("" if too_long else text)

    def _share_edit(self) -> None:
        workspace, text = self._workspace, self.exact
        if self.isReadOnly() or text == workspace.text:
            return
        change = change_between(workspace.text, text, self._caret(text))
        workspace.edit_text(change.start, change.start + len(change.removed), change.inserted)
        workspace.text_edited.emit(change)  # for Inspect's editor

    def _caret(self, text: str) -> int:
        return Utf16(text).position(self.textCursor().position())

    def _select_at_caret(self) -> None:
        if self.hasFocus() and not self.isReadOnly():
            caret = self._caret(self._workspace.text)
            self._workspace.select_characters(max(caret - 1, 0), max(caret, 1), self)

    def _move_caret(self, change: TextChange) -> None:
        """Moves the caret to the end of a change that was undone or redone."""
        if self.isVisible() and not self.isReadOnly():
            cursor, end = self.textCursor(), change.start + len(change.inserted)
            cursor.setPosition(Utf16(self._workspace.text).units(end))
            self.setTextCursor(cursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Undo):
            self._workspace.undo()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self._workspace.redo()
        elif self.isReadOnly() and event.matches(QKeySequence.StandardKey.Paste):
            self._workspace.set_text(text_of(QGuiApplication.clipboard().mimeData()))
        elif event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.isReadOnly():
            self.insertPlainText("\n")  # with Shift, Qt types U+2028
        else:
            super().keyPressEvent(event)

"""The editor. Qt rewrites some characters, so the exact text lives outside and gets the edits."""

from collections.abc import Callable, Iterator

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from tokviz.engine.common.arrays import code_points
from tokviz.ui.editor.exact_text import PLACEHOLDER_RUN, insert_exact, read_exact
from tokviz.ui.state.text_history import TextChange, change_between
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.clipboard import mime_data, text_of
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.utf16 import Utf16

_LONGEST_LINE = 10_000  # Qt lays a whole line out again for each key, so a longer one is broken
_SHOWN_LINE = 2000
_LOADED_AT_ONCE = 10_000
_SHOWN_AT_ONCE = 300_000  # a longer text is loaded in parts, between frames


def _breaks_for_long_lines(text: str) -> list[int]:
    edges = np.r_[-1, np.flatnonzero(code_points(text) == 10), len(text)]
    long = np.flatnonzero(np.diff(edges) > _LONGEST_LINE + 1).tolist()
    return [at for n in long for at in range(edges[n] + _SHOWN_LINE, edges[n + 1] - 1, _SHOWN_LINE)]


class TextInput(QPlainTextEdit):
    caret_moved = Signal()
    hovered = Signal(object)  # the position of a character, or None
    state_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("text-input")
        self.setAccessibleName("Text")
        self.setPlaceholderText("Type or paste some text.")
        self.setMouseTracking(True)
        self.setUndoRedoEnabled(False)  # the workspace has the history, which outlasts a reload
        self._workspace, self._quiet = workspace, False
        self._units, self._has_breaks = Utf16(""), False
        self._pending: Iterator[str] | None = None
        self._load_more = workspace.jobs.later(0, self._load_next)
        self.document().contentsChange.connect(self._apply_edit)
        self.cursorPositionChanged.connect(self._report_caret)
        self.selectionChanged.connect(self._report_caret)
        workspace.text_replaced.connect(self._load)
        workspace.text_edited.connect(self._show_change)
        workspace.theme.changed.connect(self._restyle)
        self._restyle()
        self._load()

    # Scripts that drive the window get and give the exact text.

    def toPlainText(self) -> str:
        return self._workspace.text

    def setPlainText(self, text: str) -> None:
        self._workspace.rewrite_text(text)

    def undo(self) -> None:
        self._workspace.undo()

    def redo(self) -> None:
        self._workspace.redo()

    def insertPlainText(self, text: str) -> None:
        text, (start, end) = self._workspace.cleaned(text), self.caret_span()
        if len(text) > _SHOWN_AT_ONCE or _breaks_for_long_lines(text):
            whole = self._workspace.text
            self._workspace.rewrite_text(whole[:start] + text + whole[end:])
        else:
            insert_exact(self.textCursor(), text)
            self.ensureCursorVisible()

    @property
    def state(self) -> str:
        if self._pending:
            return "Loading…"
        return (
            "A long line is shown in parts. The text has no break there."
            if self._has_breaks
            else ""
        )

    def caret_span(self) -> tuple[int, int]:
        cursor, position = self.textCursor(), self._units.position
        return position(cursor.selectionStart()), position(cursor.selectionEnd())

    def visible_span(self) -> tuple[int, int]:
        corners = (QPoint(0, 0), self.viewport().rect().bottomRight())
        start, end = (self._units.position(self.cursorForPosition(c).position()) for c in corners)
        return start, end + 1

    def mark(self, marks: list[tuple[int, int, QTextCharFormat]]) -> None:
        selections = []
        for start, end, look in marks:
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = self._cursor(start, end), look
            selections.append(selection)
        self.setExtraSelections(selections)

    def reveal(self, position: int) -> None:
        self._quietly(lambda: self.setTextCursor(self._cursor(position, position)))

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor, last = QTextCursor(self.document()), self.document().characterCount() - 1
        cursor.setPosition(min(self._units.units(start), last))
        cursor.setPosition(min(self._units.units(end), last), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _quietly(self, change: Callable[[], None]) -> None:
        self._quiet = True
        try:
            change()
        finally:
            self._quiet = False

    def _restyle(self) -> None:
        self.setFont(self._workspace.theme.look.mono())
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))

    # From the workspace to the widget

    def _load(self) -> None:
        text = self._workspace.text
        was_small = not self._pending and self.document().characterCount() < _SHOWN_AT_ONCE
        breaks = _breaks_for_long_lines(text)
        self._units, self._pending, self._has_breaks = Utf16(text, breaks), None, bool(breaks)
        self._load_more.stop()
        if was_small and len(text) < _SHOWN_AT_ONCE and not breaks:
            everything = QTextCursor(self.document())
            everything.select(QTextCursor.SelectionType.Document)
            self._quietly(lambda: insert_exact(everything, text))
            self._show_state()
        else:
            edges = [0, *(at + 1 for at in breaks), len(text)]
            shown = "\n".join(map(text.__getitem__, map(slice, edges, edges[1:])))
            steps = range(0, len(shown), _LOADED_AT_ONCE)
            self._pending = (shown[at : at + _LOADED_AT_ONCE] for at in steps)
            self._quietly(self.document().clear)
            self._load_next()
        self.reveal(0)

    def _show_change(self, change: TextChange) -> None:
        if self._pending or len(change.inserted) > _LONGEST_LINE:
            self._load()
            return
        end = change.start + len(change.removed)
        cursor = self._cursor(change.start, end)
        self._units.edit(cursor.selectionStart(), cursor.selectionEnd(), change.inserted)
        self._quietly(lambda: insert_exact(cursor, change.inserted))
        self.setTextCursor(cursor)

    def _load_next(self) -> None:
        if part := next(self._pending or iter(()), None):
            end = QTextCursor(self.document())
            end.movePosition(QTextCursor.MoveOperation.End)
            self._quietly(lambda: insert_exact(end, part))
            self._load_more.start()
        else:
            self._pending = None
        self._show_state()

    def _show_state(self) -> None:
        if self.isReadOnly() != bool(self._pending):
            self.setReadOnly(bool(self._pending))
        self.viewport().setAcceptDrops(not self._has_breaks)  # a move is one edit across the breaks
        self.state_changed.emit()

    # From the widget to the workspace

    def _apply_edit(self, first: int, _removed: int, added: int) -> None:
        """Passes an edit on to the workspace.

        Qt's counts can take in the document's closing mark, so they are worked out again.
        """
        if self._quiet or self.isReadOnly():
            return
        text, total = self._workspace.text, self.document().characterCount() - 1
        last = min(first + added, total)
        old_last = last - total + self._units.units(len(text))
        inserted = self._workspace.cleaned("".join(read_exact(self.document(), first, last)))
        if self._has_breaks and "\n" in inserted:
            first, old_last, inserted = self._narrowed(first, old_last, inserted)
        start, end = self._units.position(first), self._units.position(old_last)
        self._units.edit(first, old_last, inserted)
        if inserted != text[start:end]:
            self._workspace.edit_text(start, end, inserted)

    def _narrowed(self, first: int, last: int, inserted: str) -> tuple[int, int, str]:
        """Cuts an edit down to what changed, since Qt may report a break that it only passed."""
        text, units = self._workspace.text, self._units
        start, end = units.position(first), units.position(last)
        breaks = units.breaks(text, first, last)
        edges = [start, *breaks, end]
        shown = "\n".join(map(text.__getitem__, map(slice, edges, edges[1:])))
        change, within = change_between(shown, inserted, 0), Utf16(shown)
        stop = change.start + len(change.removed)
        return first + within.units(change.start), first + within.units(stop), change.inserted

    def _pass_break(self, by: int) -> None:
        """Moves the caret over a break beside it, so that the key deletes a character."""
        cursor, position = self.textCursor(), self._units.position
        beside = cursor.position() + by
        is_inside = 0 <= beside < self.document().characterCount()
        at_edge = cursor.atBlockEnd() if by > 0 else cursor.atBlockStart()
        if (
            is_inside
            and at_edge
            and not cursor.hasSelection()
            and position(beside) == position(cursor.position())
        ):
            cursor.setPosition(beside)
            self.setTextCursor(cursor)

    def _report_caret(self) -> None:
        if not self._quiet:
            self.caret_moved.emit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() and not any(url.isLocalFile() for url in source.urls())

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.insertPlainText(text_of(source))

    def createMimeDataFromSelection(self) -> QMimeData:
        return mime_data(self._workspace.text[slice(*self.caret_span())])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Undo):
            self.undo()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.redo()
        elif event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Backtab):  # Tab itself types a tab
            QWidget.focusNextPrevChild(self, event.key() == Qt.Key.Key_Escape)
        elif self.isReadOnly():
            super().keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # with Shift, Qt types U+2028
            self.textCursor().insertText("\n")
            self.ensureCursorVisible()
        elif PLACEHOLDER_RUN.search(event.text()):
            self.insertPlainText(event.text())
        else:
            if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
                self._pass_break(1 if event.key() == Qt.Key.Key_Delete else -1)
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu, history = self.createStandardContextMenu(), self._workspace.history
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for entry in menu.actions():
            if entry.objectName() in ("edit-undo", "edit-redo"):
                menu.removeAction(entry)
        menu.addSeparator()
        add_action(menu, "Undo", self.undo).setEnabled(history.can_undo)
        add_action(menu, "Redo", self.redo).setEnabled(history.can_redo)
        menu.popup(event.globalPos())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = event.position().toPoint()
        cursor = self.cursorForPosition(point)
        caret = self.cursorRect(cursor)
        position = self._units.position(cursor.position()) - (point.x() < caret.x())
        near = (point - caret.center()).manhattanLength() <= caret.height()
        self.hovered.emit(position if near else None)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

"""Finds tokens by text or by id."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from tokviz.engine.document.find import find_id, find_text
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import Segment, Segments, button
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import label


class FindBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.field = QLineEdit(placeholderText="Find")
        self.by = Segments(
            {
                "text": Segment("Text", "Find characters in the text"),
                "id": Segment("Id", "Find a token by its id"),
            }
        )
        self.field.setAccessibleName("Find")
        self.result = label(role="muted")
        back = button("Previous", lambda: self.step(backwards=True))
        steps = (back, button("Next", self.step), button("Close", self.hide))
        self.setLayout(row(self.field, self.result, self.by, *steps))
        self.field.textChanged.connect(lambda: self._find(0, backwards=False))
        self.by.chosen.connect(lambda: self._find(0, backwards=False))
        self.hide()

    def begin(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def step(self, *, backwards: bool = False) -> None:
        self._find(0 if backwards else max(len(self._workspace.selection), 1), backwards=backwards)

    def _find(self, skipped: int, *, backwards: bool) -> None:
        workspace, wanted = self._workspace, self.field.text()
        start = workspace.selection.start + skipped
        if not wanted:
            self.result.setText("")
            return
        if self.by.value == "text":
            hit = find_text(workspace.document, wanted, start, backwards=backwards)
        elif wanted.strip().isdecimal() and len(wanted) < 18:
            hit = find_id(workspace.document, int(wanted), start, backwards=backwards)
        else:
            self.result.setText("not an id")
            return
        self.result.setText(f"{hit.number:,} of {hit.total:,}" if hit else "not found")
        if hit:
            workspace.select(hit.tokens, self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(backwards=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            super().keyPressEvent(event)

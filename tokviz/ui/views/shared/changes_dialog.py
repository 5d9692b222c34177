"""What differs between the current tokenizer and its file, and the steps that led there."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from tokviz.engine.editing.changes import changes
from tokviz.engine.tokenizer.labels import printable
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row, scrolling
from tokviz.ui.widgets.plain import label


class ChangesDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Changes to {workspace.opened.current.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._opened = opened = workspace.opened
        self.differences, self.steps = label(wraps=True), label(wraps=True)
        self._card = Card("", self.differences)
        self.undo, self.redo = button("Undo", opened.undo_edit), button("Redo", opened.redo_edit)
        buttons = row(self.undo, self.redo, None, button("Close", self.accept, "primary"))
        cards = scrolling(self._card, Card("Steps", self.steps, None))
        self.setLayout(column(cards, buttons, spacing=10, margin=10))
        self.resize(620, 420)
        opened.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        entry = self._opened.current
        self._card.title.setText(f"What differs from {entry.origin}")
        sentences = changes(entry.history[0], entry.tokenizer)
        self.differences.setText(printable("\n".join(f"• {s}" for s in sentences)) or "Nothing.")
        steps = [entry.steps[each] for each in entry.history[1:]]
        steps += (f"{entry.steps[each]} (undone)" for each in reversed(entry.undone))
        listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
        self.steps.setText(
            printable(listed) or "None yet. The Edit menu has the ways to change it."
        )
        self.undo.setEnabled(entry.can_undo)
        self.redo.setEnabled(bool(entry.undone))

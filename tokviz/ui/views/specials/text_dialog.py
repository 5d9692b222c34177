"""Dialogs for a chat as JSON and for its template."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDialog, QWidget

from tokviz.engine.chat.sandbox import TemplateFailure
from tokviz.engine.common.errors import TokvizError
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label, restyle


class TextDialog(QDialog):
    """A larger editor whose every change takes effect at once."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        title: str,
        text: str,
        apply: Callable[[str], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._apply = workspace, apply
        self.field, self.problem = ExactField(workspace.theme, title), label(wraps=True)
        self.field.show_text(text)
        restyle(self.problem, "tone", "error")
        self.go_to_line = button("Go to that line", self._go_to_line)
        buttons = row(self.go_to_line, None, button("Done", self.accept, "primary"))
        self.setLayout(column(self.field, self.problem, buttons, margin=10))
        self.resize(720, 440)
        self._unread = ""
        self.field.edited.connect(self._read)
        workspace.diagnosis.examined.connect(self._show_problem)
        self._show_problem()

    def _read(self) -> None:
        try:
            self._apply(self.field.exact)
            self._unread = ""
        except TokvizError as error:
            self._unread = str(error)
        self._show_problem()

    def _line(self) -> int | None:
        """Returns the line of this text on which the problem lies, if it is known."""
        return None

    def _show_problem(self) -> None:
        self.problem.setText(
            self._unread or str(self._workspace.diagnosis.examination.problem or "")
        )
        self.go_to_line.setVisible(bool(self._line()))

    def _go_to_line(self) -> None:
        cursor = QTextCursor(self.field.document().findBlockByNumber((self._line() or 1) - 1))
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
        self.field.setTextCursor(cursor)
        self.field.setFocus()


class TemplateDialog(TextDialog):
    def _line(self) -> int | None:
        problem = self._workspace.diagnosis.examination.problem
        return problem.args[1] if isinstance(problem, TemplateFailure) else None

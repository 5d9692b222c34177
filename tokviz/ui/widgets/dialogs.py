"""A question, and a dialog that only shows something."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QMessageBox,
    QWidget,
)

from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """One of the answers, or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "tokviz", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return next(
        (a for a, b in zip(answers, buttons, strict=True) if b is box.clickedButton()), None
    )


def show_dialog(parent: QWidget, title: str, content: QWidget, size: tuple[int, int]) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(
        column(Card(title, content), row(None, button("Close", dialog.accept)), margin=10)
    )
    dialog.resize(*size)
    dialog.open()

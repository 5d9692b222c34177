"""A question, and a dialog that only shows something."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QMessageBox,
    QWidget,
)

from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row


def question_box(parent: QWidget, question: str, refusal: str) -> QMessageBox:
    """Makes a box with one button so far, the refusal, which Enter and Escape press."""
    box = QMessageBox(QMessageBox.Icon.Question, "tokviz", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    refuse = box.addButton(refusal, QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(refuse)
    box.setEscapeButton(refuse)
    return box


def ask(parent: QWidget, question: str, *answers: str, refusal: str = "Cancel") -> str | None:
    """Gives the answer that was chosen, or None for the refusal."""
    box = question_box(parent, question, refusal)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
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

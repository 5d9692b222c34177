"""Overrules what the reader chose for a corpus: the field, the encoding, and what is read."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.preview import field_names
from tokviz.engine.files.decoding import known_encoding
from tokviz.ui.widgets.controls import button, check_box
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle

ENCODINGS = (
    "utf-8", "utf-16-le", "utf-16-be", "cp1252", "latin-1", "cp1250", "cp1251", "koi8-r",
    "cp1253", "cp1256", "shift_jis", "euc-jp", "gb18030", "big5", "euc-kr", "mac-roman",
)  # fmt: skip


class ReadingDialog(QDialog):
    def __init__(self, parent: QWidget, corpus: Corpus) -> None:
        super().__init__(parent)
        self.setWindowTitle("Reading options")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.corpus = corpus
        self.field = _typed_choice("Field", field_names(corpus), corpus.field, "the obvious one")
        self.encoding = _typed_choice("Encoding", list(ENCODINGS), corpus.encoding, "detect it")
        self.raw = check_box("Read JSON and CSV raw, with their keys, quotes and escapes")
        self.gitignore = check_box("Leave out what a folder's .gitignore names")
        self.raw.toggled.connect(self.field.setDisabled)
        self.raw.setChecked(corpus.raw)
        self.gitignore.setChecked(corpus.gitignore)
        self.problem = label(wraps=True)
        restyle(self.problem, "tone", "error")
        self.problem.hide()

        form = QFormLayout()
        form.addRow(label("Field with the text", "muted"), self.field)
        form.addRow(label("Encoding", "muted"), self.encoding)
        self.confirm = button("Use these", self._confirm, "primary")
        self.confirm.setDefault(True)
        card = Card("How the files are read", form, self.raw, self.gitignore, self.problem)
        buttons = row(None, button("Cancel", self.reject), self.confirm)
        self.setLayout(column(card, buttons, margin=10))

    def _confirm(self) -> None:
        encoding = self.encoding.currentText().strip()
        try:
            self.corpus = replace(
                self.corpus,
                field=self.field.currentText().strip() or None,
                encoding=known_encoding(encoding) if encoding else None,
                raw=self.raw.isChecked(),
                gitignore=self.gitignore.isChecked(),
            )
        except TokvizError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self.accept()


def _typed_choice(name: str, offered: list[str], chosen: str | None, default: str) -> QComboBox:
    """Makes a box to choose or type in, which means the default if it is left empty."""
    box = QComboBox(editable=True)
    box.setAccessibleName(name)
    box.setCompleter(None)  # type: ignore[arg-type]  # or typing "text" could give "text_en"
    box.addItems(["", *offered])
    box.setCurrentText(chosen or "")
    if line := box.lineEdit():
        line.setPlaceholderText(default)
    return box

"""Chooses by hand the form of the rows, the column for each of its parts, and the encoding."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from tokviz.engine.audit.conversion import HOW_CONVERTED
from tokviz.engine.audit.forms import FORMS, PARTS, Form
from tokviz.engine.audit.run import Audit, AuditInput
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.token_shards import IdType, is_shard
from tokviz.report import audit_summary as summary
from tokviz.ui.views.shared.reading_dialog import ENCODINGS
from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label

_FORM_NAMES = {"messages": "messages or ShareGPT"}


class ColumnsDialog(QDialog):
    def __init__(self, parent: QWidget, given: AuditInput, audit: Audit) -> None:
        super().__init__(parent)
        self.setWindowTitle("Columns")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._given, self._audit = given, audit
        named = {_FORM_NAMES.get(each.name, each.name): each for each in FORMS}
        self.form = Choice[Form | None]("", {"recognise it": None, **named})
        self.encoding = Choice[str | None]("", {"detect it": None} | {e: e for e in ENCODINGS})
        types = {name: name for name in get_args(IdType)}
        self.id_type = Choice[IdType | None]("", {"not stated": None} | types)
        self.parts = {part: Choice("", {"none": ""}) for part in PARTS}
        self.how, self.apply = label("", "muted", wraps=True), button("Apply", self.accept)
        self._fields = QFormLayout()
        choices: dict[str, QWidget] = {"Form": self.form, **self.parts, "Encoding": self.encoding}
        if any(
            Path(str(each)).is_dir() or is_shard(Path(str(each))) for each in given.corpus.sources
        ):
            choices["Ids in .bin files"] = self.id_type
        for name, choice in choices.items():
            choice.setAccessibleName(name)
            self._fields.addRow(label(name, "muted"), choice)
        card = Card("How the rows are read", self._fields, self.how, None)
        self.setLayout(
            column(card, row(None, button("Cancel", self.reject), self.apply), margin=10)
        )
        self.apply.setDefault(True)
        self.resize(480, 460)
        chosen = given.settings.columns
        self.form.chosen.connect(self._show_form)
        self.form.choose(next((each for each in FORMS if each.parts.keys() == chosen.keys()), None))
        self.id_type.show_value(given.settings.id_type)
        self.encoding.show_value(given.corpus.encoding)
        for choice in self.parts.values():
            choice.chosen.connect(self._check)

    @property
    def corpus(self) -> Corpus:
        return replace(self._given.corpus, encoding=self.encoding.value)

    @property
    def columns(self) -> dict[str, str]:
        form = self.form.value
        return {part: self.parts[part].value for part in form.parts} if form else {}

    def _show_form(self, form: Form | None) -> None:
        seen, chosen = self._audit.totals.columns, self._given.settings.columns
        for part, choice in self.parts.items():
            usual = form.parts.get(part, ()) if form else ()
            self._fields.setRowVisible(choice, bool(usual))
            choice.set_options({"(none)": ""} | {name: name for name in seen})
            choice.show_value(chosen.get(part, next((n for n in usual if n in seen), "")))
        sentences = [HOW_CONVERTED[form.name]] if form else summary.conversions(self._audit)
        self.how.setText("\n\n".join(sentences).replace("`", ""))
        self._check()

    def _check(self) -> None:
        form = self.form.value
        self.apply.setEnabled(not form or all(self.columns[part] for part in form.required))

"""Chooses the trainer that the audit follows, with its settings and its tokenizer."""

from dataclasses import asdict, replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from tokviz.engine.audit.trl.settings import VERSION, TrlSettings, settings_of
from tokviz.engine.common.errors import TokvizError
from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label

_YES_OR_NO = {"false": False, "true": True}
_CHOICES: dict[str, dict[str, object]] = {
    "assistant_only_loss": {**_YES_OR_NO},
    "completion_only_loss": {"where rows have a prompt": None, **_YES_OR_NO},
    "packing": {**_YES_OR_NO},
    "packing_strategy": {name: name for name in ("bfd", "bfd_split", "wrapped")},
    "truncation_mode": {name: name for name in ("keep_start", "keep_end")},
}
_TEXTS = ("dataset_text_field", "eos_token", "chat_template_path")
_LOADERS = {"as transformers builds it": True, "as its files say": False}


class TrainerDialog(QDialog):
    def __init__(self, parent: QWidget, trl: TrlSettings | None, by_transformers: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Trainer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.trainer = Choice("", {"any": False, VERSION: True})
        self.loader = Choice("", _LOADERS)
        self.choices = {name: Choice("", options) for name, options in _CHOICES.items()}
        self.texts = {name: QLineEdit() for name in _TEXTS}
        self.read_file = button("Read trl's YAML file…", self._read_file)
        self.remark, self.apply = label("", "muted", wraps=True), button("Apply", self.accept)
        self._of_trl: dict[str, QWidget] = {**self.choices, **self.texts}
        fields = QFormLayout()
        for name, control in {
            "Trainer": self.trainer,
            "Tokenizer": self.loader,
            **self._of_trl,
        }.items():
            control.setAccessibleName(name)
            fields.addRow(label(name, "muted"), control)
        buttons = row(self.read_file, None, button("Cancel", self.reject), self.apply)
        self.setLayout(column(Card("How you train", fields, self.remark, None), buttons, margin=10))
        self.apply.setDefault(True)
        self.resize(500, 440)
        self.trainer.chosen.connect(self._enable)
        self.loader.show_value(by_transformers)
        self._show(trl or TrlSettings())
        self.trainer.choose(trl is not None)

    @property
    def trl(self) -> TrlSettings | None:
        if not self.trainer.value:
            return None
        values = {name: choice.value for name, choice in self.choices.items()}
        values |= {
            name: each.text() or getattr(TrlSettings, name) for name, each in self.texts.items()
        }
        return replace(self._shown, **values)  # type: ignore[arg-type]

    def _show(self, settings: TrlSettings) -> None:
        self._shown, values = settings, asdict(settings)
        for name, choice in self.choices.items():
            choice.show_value(values[name])
        for name, field in self.texts.items():
            field.setText(values[name] or "")

    def _enable(self, is_trl: bool) -> None:
        for control in self._of_trl.values():
            control.setEnabled(is_trl)
        self.remark.setText("Pairs go to DPO, and other rows to SFT." if is_trl else "")

    def _read_file(self) -> None:
        name = QFileDialog.getOpenFileName(self, "Read trl's settings", "", "YAML (*.yaml *.yml)")[
            0
        ]
        if not name:
            return
        try:
            self._show(settings_of(Path(name), {}))
        except TokvizError as error:
            self.remark.setText(str(error))
            return
        self.trainer.choose(True)
        self.remark.setText(f"Read {Path(name).name}. Its max_length is {self._shown.max_length}.")

"""The rows of a batch, and how to pad, cut and label them."""

from dataclasses import replace
from string import punctuation
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.controls import Choice, number_field, switch
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label, tip

_CHOICES: dict[str, dict[str, str]] = {
    "padding": {"Pad to longest": "longest", "Pad to max length": "max_length"},
    "padding_side": {"on the right": "right", "on the left": "left"},
    "truncation": {
        "Cut longest first": "longest_first",
        "Cut only first": "only_first",
        "Cut only second": "only_second",
    },
    "truncation_side": {"on the right": "right", "on the left": "left"},
    "labels": {
        "No labels": "none",
        "Causal – targets are the inputs shifted by one": "causal",
        "Targets – the text after each tab is its row's target": "targets",
    },
    "mask_by": {"Mask by position": "position", "Mask by id – as many collators do": "id"},
}


class BatchForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._diagnosis = workspace.diagnosis
        self.lines = ExactField(
            workspace.theme, "Rows", "One row a line. A tab starts its second text."
        )
        self.lines.setTabChangesFocus(False)
        self.lines.setToolTip(tip("One row a line. A tab starts its second text; Ctrl+Tab leaves."))
        self.choices = {name: Choice("", options) for name, options in _CHOICES.items()}
        self.max_length = number_field("Maximum length", 0, 99_999, 0, empty="none")
        self.stride = number_field("Stride", -1, 99_999, -1, empty="none")
        self.stride.setToolTip(
            tip("Makes a long text into several rows that share so many tokens.")
        )
        self.pad_token = QLineEdit(placeholderText="its own pad token")
        self.skip = QLineEdit(placeholderText="Skip list")
        self.pad_token.setAccessibleName("Pad token")
        self.skip.setAccessibleName("Skip list")
        self.skip.setToolTip(
            tip("Texts with spaces between. The first token of each is taken out of keep_mask.")
        )
        self.wrap = switch(
            "Wrap",
            lambda on: self._change("wrap", on),
            "Put start and end tokens around each row, if the post-processor adds no end token.",
        )
        self.punctuation = switch(
            "Punctuation",
            lambda on: self.skip.setText(" ".join(punctuation) if on else ""),
            "Skip ColBERT's 32 ASCII marks.",
        )
        padding, side, cut, cut_side, labels, mask_by = self.choices.values()
        lengths = (label("Max", "muted"), self.max_length, label("Stride", "muted"), self.stride)
        options = (
            row(padding, side, label("with", "muted"), self.pad_token, self.wrap),
            row(cut, cut_side, *lengths, None),
            row(labels, mask_by, self.skip, self.punctuation),
        )
        layout = row(self.lines, column(*options, None, spacing=4))
        layout.setStretchFactor(self.lines, 1)
        self.setLayout(layout)
        for name, choice in self.choices.items():
            choice.setAccessibleName(name.replace("_", " "))
            choice.chosen.connect(lambda value, name=name: self._change(name, value))
        self.lines.edited.connect(lambda: self._change("lines", self.lines.exact))
        self.max_length.valueChanged.connect(
            lambda value: self._change("max_length", value or None)
        )
        self.stride.valueChanged.connect(
            lambda value: self._change("stride", None if value < 0 else value)
        )
        self.pad_token.textChanged.connect(lambda text: self._change("pad_token", text or None))
        self.skip.textChanged.connect(lambda text: self._change("skip", tuple(text.split())))
        WhenVisible(self, self._refresh, self._diagnosis.inputs_changed)

    def _change(self, name: str, value: Any) -> None:
        rows = self._diagnosis.inputs.rows
        if not hasattr(rows, name):
            name, value = "options", replace(rows.options, **{name: value})
        if getattr(rows, name) != value:
            self._diagnosis.change(rows=replace(rows, **{name: value}))

    def _refresh(self) -> None:
        rows = self._diagnosis.inputs.rows
        options = rows.options
        self.lines.show_text(rows.lines)
        for name, choice in self.choices.items():
            choice.show_value(getattr(rows if hasattr(rows, name) else options, name))
        self.choices["mask_by"].setEnabled(rows.labels != "none")
        self.max_length.setValue(options.max_length or 0)
        self.stride.setValue(-1 if options.stride is None else options.stride)
        self.wrap.setChecked(options.wrap)
        if (self.pad_token.text() or None) != options.pad_token:
            self.pad_token.setText(str(options.pad_token or ""))
        if tuple(self.skip.text().split()) != options.skip:
            self.skip.setText(" ".join(options.skip))

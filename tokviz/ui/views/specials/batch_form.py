"""The rows of a batch, and how to pad, cut and label them."""

from collections.abc import Mapping
from string import punctuation

from PySide6.QtWidgets import QLineEdit, QWidget

from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import EMPTY_IS_NONE, WORDS, ZERO_IS_NONE, Conversion, bind
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.controls import Choice, check_box, number_field
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label, tip

_SIDES = {"on its own side": None, "on the right": "right", "on the left": "left"}
_CHOICES: dict[str, Mapping[str, str | None]] = {
    "padding": {"Pad to longest": "longest", "Pad to max length": "max_length"},
    "padding_side": _SIDES,
    "truncation": {
        "Cut longest first": "longest_first",
        "Cut only first": "only_first",
        "Cut only second": "only_second",
    },
    "truncation_side": _SIDES,
    "labels": {
        "No labels": "none",
        "Causal – targets are the inputs shifted by one": "causal",
        "Targets – the text after each tab is its row's target": "targets",
    },
    "mask_by": {"Mask by position": "position", "Mask by id – as many collators do": "id"},
}
_NEGATIVE_IS_NONE = Conversion(
    lambda number: None if number < 0 else number, lambda number: -1 if number is None else number
)


class BatchForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._options = workspace.options.specials
        self.lines = ExactField(
            workspace.theme, "Rows", "One row a line. A tab starts its second text."
        )
        self.lines.setTabChangesFocus(False)
        self.lines.setToolTip(tip("One row a line. A tab starts its second text; Ctrl+Tab leaves."))
        self.choices = {name: Choice("", options) for name, options in _CHOICES.items()}
        self.max_length = number_field("Maximum length", 0, 99_999, empty="none")
        self.stride = number_field("Stride", -1, 99_999, empty="none")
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
        self.wrap = check_box(
            "Wrap",
            "Put start and end tokens around each row, if the post-processor adds no end token.",
        )
        self.punctuation = check_box(
            "Punctuation",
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
        self._bind()
        self.punctuation.toggled.connect(
            lambda on: self.skip.setText(" ".join(punctuation) if on else "")
        )
        WhenVisible(self, self._refresh, self._options.changed)

    def _bind(self) -> None:
        options = self._options
        for name, choice in self.choices.items():
            choice.setAccessibleName(name.replace("_", " "))
            bind(
                options,
                f"batch.{name}" if name in ("labels", "mask_by") else f"batch.options.{name}",
                choice,
            )
        bind(options, "batch.lines", self.lines)
        bind(options, "batch.options.max_length", self.max_length, ZERO_IS_NONE)
        bind(options, "batch.options.stride", self.stride, _NEGATIVE_IS_NONE)
        bind(options, "batch.options.pad_token", self.pad_token, EMPTY_IS_NONE)
        bind(options, "batch.options.skip", self.skip, WORDS)
        bind(options, "batch.options.wrap", self.wrap)

    def _refresh(self) -> None:
        self.choices["mask_by"].setEnabled(self._options.value.batch.labels != "none")

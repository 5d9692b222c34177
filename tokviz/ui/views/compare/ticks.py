"""A tick for each open tokenizer, which puts the text under it, with its count of tokens."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QCheckBox

from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import check_box
from tokviz.ui.widgets.folding import Wrapping
from tokviz.ui.widgets.plain import literal


class Ticks(Wrapping):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._opened, self._options = workspace.opened, workspace.options.compare
        self.boxes: list[QCheckBox] = []  # in the order of the tokenizers; any further are hidden
        self._counts: dict[str, str] = {}  # by handle

    def show_choices(self, pair: Sequence[OpenTokenizer]) -> list[OpenTokenizer]:
        """Shows a box for each open tokenizer, and returns those that are ticked."""
        options, opened = self._options.value, list(self._opened)
        if options.only_pair:
            ticked = [each for each in opened if each in pair]
        else:
            ticked = [each for each in opened if each.handle not in options.unticked] or opened
        while len(self.boxes) < len(opened):
            self.boxes.append(check_box("", "Show the text under this tokenizer."))
            self.boxes[-1].clicked.connect(self._choose)
        for box, entry in zip(self.boxes, opened, strict=False):
            box.setChecked(entry in ticked)
            box.setEnabled(ticked != [entry])
        self._name_boxes()
        return ticked

    def show_counts(self, counts: Mapping[Tokenizer, str]) -> None:
        self._counts = {each.handle: counts.get(each.tokenizer, "") for each in self._opened}
        self._name_boxes()

    def _name_boxes(self) -> None:
        for box, entry in zip(self.boxes, self._opened, strict=False):
            box.setText(literal(self._counts.get(entry.handle) or entry.name))
        self.set_widgets(self.boxes[: len(self._opened)])

    def _choose(self) -> None:
        listed = zip(self.boxes, self._opened, strict=False)
        unticked = tuple(entry.handle for box, entry in listed if not box.isChecked())
        self._options.change(unticked=unticked, only_pair=False)

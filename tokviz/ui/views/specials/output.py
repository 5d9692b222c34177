"""What the model receives: tokens, or for a batch its arrays."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from tokviz.engine.labels import Label, Phrase, labels_of
from tokviz.engine.prompts.batch import IGNORED, file_content
from tokviz.engine.prompts.model_input import ModelInput
from tokviz.engine.wording import counted
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared import saving
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.specials.strip import InputTokens, legend
from tokviz.ui.widgets.controls import Choice, button, check_box
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import label, restyle

_ID_GRIDS = ("input_ids", "inputs", "targets", "labels")
_MOST_COLUMNS = 2048


class OutputCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        diagnosis, theme = workspace.diagnosis, workspace.theme
        self.strips = [InputTokens(theme) for _ in range(3)]
        self.grid = Table(theme, "Batch", [], "Each row of the batch appears here.")
        self._pages, side_by_side = QStackedWidget(), QWidget()
        side_by_side.setLayout(row(*self.strips))
        self._pages.addWidget(side_by_side)
        self._pages.addWidget(self.grid)
        self.footer = label(wraps=True)
        self.policies = check_box(
            "All three policies",
            "See parse, plain and raise side by side.",
        )
        self.array = Choice("", {"input_ids": "input_ids"})
        self.export = button("Export…", self._export, hint="As JSON or .npz")
        controls = (self.policies, self.array, self.export)
        super().__init__("What the model receives", self._pages, self.footer, controls=controls)
        self.body.setStretchFactor(self._pages, 1)
        self._workspace, self._diagnosis = workspace, diagnosis
        self.array.setAccessibleName("Array")
        bind(workspace.options.specials, "all_policies", self.policies)
        self.array.chosen.connect(self._refresh)
        WhenVisible(self, self._refresh, diagnosis.examined)

    def select(self, tokens: tuple[int, ...]) -> None:
        """The first run of these. Showing them again goes on to the next."""
        canvas = self.strips[0].canvas
        first = next((at for at in tokens if at >= canvas.selection.stop), tokens[0])
        stop = next(at for at in range(first, tokens[-1] + 2) if at not in tokens)
        canvas.set_selection(range(first, stop), reveal=True)

    def _refresh(self) -> None:
        found, batched = (
            self._diagnosis.examination,
            self._workspace.options.specials.value.kind == "batch",
        )
        self._pages.setCurrentIndex(batched)
        self.policies.setVisible(not batched)
        for control in (self.array, self.export):
            control.setVisible(found.batch is not None)
        shown = list(found.strips.items())
        for number, strip in enumerate(self.strips):
            strip.setVisible(number < len(shown))
            if number < len(shown):
                strip.show_tokens(shown[number][0], self._diagnosis.tokenizer, shown[number][1])
        model_input = [each for _, each in shown if isinstance(each, ModelInput)]
        self.note.setText(counted(len(model_input[0].tokens), "token") if len(shown) == 1 else "")
        self.footer.setText(str(found.problem or legend(*model_input)))
        restyle(self.footer, "tone", "error" if found.problem else "muted")
        self._show_grid()

    def _show_grid(self) -> None:
        found, labels = self._diagnosis.examination, labels_of(self._diagnosis.tokenizer)
        self.grid.set_count(0)
        if (batch := found.batch) is None:
            self.grid.set_columns([])
            return
        name = self.array.value if self.array.value in found.grids else "input_ids"
        self.array.set_options({key: key for key, array in found.grids.items() if array.ndim == 2})
        self.array.show_value(name)
        array = found.grids[name]

        def cell(place: int, number: int) -> Phrase:
            value = int(array[number, place])
            if value == IGNORED and name in _ID_GRIDS:
                return ["ignored"]
            if name not in _ID_GRIDS:
                return [Label(((f" {value} ", "text"),), b"", "normal", value) if value else "  0"]
            padded = name == "input_ids" and not batch.attention_mask[number, place]
            return [f"pad {value}"] if padded else [labels[value], f" {value}"]

        def cut(number: int) -> Phrase:
            ids = batch.cut[number] if name != "labels" else []
            return [f"{len(ids):,}: ", *(labels[token_id] for token_id in ids[:12])] if ids else []

        width = 104 if name in _ID_GRIDS else 40
        columns = [
            Column(str(n), partial(cell, n), width)
            for n in range(min(array.shape[1], _MOST_COLUMNS))
        ]
        if name != "labels":
            columns[:0] = [
                Column("Row", lambda number: str(batch.sources[number] + 1), 44, numeric=True),
                Column(
                    "Length",
                    lambda number: str(batch.lengths[number]),
                    60,
                    True,
                    "Without padding.",
                ),
                *([Column("Cut off", cut, 170)] if any(batch.cut) else []),
            ]
        self.grid.set_columns(columns)
        self.grid.set_count(len(array))
        self.note.setText("{:,} × {:,}".format(*array.shape))

    def _export(self) -> None:
        grids = self._diagnosis.examination.grids
        saving.save_as(self, self._workspace, "batch", "json npz", partial(file_content, grids))

"""What the model receives: tokens, or for a batch its arrays."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QWidget

from tokviz.engine.model_input.batch import IGNORED, file_content
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.model_input.truncation import NO_CUT
from tokviz.engine.tokenizer.labels import Label, Phrase, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.examination import Examination, size_of
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.forms import form
from tokviz.ui.views.shared.turns import UNLIKELY, TurnsView, legend
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.specials.stale import show_stale
from tokviz.ui.widgets import clipboard, saving
from tokviz.ui.widgets.controls import Choice, MenuButton, button, check_box
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import label, restyle

_ID_GRIDS = ("input_ids", "inputs", "targets", "labels")
_MOST_COLUMNS = 2048
_TRAIN_ON: dict[str, TrainOn] = {
    "assistant – every turn of the assistant": "assistant",
    "last – only its last message": "last",
    "all – every token": "all",
}


class OutputCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        diagnosis, theme = workspace.diagnosis, workspace.theme
        self.strips = [TurnsView(theme) for _ in range(3)]
        self.grid = Table(theme, "Batch", [], "Each row of the batch appears here.")
        self._pages, side_by_side = QStackedWidget(), QWidget()
        self._strip_layout = row(*self.strips, spacing=12)
        side_by_side.setLayout(self._strip_layout)
        self._pages.addWidget(side_by_side)
        self._pages.addWidget(self.grid)
        self.footer = label(wraps=True)
        self.policies = check_box(
            "All three policies",
            "See parse, plain and raise side by side.",
        )
        self.array = Choice("", {"input_ids": "input_ids"})
        self.export = button("Export…", self._export, hint="As JSON or .npz")
        self.train_on = Choice("Train on: ", _TRAIN_ON, "Which tokens get a label.")
        copies = {
            f"Copy the {what}": partial(self._copy, what) for what in ("ids", "labels", "text")
        }
        self.copy = MenuButton("Copy", copies)
        controls = [form(theme, row(self.train_on, self.copy, self.array, self.export))]
        foot = row(self.footer, form(theme, row(self.policies)))
        foot.setStretchFactor(self.footer, 1)
        super().__init__("What the model receives", self._pages, foot, controls=controls)
        self.body.setStretchFactor(self._pages, 1)
        self._workspace, self._diagnosis = workspace, diagnosis
        self.array.setAccessibleName("Array")
        bind(workspace.options.specials, "all_policies", self.policies)
        self.array.chosen.connect(self._refresh)
        bind(workspace.options.specials, "train_on", self.train_on)
        self._message: int | None = None  # whose tokens are selected
        self._scrolled_for: Tokenizer | None = None
        self.strips[0].canvas.selected.connect(lambda: self.select_message(None))
        WhenVisible(self, self._refresh, diagnosis.examined, diagnosis.outdated)

    @property
    def _input(self) -> ModelInput | None:
        first = next(iter(self._diagnosis.examination.strips.values()), None)
        return first if isinstance(first, ModelInput) else None

    def select_message(self, number: int | None) -> None:
        self._message = number
        if number is not None:
            self.strips[0].select_message(number)

    def step(self, by: int) -> bool:
        """Steps through the rows of a batch, the turns of a chat, or else the tokens."""
        strip = self.strips[0]
        if self.grid.isVisible():
            return self.grid.step(by)
        self._message = None
        return strip.step_turn(by) if strip.sections else strip.canvas.step(by)

    def _copy(self, what: str) -> None:
        if (model_input := self._input) is not None:
            numbers = model_input.labels if what == "labels" else model_input.ids
            clipboard.copy(model_input.text if what == "text" else str(numbers.tolist()))

    def select(self, tokens: tuple[int, ...]) -> None:
        """Selects the first run of these tokens, and on each further call the next run."""
        canvas, self._message = self.strips[0].canvas, None
        first = next((at for at in tokens if at >= canvas.selection.stop), tokens[0])
        stop = next(at for at in range(first, tokens[-1] + 2) if at not in tokens)
        canvas.set_selection(range(first, stop), reveal=True)

    def _refresh(self) -> None:
        found, chosen = self._diagnosis.examination, self._workspace.options.specials.value
        kind = chosen.kind
        self._pages.setCurrentIndex(kind == "batch")
        self.title.setText("What the model wrote" if found.answer else "What the model receives")
        self.policies.setVisible(kind != "batch" and not chosen.has_bodies)
        self.train_on.setVisible(kind == "chat" and not chosen.body)
        self.copy.setVisible(self._input is not None)
        for control in (self.array, self.export):
            control.setVisible(found.batch is not None)
        self._show_strips()
        inputs = [each for each in found.strips.values() if isinstance(each, ModelInput)]
        cut = found.cuts.get("", NO_CUT)
        self.note.setText(size_of(inputs[0], cut) if len(found.strips) == 1 else "")
        self.footer.setText(str(found.problem or _sentence(found) or legend(*inputs)))
        restyle(
            self.footer, "tone", "error" if found.problem else "" if found.sentence else "muted"
        )
        self._show_grid()
        self._keep_in_view()
        show_stale(self._pages, stale=bool(self._diagnosis.pending))
        self.note.setText(self._diagnosis.pending or self.note.text())

    def _show_strips(self) -> None:
        found, tokenizer = self._diagnosis.examination, self._diagnosis.tokenizer
        for number, strip in enumerate(self.strips):
            strip.setVisible(number < max(len(found.strips), 1))
            strip.canvas.fills_slide = len(found.strips) == 1  # or their sizes would differ
        directions = QBoxLayout.Direction
        self._strip_layout.setDirection(
            directions.TopToBottom if found.shared is not None else directions.LeftToRight
        )
        if found.answer:
            self.strips[0].show_answer(found.answer)
        elif not found.strips:
            self.strips[0].show_hint("No tokens.")
        for strip, (title, shown) in zip(self.strips, found.strips.items(), strict=False):
            if isinstance(shown, str):
                strip.show_hint(shown, title)
            elif found.shared is not None:
                strip.show_parted(tokenizer, shown, found.shared, title)
            else:
                strip.show_input(tokenizer, shown, found.cuts.get(title, NO_CUT), title)

    def _keep_in_view(self) -> None:
        """Scrolls to the message that is being edited, or at first what is trained on."""
        model_input = self._input
        if model_input is None or not self.strips[0].sections:
            self._scrolled_for = None
        elif self._message is not None:
            self.strips[0].select_message(self._message)
        elif self._scrolled_for is not self._diagnosis.tokenizer and model_input.trained.any():
            self._scrolled_for = self._diagnosis.tokenizer
            trained = model_input.trained.nonzero()[0].tolist()
            self.strips[0].scroll_to(trained[-1], trained[0])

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


def _sentence(found: Examination) -> str:
    """Gives the examination's sentence, with a key to a response's colours."""
    tokens = found.answer.tokens if found.answer else []
    is_shaded = any(each.probability is not None for each in tokens)
    key = f" Darker is less probable, and underlined is below {UNLIKELY:.0%}." if is_shaded else ""
    return found.sentence + key

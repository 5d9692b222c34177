"""The three models, trained on one corpus, each with its cut of the same sample."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer
from tokviz.engine.training.common.log import HELD_OUT, TRAINING, TrainingLog
from tokviz.engine.training.common.options import MODEL_TITLES, ModelName
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column
from tokviz.ui.widgets.plain import label

_CAVEAT = (
    "More bytes per token means shorter texts. With their usual splitting, WordPiece and Unigram "
    "spend no tokens on line breaks and extra spaces, and cannot give them back. Figures in "
    "brackets look better for such a loss."
)


class SideBySide(QWidget):
    replay_wanted = Signal(object)  # a log

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.logs: dict[ModelName, TrainingLog] = {}
        self.samples = {model: Canvas(theme, title) for model, title in MODEL_TITLES.items()}
        replays = {model: button("Replay", partial(self._replay, model)) for model in MODEL_TITLES}
        self.cards = {
            model: Card(title, self.samples[model], controls=[replays[model]])
            for model, title in MODEL_TITLES.items()
        }
        self.setLayout(
            column(*self.cards.values(), label(_CAVEAT, "muted", wraps=True), spacing=10)
        )
        hide_while_presenting(theme, *replays.values())
        self.clear()

    def clear(self) -> None:
        self.logs = {}
        for card in self.cards.values():
            card.hide()

    def add(self, log: TrainingLog, tokenizer: Tokenizer) -> None:
        model, curve = log.options.model, log.curve()
        self.logs[model] = log
        ids = tokenizer.plain_ids(log.sample, NOTHING_ADDED)
        tokens = [labels_of(tokenizer)[i] for i in ids]
        self.samples[model].show_cells(ListedCells(tokens, breaks_lines=False))
        figures = curve.last_figures
        held_out = f", and {figures[HELD_OUT]} held out" if HELD_OUT in figures else ""
        self.cards[model].note.setText(
            f"vocabulary of {tokenizer.vocab_size:,} · {figures[TRAINING]} bytes per token"
            f"{held_out} · this sample is {counted(len(ids), 'token')}"
        )
        self.cards[model].show()

    def _replay(self, model: ModelName) -> None:
        self.replay_wanted.emit(self.logs[model])

"""A Unigram run, round by round: the loss, what was dropped and why, and the sample."""

import numpy as np

from tokviz.engine.tokenizer.labels import Phrase
from tokviz.engine.training.unigram.round_log import RoundLog
from tokviz.engine.training.unigram.unigram_trainer import Dropped
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.train.plots import Curves
from tokviz.ui.views.train.steps import StepPanel
from tokviz.ui.widgets.layout import Card, column, splitter
from tokviz.ui.widgets.plain import label, tip

_LOSS_HINT = "Minus the log probability of the corpus, with each word cut in its best way."
_USES_HINT = "How often the best cuts of the corpus used this token, before the round."
_COST_HINT = "What losing this token alone adds to the loss. The cheapest ones are dropped."


class RoundsPanel(StepPanel):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._replacements: dict[int, Phrase] = {}  # by row, in the round that is shown
        self.losses, self.sentence = Curves(theme, "Loss"), label(wraps=True)
        self.losses.setToolTip(tip(_LOSS_HINT))
        columns = [
            Column("Token, and its cut now", self._replacement, 0),
            Column("Uses", lambda row: f"{self._dropped.uses[row]:,}", 60, True, _USES_HINT),
            Column("Cost", self._cost, 76, True, _COST_HINT),
        ]
        hint = "Go to a later round to see what it dropped."
        self.table = Table(theme, "Dropped tokens", columns, hint)
        self._dropped_card = Card("", self.sentence, self.table)
        left = splitter({Card("Loss", self.losses): 50, self.curves_card: 50})
        upper = splitter({left: 42, self._dropped_card: 58}, across=True)
        self.setLayout(column(splitter({upper: 66, self.step_card: 34})))

    @property
    def _log(self) -> RoundLog:
        assert isinstance(self.log, RoundLog)
        return self.log

    @property
    def _dropped(self) -> Dropped:
        return self._log.rounds[self.transport.position].dropped

    def _follow_log(self, *, is_new: bool, running: bool) -> None:
        self.table.set_count(0)

    def _show_step(self, step: int) -> None:
        log, self._replacements = self._log, {}
        self._show_sample(step, int(log.vocab_sizes()[step]))
        losses = {"loss": np.array([each.loss for each in log.rounds])}
        self.losses.show_curves(losses, step, self._steps, log.step_name)
        self._dropped_card.title.setText(f"Dropped in round {step}" if step else "The start")
        self.sentence.setText(log.sentence(step))
        self.table.set_count(len(self._dropped.tokens))
        self.table.scrollToTop()

    def _replacement(self, row: int) -> Phrase:
        if row not in self._replacements:
            seed = int(self._dropped.tokens[row])
            (parts,) = self._log.cut([self._log.seeds[seed]], self.transport.position).values()
            self._replacements[row] = [self._log.label(seed), " → ", *map(self._log.label, parts)]
        return self._replacements[row]

    def _cost(self, row: int) -> str:
        return f"{self._dropped.costs[row]:,.1f}" if self._dropped.uses[row] else "unused"

"""What the replays of merges and of rounds share: a curve, the sample, and the way through them."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.wording import counted
from tokviz.engine.training.common.log import TrainingLog
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.views.train.plots import Curves
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card
from tokviz.ui.widgets.transport import Transport


class StepPanel(QWidget):
    taken = Signal(object, int)  # a log, and one of its steps

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.log: TrainingLog | None = None
        self.earlier: NDArray[np.float64] | None = None  # the curve of the run that was branched
        self._curves: dict[str, NDArray[np.float64]] = {}
        self._steps = 0  # on the curves' axis
        self.curves, self.transport = Curves(theme, "Bytes per token"), Transport()
        self.sample = Canvas(theme, "Sample of the corpus")
        self.take = button(
            "Use this step's vocabulary",
            self._take,
            hint="Open the vocabulary as it is at this step, as a tokenizer of its own.",
        )
        self.step_card = Card("", self.sample, self.transport, controls=[self.take])
        hide_while_presenting(theme, self.take, self.transport)
        self.transport.moved.connect(self._show_step)

    def show_log(
        self, log: TrainingLog, *, planned: int | None = None, step: int | None = None
    ) -> None:
        """Shows a run at `step`, or at its end.

        `planned` is the number of steps that a run which is still going aims at.
        """
        is_new, self.log, running = log is not self.log, log, planned is not None
        self._curves = {"training text": log.bytes_per_token()}
        if log.held_out.bytes:
            self._curves["held out"] = log.bytes_per_token(held_out=True)
        if self.earlier is not None:
            self._curves["before your pick"] = self.earlier
        self._steps = planned or max(map(len, self._curves.values())) - 1
        self._follow_log(is_new=is_new, running=running)
        self.transport.reset(log.step_count, log.step_count if step is None else step)
        self.transport.setEnabled(not running and log.step_count > 0)
        self.take.setEnabled(not running)

    def _follow_log(self, *, is_new: bool, running: bool) -> None:
        raise NotImplementedError

    def _show_step(self, step: int) -> None:
        raise NotImplementedError

    def _show_sample(self, step: int, vocab_size: int) -> None:
        assert self.log
        tokens = self.log.sample_tokens(step)
        self.sample.show_cells(ListedCells(tokens))
        self.step_card.title.setText(f"After {counted(step, self.log.step_name)}")
        self.step_card.note.setText(
            f"A vocabulary of {vocab_size:,} cuts this sample into {counted(len(tokens), 'token')}"
        )
        self.curves.show_curves(self._curves, step, self._steps, self.log.step_name)

    def _take(self) -> None:
        self.taken.emit(self.log, self.transport.position)

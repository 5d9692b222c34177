"""What the replays of merges and of rounds share: a curve, the sample, and the way through them."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.training.common.log import HELD_OUT, TRAINING, TrainingCurve, TrainingLog
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.views.train.plots import Curves
from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.layout import Card
from tokviz.ui.widgets.transport import Transport


class StepPanel(QWidget):
    taken = Signal(object, int)  # a log, and one of its steps

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.log: TrainingLog | None = None
        self.earlier: NDArray[np.float64] | None = None  # the curve of the run that was branched
        self._steps = 0  # on the curves' axis
        self.curves, self.transport = Curves(theme, "Bytes per token"), Transport()
        self.source: Choice[str] = Choice("Held out: ", {}, "The source whose curve is drawn.")
        self.curves_card = Card("Bytes per token", self.curves, controls=[self.source])
        self._curve: TrainingCurve | None = None
        self.sample = Canvas(theme, "Sample of the corpus")
        self.take = button(
            "Use this step's vocabulary",
            self._take,
            hint="Open the vocabulary as it is at this step, as a tokenizer of its own.",
        )
        self.step_card = Card("", self.sample, self.transport, controls=[self.take])
        hide_while_presenting(theme, self.take, self.transport)
        self.transport.moved.connect(self._show_step)
        self.source.chosen.connect(lambda: self._show_step(self.transport.position))

    def show_log(
        self, log: TrainingLog, *, planned: int | None = None, step: int | None = None
    ) -> None:
        """Shows a run at `step`, or at its end.

        `planned` is the number of steps that a run which is still going aims at.
        """
        is_new, self.log, running = log is not self.log, log, planned is not None
        self._curve = log.curve(by_source=not running)
        names = {printable(name): f"{HELD_OUT}: {name}" for name in self._curve.held_out_by_source}
        self.source.set_options({"all": HELD_OUT} | names)
        self.source.setVisible(bool(names))
        earlier_steps = 0 if self.earlier is None else len(self.earlier) - 1
        self._steps = planned or max(log.step_count, earlier_steps)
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
        assert self._curve
        shown = (TRAINING, self.source.value)
        curves = {name: y for name, y in self._curve.by_text.items() if name in shown}
        if self.earlier is not None:
            curves["before your pick"] = self.earlier
        self.curves.losses = self._curve.losses
        self.curves.show_curves(curves, step, self._steps, self.log.step_name)

    def _take(self) -> None:
        self.taken.emit(self.log, self.transport.position)

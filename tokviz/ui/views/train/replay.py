"""A run as it goes, and afterwards at any of its steps."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.labels import Label, Phrase, labels_of, plain
from tokviz.engine.training.log import Replay, TrainingLog
from tokviz.engine.training.trainer import Pair
from tokviz.engine.wording import counted
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.train.plots import Bar, Bars, Curves
from tokviz.ui.widgets.controls import MenuButton, add_action, button
from tokviz.ui.widgets.layout import Card, column, splitter
from tokviz.ui.widgets.transport import Transport

_MOST_BYTES_TO_BRANCH = 1_000_000  # each pick trains again


class ReplayPanel(QWidget):
    picked = Signal(object)  # a step, and the pair to merge there
    taken = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.log: TrainingLog | None = None
        self.earlier: NDArray[np.float64] | None = None  # the curve of the run that was branched
        self._replay: Replay | None = None
        self._labels: dict[int, Label] = {}
        self._unused = np.zeros(0, bool)
        self._curves: dict[str, NDArray[np.float64]] = {}
        self._steps, self._can_branch = 0, False
        self.curves, self.bars, self.transport = Curves(theme), Bars(theme), Transport()
        self.sample = Canvas(theme, "Sample of the corpus")
        unused = "Later merges used up every occurrence of this token in the corpus."
        columns = [
            Column("Id", lambda row: str(self._log.first_id + row), 60, numeric=True),
            Column("Merge", self._merge_phrase, 0),
            Column("Count", lambda row: f"{self._log.merges[row].times:,}", 70, numeric=True),
            Column(
                "Later",
                lambda row: "unused" if self._unused[row : row + 1].any() else "",
                62,
                hint=unused,
            ),
        ]
        self.table = Table(theme, "Merges", columns, "Each merge is listed here as it is learned.")
        self.pick = MenuButton(
            "Pick another", {}, hint="Merge this pair instead, and train on from it."
        )
        self.take = button(
            "Use this step's vocabulary",
            lambda: self.taken.emit(),
            hint="Open the merges before this one as a tokenizer.",
        )
        self._pairs_card = Card("Most frequent pairs", self.bars, controls=[self.pick])
        self._merges_card = Card("Merges", self.table)
        self.step_card = Card("", self.sample, self.transport, controls=[self.take])
        left = splitter({Card("Bytes per token", self.curves): 42, self._pairs_card: 58})
        upper = splitter({left: 50, self._merges_card: 50}, across=True)
        self.setLayout(column(splitter({upper: 66, self.step_card: 34})))
        self.transport.moved.connect(self._show_step)
        self.table.rows_selected.connect(lambda rows: self.transport.go(rows[0]))
        self.bars.clicked.connect(self._pick)
        self.pick.entries.aboutToShow.connect(self._list_picks)

    @property
    def _log(self) -> TrainingLog:
        assert self.log
        return self.log

    def show_log(
        self, log: TrainingLog, *, planned: int | None = None, step: int | None = None
    ) -> None:
        """`planned` is the number of merges that a run which is still going aims at."""
        if log is not self.log:
            self.log, self._replay, self._labels = log, Replay(log), {}
        running = planned is not None
        self._unused = np.zeros(0, bool) if running else log.unused()
        self._curves = {"training text": log.bytes_per_token()}
        if log.held_out.bytes:
            self._curves["held out"] = log.bytes_per_token(held_out=True)
        if self.earlier is not None:
            self._curves["before your pick"] = self.earlier
        self._steps = planned or max(map(len, self._curves.values())) - 1
        self._can_branch = not running and log.corpus.bytes <= _MOST_BYTES_TO_BRANCH
        self.table.set_count(len(log.merges))
        self._merges_card.note.setText(
            "" if running else f"{self._unused.sum():,} of {len(log.merges):,} left unused"
        )
        self.transport.reset(len(log.merges), len(log.merges) if step is None else step)
        self.transport.setEnabled(not running and bool(log.merges))
        self.take.setEnabled(not running)

    def _label(self, token_id: int) -> Label:
        labels, place = labels_of(self._log.start), token_id - self._log.first_id
        if place >= 0 and token_id not in self._labels:
            self._labels[token_id] = labels.of_token(self._log.merges[place].spelling, token_id)
        return self._labels[token_id] if place >= 0 else labels[token_id]

    def _pair_phrase(self, pair: Pair) -> Phrase:
        return [self._label(pair[0]), " + ", self._label(pair[1])]

    def _merge_phrase(self, row: int) -> Phrase:
        merge = self._log.merges[row]
        return [
            *self._pair_phrase((merge.left, merge.right)),
            " → ",
            self._label(self._log.first_id + row),
        ]

    def _leaders(self) -> list[tuple[Pair, int]]:
        """After the last merge, those that it was chosen from."""
        merges = self._log.merges
        return merges[self._choice].leaders if merges else []

    @property
    def _choice(self) -> int:
        return min(self.transport.position, len(self._log.merges) - 1)

    def _show_step(self, step: int) -> None:
        log, leaders = self._log, self._leaders()
        assert self._replay
        ids = self._replay.sample_ids(step)
        self.sample.show_cells(ListedCells(list(map(self._label, ids))))
        self.step_card.title.setText(f"After {counted(step, 'merge')}")
        self.step_card.note.setText(
            f"{log.first_size + step:,} tokens in all; this sample takes {len(ids):,}"
        )
        self.curves.show_curves(self._curves, step, self._steps)
        merged = log.merges[self._choice][:2] if leaders else None
        ties = sum(times == leaders[0][1] for _, times in leaders) > 1
        bars = []
        for number, (pair, times) in enumerate(leaders):
            remark = "tie" if ties and times == leaders[0][1] else ""
            if pair == merged:
                remark = "your pick" if number else "wins on lowest ids" if ties else "wins"
            bars.append(Bar(self._pair_phrase(pair), times, remark, pair == merged))
        self.bars.show_bars(bars)
        self._pairs_card.note.setText(f"for token {log.first_id + self._choice}" if leaders else "")
        self.pick.setVisible(self._can_branch and len(leaders) > 1)
        self.table.faded_from = step + 1
        self.table.select_rows(range(max(self._choice, 0), self._choice + 1))
        self.table.viewport().update()

    def _list_picks(self) -> None:
        self.pick.entries.clear()
        for number, bar in enumerate(self.bars.bars):
            if not bar.merged:
                add_action(
                    self.pick.entries,
                    f"{plain(bar.pair)}  {bar.times:,}",
                    partial(self._pick, number),
                )

    def _pick(self, number: int) -> None:
        if not self._can_branch:
            self._pairs_card.note.setText("Picking needs a finished run on up to 1 MB.")
        elif not self.bars.bars[number].merged:
            self.picked.emit((self._choice, self._leaders()[number][0]))

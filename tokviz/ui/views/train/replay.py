"""A run of merges as it goes, and afterwards at any of its steps."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from tokviz.engine.tokenizer.labels import Phrase, plain, printable
from tokviz.engine.training.common.options import Pair
from tokviz.engine.training.merges.merge_log import LearnedMerge, MergeLog
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.forms import form
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.views.train.plots import Bar, Bars
from tokviz.ui.views.train.steps import StepPanel
from tokviz.ui.widgets.controls import MenuButton, add_action, check_box
from tokviz.ui.widgets.layout import Card, column, row, splitter

_MOST_BYTES_TO_BRANCH = 1_000_000  # each pick trains again
_UNUSED_HINT = "Later merges took up every occurrence of this token, so the corpus ends without it."


class ReplayPanel(StepPanel):
    picked = Signal(object)  # a step, and the pair to merge there

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._unused = np.zeros(0, bool)
        self._can_branch = False
        self.bars = Bars(theme)
        self._columns = [
            Column("No.", self._number, 52, numeric=True, hint="As Inspect and Merges number it."),
            Column("Merge", self._merge_phrase, 0),
            Column("Count", lambda row: f"{self._log.merges[row].times:,}", 58, numeric=True),
        ]
        self._source = Column("For", self._source_name, 64, hint="The source that it was for.")
        self._end = Column("In the end", self._fate, 74, hint=_UNUSED_HINT)
        self.table = Table(theme, "Merges", [], "Each merge is listed here as it is learned.")
        self.pick = MenuButton(
            "Pick another", {}, hint="Merge this pair instead, and train on from it."
        )
        self.hide_later = check_box("Hide later", "List only the merges up to this step.")
        hide_while_presenting(theme, self.hide_later)
        self._pairs_card = Card("", self.bars, controls=[form(theme, row(self.pick))])
        self._merges_card = Card("Merges", self.table, controls=[self.hide_later])
        left = splitter({self.curves_card: 44, self._pairs_card: 56})
        upper = splitter({left: 46, self._merges_card: 54}, across=True)
        self.setLayout(column(splitter({upper: 66, self.step_card: 34})))
        self.table.rows_selected.connect(lambda rows: self.transport.go(rows[0]))
        self.hide_later.toggled.connect(self._list_merges)
        self.bars.clicked.connect(self._pick)
        self.pick.entries.aboutToShow.connect(self._list_picks)

    def show_only_curve(self, wanted: bool) -> None:
        """Leaves out the pairs and the merges, for a slide about the vocabulary's size."""
        self._pairs_card.setHidden(wanted)
        self._merges_card.setHidden(wanted)

    @property
    def _log(self) -> MergeLog:
        assert isinstance(self.log, MergeLog)
        return self.log

    def _follow_log(self, *, is_new: bool, running: bool) -> None:
        log = self._log
        # WordPiece encodes by longest match, and superwords cut the text anew.
        tells_unused = log.options.model == "bpe" and not log.options.superwords
        if is_new:
            is_for_parity = "parity" in log.recipe
            self.table.set_columns(
                [*self._columns, *[self._source] * is_for_parity, *[self._end] * tells_unused]
            )
        knows_unused = tells_unused and not running
        self._unused = log.unused() if knows_unused else np.zeros(0, bool)
        self._can_branch = not running and log.corpus.bytes <= _MOST_BYTES_TO_BRANCH
        self.table.set_count(0 if self.hide_later.isChecked() else len(log.merges))
        unused = f"{self._unused.sum():,} of {len(log.merges):,} tokens end up unused"
        self._merges_card.note.setText(unused if knows_unused else "")

    @property
    def _by_likelihood(self) -> bool:
        return self._log.options.score == "likelihood"

    def _number(self, row: int) -> str:
        return f"#{self._log.first_rank + row}"

    def _source_name(self, row: int) -> str:
        return printable(self._log.merges[row].source)

    def _fate(self, row: int) -> str:
        return "unused" if self._unused[row : row + 1].any() else ""

    def _pair_phrase(self, pair: Pair) -> Phrase:
        return [self._log.label(pair[0]), " + ", self._log.label(pair[1])]

    def _merge_phrase(self, row: int) -> Phrase:
        merge = self._log.merges[row]
        joined = self._log.label(self._log.first_id + row)
        return [*self._pair_phrase((merge.left, merge.right)), " → ", joined]

    @property
    def _choice(self) -> int:
        """The merge that comes next, or after the last one, that one."""
        return min(self.transport.position, len(self._log.merges) - 1)

    def _show_step(self, step: int) -> None:
        log = self._log
        self._show_sample(step, log.first_size + step)
        bars = self._bars(log.merges[self._choice]) if log.merges else []
        self.bars.show_bars(bars)
        which = f" for {self._number(self._choice)}" if bars else ""
        self._pairs_card.title.setText(("Scores" if self._by_likelihood else "Pairs") + which)
        source = self._source_name(self._choice) if bars else ""
        made = f"makes id {log.first_id + self._choice}" if bars else ""
        self._pairs_card.note.setText(f"in {source}; {made}" if source else made)
        self.pick.setVisible(self._can_branch and len(bars) > 1)
        self._list_merges()

    def _list_merges(self) -> None:
        if not self.log:
            return
        step, hides = self.transport.position, self.hide_later.isChecked()
        if (count := step if hides else len(self._log.merges)) != self.table.count:
            self.table.set_count(count)
        self.table.faded_from = step + 1
        if hides:
            self.table.scrollToBottom()
        else:
            self.table.select_rows(range(max(self._choice, 0), self._choice + 1))
        self.table.viewport().update()

    def _bars(self, merge: LearnedMerge) -> list[Bar]:
        scores, bars = merge.leader_scores, []
        has_ties = len(scores) > 1 and scores[0] == scores[1]
        rule = "seen first" if self._log.options.ties == "first" else "wins on lowest ids"
        for number, ((pair, times), score) in enumerate(zip(merge.leaders, scores, strict=True)):
            merged = pair == (merge.left, merge.right)
            remark = "tie" if has_ties and score == scores[0] else ""
            if merged:
                why_it_won = rule if has_ties else "wins"
                remark = "your pick" if number else why_it_won
            bars.append(Bar(self._pair_phrase(pair), times, score, remark, merged))
        return bars

    def _list_picks(self) -> None:
        self.pick.entries.clear()
        for number, bar in enumerate(self.bars.bars):
            if not bar.merged:
                title = f"{plain(bar.pair)}  {bar.score_text}"
                add_action(self.pick.entries, title, partial(self._pick, number))

    def _pick(self, number: int) -> None:
        if not self._can_branch:
            self._pairs_card.note.setText("Picking needs a finished run on up to 1 MB.")
        elif not self.bars.bars[number].merged:
            pair, _ = self._log.merges[self._choice].leaders[number]
            self.picked.emit((self._choice, pair))

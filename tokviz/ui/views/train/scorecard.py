"""The runs of this sitting side by side, with a real tokenizer as a yardstick."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.scorecard import HINTS, Score, Scorecard, ScoredText, score
from tokviz.report.table_formats import TextTable
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.chart import Chart
from tokviz.ui.views.shared.view import WhenVisible, hide_while_presenting
from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.export_actions import offer_of, offer_table
from tokviz.ui.widgets.layout import Card, column
from tokviz.ui.widgets.plain import label, restyle
from tokviz.ui.widgets.progress import ProgressLine

_MOST_ROWS_SHOWN = 5
_YARDSTICK_HINT = "Any open tokenizer that was not trained here, measured on the same text."


class Run(NamedTuple):
    title: str
    entry: OpenTokenizer
    tokenizer: Tokenizer  # as it was trained, whatever is edited later
    start: Tokenizer | None  # None for a yardstick
    text: ScoredText


class ScorecardPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._slot = workspace, workspace.jobs.slot_for_long_jobs()
        self._runs: list[Run] = []
        self._shown: list[Run] = []
        self._scores: dict[Tokenizer, Score] = {}  # on the latest run's text
        self.card: Scorecard | None = None
        self.yardstick = Choice("Yardstick: ", {"None": ""}, _YARDSTICK_HINT)  # of handles
        self.against: Choice[str] = Choice("Against: ", {}, "The source to compare others with.")
        self.table, self.chart = (
            Table(workspace.theme, "Your runs", []),
            Chart(workspace, "By source"),
        )
        self.progress, self.sentence = ProgressLine(self._cancel), label(wraps=True)
        self.note = label("", "muted", wraps=True)
        self.save_table = button("Save…", offer_of(self.table).save, hint="With every source.")
        self.save_chart = button("Save…", self.chart.save, hint="As PNG, SVG, PDF or CSV.")
        above, below = [self.yardstick, self.save_table], [self.against, self.save_chart]
        self._runs_card = Card("Your runs", self.table, self.note, self.progress, controls=above)
        chart_card = Card("By source", self.chart, self.sentence, controls=below)
        chart_card.body.setStretchFactor(self.chart, 1)
        self.setLayout(layout := column(self._runs_card, chart_card))
        layout.setStretchFactor(chart_card, 1)
        hide_while_presenting(workspace.theme, *above, *below)
        offer_table(self.table, self._with_every_source, when=lambda: self.card)
        self.table.rows_selected.connect(lambda rows: self._choose(rows[0]))
        self.against.chosen.connect(self._show)
        workspace.tokenizers_changed.connect(self._drop_closed)
        WhenVisible(self, self._measure, workspace.tokenizers_changed, self.yardstick.chosen)

    @property
    def has_runs(self) -> bool:
        return bool(self._runs)

    def add(self, run: Run) -> None:
        """Adds a run, under a title that no other has."""
        if self._runs and run.text != self._runs[-1].text:
            self._scores = {}
        sizes = {each.tokenizer.vocab_size for each in self._runs if each.title == run.title}
        title = run.title
        if sizes and run.tokenizer.vocab_size not in sizes:
            title = f"{title} at {run.tokenizer.vocab_size:,}"
        if any(each.title == title for each in self._runs):
            title = f"{title} ({run.entry.name})"
        self._runs.append(run._replace(title=title))
        if self.isVisible():
            self._measure()

    def _drop_closed(self) -> None:
        opened, latest = list(self._workspace.opened), self._runs[-1:]
        self._runs = [each for each in self._runs if each.entry in opened]
        self._shown = [each for each in self._shown if each.entry in opened]
        is_same_text = latest and self._runs and self._runs[-1].text == latest[0].text
        in_use = [*(each.tokenizer for each in self._runs), *self._workspace.tokenizers]
        kept = in_use if is_same_text else []
        self._scores = {each: found for each, found in self._scores.items() if each in kept}

    def _rows(self) -> list[Run]:
        """Gives the runs that held out the same text as the latest, and the yardstick."""
        trained = [each.entry for each in self._runs]
        others = {e.name: e.handle for e in self._workspace.opened if e not in trained}
        self.yardstick.set_options({"None": ""} | others)
        rows = [each for each in self._runs if each.text == self._runs[-1].text]
        if rows and (entry := self._workspace.opened.find(self.yardstick.value)):
            rows.append(Run(entry.name, entry, entry.tokenizer, None, rows[0].text))
        return rows

    def _measure(self) -> None:
        rows = self._rows()
        self._shown = [each for each in rows if each.tokenizer in self._scores]
        self._show()
        missing = next((each for each in rows if each.tokenizer not in self._scores), None)
        if not missing:
            self._slot.forget()
            self.progress.hide()
        elif not self._slot.has_run(
            score, given := (missing.tokenizer, missing.start, missing.text)
        ):
            finish = partial(self._finish, missing)
            self._slot.run(Job(score, given, finish, self._fail, self.progress.show_progress))
            self.progress.show_progress(Progress("Measuring"))

    def _finish(self, run: Run, found: Score) -> None:
        if self._runs and run.text == self._runs[-1].text:
            self._scores[run.tokenizer] = found
        self._measure()

    def _fail(self, error: TokvizError) -> None:
        self.progress.hide()
        self._say(str(error), "error")

    def _cancel(self) -> None:
        self._slot.forget()
        self.progress.hide()
        self._say("Measuring was cancelled. It begins again with the next run or yardstick.")

    def _say(self, text: str, tone: str = "") -> None:
        self.sentence.setText(text)
        restyle(self.sentence, "tone", tone)

    def _show(self) -> None:
        scores = [
            found._replace(study=replace(found.study, name=run.title))
            for run in self._shown
            for found in [self._scores[run.tokenizer]]
        ]
        is_one_text = len({each.study.total.bytes for each in scores}) == 1
        chosen = self.against.value if self.against.count() else ""
        self.card = card = Scorecard(scores, chosen) if is_one_text else None
        self.save_table.setEnabled(bool(card))
        self.save_chart.setEnabled(bool(card))
        self.against.setVisible(bool(card and len(card.sources) > 1))
        self._describe_text()
        if not card:
            self.table.set_count(0)
            self.chart.show_plot(None)
            self._say("The files changed between two runs. Close the older ones." * bool(scores))
            return
        self.against.set_options({name: source for source, name in card.sources.items()})
        self.against.show_value(card.base)
        self._fill_table([card.cells(each) for each in scores])
        self.chart.show_plot(card.plot(), tuple(run.entry.colour for run in self._shown))
        current = self._workspace.opened.current
        places = [at for at, run in enumerate(self._shown) if run.entry is current]
        place = places[0] if places else len(scores) - 1
        self.table.select_rows(range(place, place + 1))
        self._say(card.sentence(place))

    def _describe_text(self) -> None:
        is_held_out = bool(self._runs and self._runs[-1].text.held_out)
        self._runs_card.note.setText("On held-out text" if is_held_out else "On the training text")
        notes = []
        if not is_held_out:
            notes.append("A vocabulary does best on its own text. Hold some out for a fair score.")
        elif self.card and len(self.card.sources) > 1 and not self.card.scores[0].is_parallel:
            notes.append("For a Gini, hold out a parallel text, with equally many lines in each.")
        if hidden := sum(each.text != self._runs[-1].text for each in self._runs):
            notes.append(f"Left out: {counted(hidden, 'run')} that did not hold out this text.")
        self.note.setText(" ".join(notes))
        self.note.setVisible(bool(notes))

    def _fill_table(self, rows: list[dict[str, str]]) -> None:
        def column_of(heading: str) -> Column:
            cells, is_text = [printable(each[heading]) for each in rows], heading in ("Run", "Lost")
            width = 0 if heading == "Run" else 8 * max(map(len, cells)) + 16
            hint = HINTS.get(heading.partition(" ÷")[0], "")
            return Column(printable(heading), cells.__getitem__, width, not is_text, hint)

        self.table.set_count(0)
        self.table.set_columns(list(map(column_of, rows[0])))
        self.table.set_count(len(rows))
        height = min(len(rows), _MOST_ROWS_SHOWN) * self.table.verticalHeader().defaultSectionSize()
        bars = self.table.horizontalHeader(), self.table.horizontalScrollBar()
        self.table.setFixedHeight(height + sum(each.sizeHint().height() for each in bars) + 4)

    def _with_every_source(self) -> TextTable:
        assert self.card
        rows = [self.card.cells(each, every_source=True) for each in self.card.scores]
        numeric = {at for at, heading in enumerate(rows[0]) if heading not in ("Run", "Lost")}
        return TextTable(list(rows[0]), [list(each.values()) for each in rows], numeric)

    def _choose(self, place: int) -> None:
        """Makes a row's tokenizer the current one, which the sentence is then about."""
        self._workspace.opened.use(self._shown[place].entry)

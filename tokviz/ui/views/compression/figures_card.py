"""The table with a row for each tokenizer, and what it comes to in a sentence."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollBar

from tokviz.engine.encoding.corpus_scan import COUNTED_BY
from tokviz.engine.stats import metrics
from tokviz.report.study import Study
from tokviz.report.style.colours import series_colour
from tokviz.report.tables import csv_text
from tokviz.report.verdicts import corpus_verdict, partial_verdict
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.tokens.table_painting import row_height
from tokviz.ui.views.compression.columns import show_columns, show_rows, text_column
from tokviz.ui.views.compression.studies import LiveStudies
from tokviz.ui.views.shared.corpus_choice import CorpusChoice
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.dialogs import show_dialog
from tokviz.ui.widgets.export_actions import offer_files, offer_of
from tokviz.ui.widgets.layout import Card, row, scrolling
from tokviz.ui.widgets.plain import label

_ROWS_ALWAYS_SHOWN = 4
_ROWS_BESIDE = 3.5  # the card's head and the table's, in rows
_LOSS = (
    "Unknown tokens, dropped characters, and whitespace such as line ends that the ids cannot give "
    "back. Losing text saves tokens, so the figures that gain by it stand in brackets."
)


def _marked_name(study: Study) -> str:
    share = f"{study.share:.0%}" if study.share >= 0.01 else "<1%"
    return study.name if study.whole else f"{study.name} (partial, {share})"


class FiguresCard(Card):
    def __init__(self, workspace: Workspace, source: LiveStudies, corpus: CorpusChoice) -> None:
        self.table = Table(workspace.theme, "Figures", [])
        self.sentence = label(role="muted", wraps=True)
        self.all_notes = button("All notes…", self._show_notes, "link")
        self.reading = button("Reading options…", corpus.choose_reading)
        self.export = button("Save…", self.save, hint="Once all is measured. CSV is unrounded.")
        buttons = form(workspace.theme, row(self.all_notes, self.reading, self.export))
        super().__init__("Figures", self.table, controls=[buttons])
        self.head.replaceWidget(self.note, self.sentence)
        self.head.setSpacing(10)
        self.body.addWidget(self.note)
        self.body.setStretchFactor(self.table, 1)
        self._theme, self._source, self._corpus = workspace.theme, source, corpus
        self._room = 0
        offer_files(
            self.table,
            "csv",
            lambda _, take: take(csv_text(metrics.table(self.rows)).encode()),
            when=lambda: source.whole,
        )
        source.changed.connect(self._show)
        workspace.theme.changed.connect(self._show)
        self._show()

    @property
    def rows(self) -> list[metrics.Figures]:
        return [
            each.figures | {"tokenizer": each.name, "counted_by": COUNTED_BY}
            for each in self._source.studies
        ]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for each in self._source.studies for note in each.notes))

    def save(self) -> None:
        offer_of(self.table).save()

    @property
    def scroll_bar(self) -> QScrollBar:
        return self.table.verticalScrollBar()

    def grow_within(self, room: int) -> None:
        """Makes the table as tall as `room` allows, since the best tokenizer may be the last."""
        self._room, height = room, row_height(self._theme.look)
        fitting = max(int(room / height - _ROWS_BESIDE), _ROWS_ALWAYS_SHOWN)
        rows_with_heading = min(max(len(self._source.studies), 1), fitting) + 1.5
        self.table.setMinimumHeight(round(rows_with_heading * height))

    def _show(self) -> None:
        source, count = self._source, len(self._source.studies)
        # The mark is in the cell, so that it is in every copy of the table.
        names = [_marked_name(each) for each in source.studies]
        self.table.hint = source.hint
        if self._theme.presenting:  # turned, as a dozen large columns fit no screen
            losses = metrics.loss_rows([each.total.loss for each in source.studies])
            rows = [[metric.title, *self._cells(key)] for key, metric in metrics.METRICS.items()]
            show_rows(self.table, ["", *names], losses + rows if count else [])
        else:
            show_columns(self.table, self._columns(names), count)
        self.grow_within(self._room)
        if source.whole or not count:
            sentence = corpus_verdict(source.studies)
        else:
            sentence = partial_verdict(source.studies, source.problem)
        self.sentence.setText(sentence)
        self.note.setText(" ".join(self.notes))
        self.note.setVisible(bool(self.notes))
        self.all_notes.setVisible(bool(self.notes))
        self.reading.setVisible(bool(self._corpus.paths))
        self.export.setEnabled(source.whole)

    def _cells(self, key: str) -> list[str]:
        show = metrics.METRICS[key].show
        return [show(s.figures[key], loses=bool(s.total.loss)) for s in self._source.studies]

    def _columns(self, names: list[str]) -> list[Column]:
        numbers, first = self._source.numbers, text_column("Tokenizer", names, numeric=False)
        losses = [each.total.loss.warning for each in self._source.studies]
        return [
            replace(
                first,
                width=first.width + 16,
                swatch=lambda n: series_colour(numbers[n]),
                hollow=lambda n: bool(losses[n]),
            ),
            *([text_column("Text lost", losses, _LOSS, numeric=False)] if any(losses) else []),
            *(
                text_column(m.title, self._cells(key), m.meaning)
                for key, m in metrics.METRICS.items()
            ),
        ]

    def _show_notes(self) -> None:
        text = label("\n\n".join(self.notes), wraps=True)
        text.setAlignment(Qt.AlignmentFlag.AlignTop)
        show_dialog(self, "How the corpus was read", scrolling(text), (620, 380))

"""The table with a row for each tokenizer, and what it comes to in a sentence."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tokviz.engine.compression import metrics
from tokviz.present.colours import series_colour
from tokviz.present.corpus_plots import counted_by, verdict
from tokviz.present.tables import csv_text
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.compression.studies import LiveStudies
from tokviz.ui.views.shared.corpus_choice import CorpusChoice
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.widgets import saving
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.dialogs import show_dialog
from tokviz.ui.widgets.layout import Card, row, scrolling
from tokviz.ui.widgets.plain import label

_LOSS = (
    "Unknown tokens, dropped characters, and whitespace such as line ends that the ids cannot give "
    "back. Losing text saves tokens, so the figures that it flatters stand in brackets."
)


class FiguresCard(Card):
    def __init__(self, workspace: Workspace, source: LiveStudies, corpus: CorpusChoice) -> None:
        self.table = Table(workspace.theme, "Figures", [], "Each open tokenizer gets a row here.")
        self.sentence = label(role="muted", wraps=True)
        self.all_notes = button("All notes…", self._show_notes, "link")
        self.reading = button("Reading options…", corpus.choose_reading)
        self.export = button("Export CSV…", self.save, hint="Unrounded, once all is measured")
        buttons = QWidget()
        buttons.setLayout(row(self.all_notes, self.reading, self.export))
        super().__init__("Figures", self.table, self.sentence, controls=[buttons])
        self.body.setStretchFactor(self.table, 1)
        self._workspace, self._source, self._corpus = workspace, source, corpus
        hide_while_presenting(workspace.theme, buttons)
        source.changed.connect(self._show)
        self._show()

    @property
    def rows(self) -> list[metrics.Figures]:
        return [
            each.figures | {"tokenizer": each.name, "counted_by": each.counted_by}
            for each in self._source.studies
        ]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for each in self._source.studies for note in each.notes))

    def save(self) -> None:
        table = csv_text(metrics.table(self.rows)).encode()
        saving.save_as(self, self._workspace, "figures", "csv", lambda _: table)

    def _show(self) -> None:
        source = self._source
        self.table.set_count(0)
        self.table.set_columns(self._columns())
        self.table.set_count(len(source.studies))
        self.note.setText(" ".join([counted_by(source.studies), *self.notes]))
        if source.whole or not source.studies:
            self.sentence.setText(verdict(source.studies))
        else:
            ending = source.problem or "The figures settle as the rest is read."
            self.sentence.setText(f"Partial: not all is measured. {ending}")
        self.all_notes.setVisible(bool(self.notes))
        self.reading.setVisible(bool(self._corpus.paths))
        self.export.setEnabled(source.whole)

    def _columns(self) -> list[Column]:
        studies, numbers = self._source.studies, self._source.numbers
        # The mark is in the cell, so that it is in every copy of the table.
        names = [s.name if s.whole else f"{s.name} (partial, {s.share:.0%})" for s in studies]
        losses = [each.total.loss.warning for each in studies]

        def figure(key: str, metric: metrics.Metric) -> Column:
            cells = [metric.show(s.figures[key], loses=bool(s.total.loss)) for s in studies]
            return Column(
                metric.title,
                cells.__getitem__,
                _width([metric.title, *cells]),
                True,
                metric.meaning,
            )

        return [
            Column(
                "Tokenizer",
                names.__getitem__,
                16 + _width(["Tokenizer", *names]),
                swatch=lambda n: series_colour(numbers[n]),
            ),
            *[Column("Text lost", losses.__getitem__, _width(["Text lost", *losses]), hint=_LOSS)]
            * any(losses),
            *(figure(key, metric) for key, metric in metrics.METRICS.items()),
        ]

    def _show_notes(self) -> None:
        text = label("\n\n".join(self.notes), wraps=True)
        text.setAlignment(Qt.AlignmentFlag.AlignTop)
        show_dialog(self, "How the corpus was read", scrolling(text), (620, 380))


def _width(cells: list[str]) -> int:
    return min(max(round(7.2 * max(map(len, cells))) + 14, 76), 320)

"""The chart that the user chooses, or the table of tokenizers by language."""

from PySide6.QtWidgets import QScrollBar, QWidget

from tokviz.engine.common.resources import resource
from tokviz.engine.stats.metrics import GINI
from tokviz.report.languages import LanguageTable, shared_languages
from tokviz.report.tables import csv_text
from tokviz.report.verdicts import language_verdict
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Table
from tokviz.ui.views.compression.chart_card import ChartCard
from tokviz.ui.views.compression.columns import show_rows
from tokviz.ui.views.compression.studies import LiveStudies
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.widgets.controls import Choice
from tokviz.ui.widgets.export_actions import offer_files, offer_of
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import label

_CHARTS = {
    "By language": "language",
    "Table by language": "table",
    "By file or kind of text": "file",
    "Along the text": "along",
    "Token lengths": "lengths",
    "Rank against frequency": "ranks",
}
OF_LANGUAGES = ("language", "table")


class SideCard(ChartCard):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "", "The chosen chart")
        self.kind = Choice("", _CHARTS)
        self.kind.setAccessibleName("Chart")
        self.head.insertWidget(0, self.kind)
        ready = {"bundled": ReadyCorpus("model-written", lambda: [resource("parallel")])}
        self.parallel = CorpusChoice("Parallel text: ", ready)
        self.relative_to = Choice("", {"Relative to English": "English"})
        self.relative_to.setAccessibleName("Measure")
        self.table = Table(workspace.theme, "Tokenizers by language", [])
        self.sentence, self._language_row = label(role="muted", wraps=True), QWidget()
        self._language_row.setLayout(row(self.parallel, self.relative_to, None))
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.sentence)
        self.body.addWidget(self._language_row)
        self._options = workspace.options.compression
        bind(self._options, "chart", self.kind)
        bind(self._options, "relative_to", self.relative_to)
        hide_while_presenting(workspace.theme, self.kind)

    def show_studies(self, source: LiveStudies, advice: str) -> None:
        kind, presenting = self._options.value.chart, self._workspace.theme.presenting
        name = next(name for name, each in _CHARTS.items() if each == kind)
        self.title.setText(name if presenting else "")
        self.chart.setAccessibleName(name)
        self.chart.setVisible(kind != "table")
        self.table.setVisible(kind == "table")
        self._language_row.setVisible(kind in OF_LANGUAGES and not presenting)
        base = self._base(source) if kind in OF_LANGUAGES else None
        table = LanguageTable(source.studies, base) if kind in OF_LANGUAGES else None
        self.show_chart("language" if table else kind, source, base)
        if table and kind == "table":
            self._show_table(table, source)
        if source.studies and not source.whole:
            sentence = source.problem or "Partial: more is being measured."
        else:
            sentence = language_verdict(source.studies) if table else advice
        self.sentence.setText(sentence)
        self.sentence.setVisible(bool(sentence))

    def _base(self, source: LiveStudies) -> str | None:
        languages, chosen = shared_languages(source.studies), self._options.value.relative_to
        if languages:
            offered = {f"Relative to {each}": each for each in sorted(languages)}
            self.relative_to.set_options({"Bytes per token": ""} | offered)
        return chosen if chosen in languages else None

    def _show_table(self, table: LanguageTable, source: LiveStudies) -> None:
        headings, hint = (
            [table.short_title, *table.headings[1:]],
            f"{table.title}. Gini: {GINI.meaning}",
        )
        self.table.hint = source.hint
        show_rows(self.table, headings, table.cells() if source.studies else [], hint)
        offer_files(
            self.table,
            "csv",
            lambda _, take: take(csv_text(table.numbers()).encode()),
            when=lambda: source.whole,
        )

    @property
    def scroll_bar(self) -> QScrollBar:
        return self.table.verticalScrollBar() if self.table.isVisible() else self.chart.rows

    def _save(self) -> None:
        offer_of(self.table if self._options.value.chart == "table" else self.chart).save()

"""Compression: how well the open tokenizers do on a corpus, from several sides."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tokviz.engine.compression import metrics
from tokviz.engine.errors import TokvizError
from tokviz.engine.resources import resource
from tokviz.engine.text.corpus import NamedText
from tokviz.engine.text.examples import examples
from tokviz.present import plots
from tokviz.present.colours import series_colour
from tokviz.present.study import study_along, study_corpus, study_languages
from tokviz.present.tables import csv_text
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.compression.size_card import SizeCard
from tokviz.ui.views.compression.studies import LiveStudy
from tokviz.ui.views.shared import saving
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.chart import Chart
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.dialogs import show_dialog
from tokviz.ui.widgets.layout import Card, row, scrolling, splitter
from tokviz.ui.widgets.plain import label

_CHARTS = {
    "By language": "language",
    "By file or kind of text": "file",
    "Along the text": "along",
    "Token lengths": "lengths",
    "Rank against frequency": "ranks",
}
_SAMPLES = "bundled samples"


class CompressionView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.main, self.extra = LiveStudy(workspace), LiveStudy(workspace)
        ready = {
            "text": ReadyCorpus("the current text", lambda: [workspace.text]),
            "samples": ReadyCorpus(
                _SAMPLES, lambda: [NamedText(*each) for each in examples().items()]
            ),
        }
        self.corpus = CorpusChoice("Corpus: ", ready)
        self.parallel = CorpusChoice(
            "Parallel text: ",
            {"bundled": ReadyCorpus("model-written", lambda: [resource("parallel")])},
        )
        self.by_size = SizeCard(workspace, self.corpus, self.main.progress)
        self.kind, self.chart = Choice("", _CHARTS), Chart(workspace, "The chosen chart")
        self.relative_to = Choice("", {"Relative to English": "English"})
        self._language_row = QWidget()
        self._language_row.setLayout(row(self.parallel, self.relative_to, None))
        body = (self.extra.progress, self.chart, self._language_row)
        self._card = Card(
            "", *body, controls=[button("Save…", self.chart.save, hint="As PNG, SVG, PDF or CSV")]
        )
        self._card.head.insertWidget(0, self.kind)
        self._card.body.setStretchFactor(self.chart, 1)
        self.table = Table(
            self.theme, "Figures", self._columns(), "Each open tokenizer gets a row here."
        )
        self.all_notes = button("All notes…", self._show_notes, "link")
        self.reading = button("Reading options…", self.corpus.choose_reading)
        controls = (self.all_notes, self.reading, button("Export CSV…", self._export))
        self._figures = Card("Figures", self.table, controls=controls)
        charts = splitter({self.by_size: 50, self._card: 50}, across=True)
        self.fill_with(splitter({charts: 71, self._figures: 29}))
        self.setFocusProxy(self.by_size.chart)
        self.kind.setAccessibleName("Chart")
        self.relative_to.setAccessibleName("Measure")
        self._options = options = workspace.options.compression
        bind(options, "corpus", self.corpus)
        bind(options, "chart", self.kind)
        bind(options, "relative_to", self.relative_to)
        self.main.changed.connect(self._show)
        self.extra.changed.connect(self._show)
        options.changed.connect(self._show)
        self.chart.pointed.connect(self._go_to_passage)
        # Sending the tokenizers takes a while, so each study is asked for in a turn of its own.
        measure_soon = workspace.jobs.later(20, self._measure)
        self._extra_soon = workspace.jobs.later(20, self._measure_extra)
        for choice, study in ((self.corpus, self.main), (self.parallel, self.extra)):
            choice.changed.connect(study.forget)
            choice.changed.connect(measure_soon.start)
        WhenVisible(
            self,
            measure_soon.start,
            workspace.tokenizers_changed,
            workspace.document_changed,
            options.changed,
        )

    @property
    def rows(self) -> list[metrics.Figures]:
        return self.main.study.rows if self.main.study else []

    @property
    def notes(self) -> list[str]:
        return self.main.study.notes if self.main.study else []

    def _show_notes(self) -> None:
        text = label("\n\n".join(self.notes), wraps=True)
        text.setAlignment(Qt.AlignmentFlag.AlignTop)
        show_dialog(self, "How the corpus was read", scrolling(text), (620, 380))

    def _columns(self) -> list[Column]:
        def figure(key: str, metric: metrics.Metric) -> Column:
            return Column(
                metric.title, lambda n: metric.show(self.rows[n][key]), 88, True, metric.meaning
            )

        def loss(number: int) -> str:
            return f"⚠ {warning}" if (warning := self.rows[number]["warning"]) else ""

        return [
            Column(
                "Tokenizer",
                lambda n: str(self.rows[n]["tokenizer"]),
                150,
                swatch=lambda n: series_colour(self.main.numbers[n]),
            ),
            *(figure(key, metric) for key, metric in metrics.METRICS.items()),
            Column(
                "Text lost", loss, 0, hint="Losing text saves tokens, and flatters every figure."
            ),
        ]

    def _measure(self) -> None:
        self.main.request(study_corpus, self.corpus.corpus())
        self._extra_soon.start()

    def _measure_extra(self) -> None:
        if self._options.value.chart == "language":
            self.extra.request(study_languages, self.parallel.corpus())
        elif self._options.value.chart == "along":
            self.extra.request(study_along, self.corpus.corpus())
        self._show()

    def _show(self) -> None:
        main, kind = self.main, self._options.value.chart
        self.by_size.chart.show_plot(
            main.study.plots["size"] if main.study else None, main.numbers, main.hint
        )
        self.table.set_count(len(self.rows))
        self._figures.note.setText(" ".join(self.notes))
        self.all_notes.setVisible(bool(self.notes))
        self.reading.setVisible(bool(self.corpus.paths))
        source = self.extra if kind in ("language", "along") else main
        found = source.study.plots if source.study else {}
        shown: str = kind
        self._language_row.setVisible(kind == "language")
        if kind == "language" and "" in found:
            chosen = self._options.value.relative_to
            self.relative_to.set_options(
                {f"Relative to {n}" if n else "Bytes per token": n for n in found}
            )
            shown = chosen if chosen in found else ""
        self.chart.show_plot(found.get(shown), source.numbers, source.hint)
        notes = self.extra.study.notes if source is self.extra and self.extra.study else []
        self._card.note.setText(" ".join([*notes, self._advice()]).strip())

    def _advice(self) -> str:
        if (
            self._options.value.chart == "file"
            and not self.corpus.paths
            and self.corpus.value != "samples"
        ):
            return f"Try the {_SAMPLES}."
        return "Click to see a passage." if self._options.value.chart == "along" else ""

    def _go_to_passage(self, position: float) -> None:
        workspace, plot = self.workspace, self.chart.plot
        if self._options.value.chart != "along" or plot is None:
            return
        starts = plot.series[0].x
        start = int(starts[abs(starts - position).argmin()])
        length = int(starts[1]) if len(starts) > 1 else plots.MOST_ALONG
        try:
            text = plots.first_text(self.corpus.corpus()).text
        except TokvizError as error:
            workspace.report(error)
            return
        if not workspace.text.startswith(text):
            workspace.set_text(text)
        workspace.show_view("inspect")
        workspace.select_characters(start, start + length, self)

    def _export(self) -> None:
        saving.save_as(
            self,
            self.workspace,
            "figures",
            "csv",
            lambda _: csv_text(metrics.table(self.rows)).encode(),
        )

"""Compression: how well the open tokenizers do on a corpus, from several sides."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import NamedText
from tokviz.engine.corpus.examples import examples
from tokviz.engine.stats.metrics import Figures
from tokviz.report.charts.charts import prepare
from tokviz.report.study import MOST_ALONG, first_text, study_along, study_corpus, study_lines
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.compression.chart_card import ChartCard
from tokviz.ui.views.compression.figures_card import FiguresCard
from tokviz.ui.views.compression.side_card import OF_LANGUAGES, SideCard
from tokviz.ui.views.compression.size_card import SizeCard
from tokviz.ui.views.compression.studies import LiveStudies
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.widgets.layout import scrolling, splitter

_SAMPLES = "bundled samples"
_CARD_WIDTH, _CARD_HEIGHT = 420, 350  # the least that a chart reads well in, at the normal zoom
_ROOM_FOR_FIGURES = 180  # with two rows, which a low window takes from the charts
_ROOM_FOR_CHARTS = 440  # with their controls, which the table leaves them


class CompressionView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._options = options = workspace.options.compression
        self.main = LiveStudies(workspace, study_corpus)
        self.languages = LiveStudies(workspace, study_lines)
        self.along = LiveStudies(workspace, study_along)
        ready = {
            "text": ReadyCorpus("the current text", lambda: [workspace.text]),
            "samples": ReadyCorpus(
                _SAMPLES, lambda: [NamedText(*each) for each in examples().items()]
            ),
        }
        self.corpus = CorpusChoice("Corpus: ", ready)
        self.by_size, self.side = SizeCard(workspace, self.corpus), SideCard(workspace)
        self.figures = FiguresCard(workspace, self.main, self.corpus)
        self.kind, self.chart, self.table = self.side.kind, self.side.chart, self.figures.table
        self.by_size.body.insertWidget(1, self.main.status)
        self.side.body.insertWidget(1, self.languages.status)
        self.side.body.insertWidget(1, self.along.status)
        self._charts = splitter({self.by_size: 50, self.side: 50}, across=True)
        self.fill_with(scrolling(splitter({self._charts: 75, self.figures: 25})))
        self.setFocusProxy(self.by_size.chart)
        self._cards: Sequence[ChartCard | FiguresCard] = (self.by_size, self.side, self.figures)
        self._presented = 0
        bind(options, "corpus", self.corpus)
        self.chart.pointed.connect(self._go_to_segment)
        self.theme.changed.connect(self._show)
        self.theme.changed.connect(self._arrange)
        measure_soon = workspace.jobs.later(20, self._measure)
        self._side_soon, self._side_is_due = workspace.jobs.later(20, self._measure_side), False
        self.main.changed.connect(self._let_side_start)
        for choice, studies in (
            (self.corpus, self.main),
            (self.corpus, self.along),
            (self.side.parallel, self.languages),
        ):
            studies.changed.connect(self._show)
            choice.changed.connect(studies.forget)
            choice.changed.connect(measure_soon.start)
        WhenVisible(
            self,
            measure_soon.start,
            workspace.tokenizers_changed,
            workspace.document_changed,
            options.changed,
        )
        workspace.jobs.slot_for_short_jobs().run(Job(prepare, (), lambda _: None, workspace.report))
        self._show()

    @property
    def rows(self) -> list[Figures]:
        return self.figures.rows

    @property
    def notes(self) -> list[str]:
        return self.figures.notes

    def step(self, by: int) -> bool:
        """Pages through the cards, which each have the whole screen in turn while presenting."""
        if not self.theme.presenting:
            return False
        bar = self._cards[self._presented].scroll_bar
        if bar.value() != (bar.maximum() if by > 0 else 0):
            bar.setValue(bar.value() + by * bar.pageStep())
            return True
        if not 0 <= self._presented + by < len(self._cards):
            return False
        self._presented += by
        self._arrange()
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Places the cards side by side, or one under another where there is too little room."""
        presenting, zoom = self.theme.presenting, self.theme.look.zoom
        self._presented = self._presented if presenting else 0
        for place, card in enumerate(self._cards):
            card.setHidden(presenting and place != self._presented)
        self._charts.setHidden(self.by_size.isHidden() and self.side.isHidden())
        across = self.width() >= 2 * _CARD_WIDTH * zoom
        self._charts.setOrientation(
            Qt.Orientation.Horizontal if across else Qt.Orientation.Vertical
        )
        height = (
            0 if presenting else min(round(_CARD_HEIGHT * zoom), self.height() - _ROOM_FOR_FIGURES)
        )
        for card in (self.by_size, self.side):
            card.setMinimumHeight(max(height, 0))
        self.figures.grow_within(
            0 if presenting else self.height() - round(_ROOM_FOR_CHARTS * zoom)
        )

    def _measure(self) -> None:
        self._side_is_due = True
        self.main.request(self.corpus.corpus())

    def _let_side_start(self) -> None:
        """Starts the side chart's job after the first curve, from which it would take a core."""
        if self._side_is_due and (self.main.studies or self.main.problem):
            self._side_is_due = False
            self._side_soon.start()

    def _measure_side(self) -> None:
        if self._options.value.chart in OF_LANGUAGES:
            self.languages.request(self.side.parallel.corpus())
        elif self._options.value.chart == "along":
            self.along.request(self.corpus.corpus())

    def _show(self) -> None:
        kind = self._options.value.chart
        source = {"language": self.languages, "table": self.languages, "along": self.along}.get(
            kind, self.main
        )
        self.by_size.show_chart("size", self.main)
        self.side.show_studies(source, self._advice())
        notes = source.studies[0].notes if source.studies and source is not self.main else []
        self.side.note.setText(" ".join(notes))

    def _advice(self) -> str:
        kind = self._options.value.chart
        if kind == "file" and not self.corpus.paths and self.corpus.value != "samples":
            return f"Choose a folder or the {_SAMPLES} as the corpus, to compare kinds of text."
        return "Click to see a passage." if kind == "along" else ""

    def _go_to_segment(self, position: float) -> None:
        workspace, plot = self.workspace, self.chart.plot
        if self._options.value.chart != "along" or plot is None:
            return
        starts = plot.series[0].x
        start = int(starts[abs(starts - position).argmin()])
        length = int(starts[1]) if len(starts) > 1 else MOST_ALONG
        try:
            text = first_text(self.corpus.corpus()).text
        except TokvizError as error:
            workspace.report(error)
            return
        if not workspace.text.startswith(text):
            workspace.set_text(text)
        workspace.show_view("inspect")
        workspace.select_characters(start, start + length, self)

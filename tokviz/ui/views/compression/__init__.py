"""Compression: how many bytes a token stands for, at every size of each open vocabulary."""

from tokviz.charts.by_size import draw_by_size
from tokviz.charts.style import Style, file_content
from tokviz.engine.analysis.compression import Curve, size_curves
from tokviz.engine.corpus import Corpus
from tokviz.engine.errors import TokvizError
from tokviz.engine.examples import examples
from tokviz.engine.progress import Progress
from tokviz.ui.jobs import Job
from tokviz.ui.views.base import View, WhenVisible
from tokviz.ui.widgets import saving
from tokviz.ui.widgets.chart import Chart
from tokviz.ui.widgets.corpus_choice import CorpusChoice
from tokviz.ui.widgets.plain import Card, button, splitter
from tokviz.ui.widgets.progress import ProgressLine
from tokviz.ui.widgets.table import Column, Table
from tokviz.ui.workspace import Workspace


class CompressionView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.curves: list[Curve] = []
        self.corpus = CorpusChoice(
            "Corpus: ",
            {
                "the current text": lambda: [workspace.text],
                "the bundled samples": lambda: list(examples().values()),
            },
        )
        self.chart, self.progress = (
            Chart("Bytes per token by vocabulary size"),
            ProgressLine(self._cancel),
        )
        save = button(
            "Save…",
            lambda: saving.save_as(self, workspace, "compression", "png svg pdf", self._rendered),
        )
        columns = [
            Column("Tokenizer", lambda row: self.curves[row].name, 0),
            Column("Vocabulary", lambda row: f"{self.curves[row].sizes[-1]:,}", 130, True),
            Column("Tokens", lambda row: f"{self.curves[row].tokens[-1]:,}", 130, True),
            Column(
                "Bytes per token",
                lambda row: f"{self.curves[row].bytes_per_token[-1]:.2f}",
                130,
                True,
            ),
        ]
        self.table = Table(self.theme, "Figures", columns)
        self._card = Card(
            "By vocabulary size", self.chart, controls=[self.progress, self.corpus, save]
        )
        self._card.body.setStretchFactor(self.chart, 1)
        self.fill_with(splitter({self._card: 74, Card("Figures", self.table): 26}))
        self._worker, self._measured = workspace.jobs.worker(), tuple[object, ...]()
        signals = (workspace.tokenizers_changed, workspace.document_changed, self.corpus.changed)
        WhenVisible(self, self._measure, *signals)
        WhenVisible(self, self._draw, self.theme.changed)

    def _measure(self) -> None:
        request = (list(self.workspace.tokenizers), Corpus(self.corpus.sources()))
        if request != self._measured:
            self._measured = request
            self.progress.show_progress(Progress("Measuring"))
            self._worker.run(
                Job(size_curves, request, self._show, self._fail, self.progress.show_progress)
            )

    def _cancel(self) -> None:
        self._worker.cancel()
        self._measured = ()
        self._show(([], []))

    def _fail(self, error: TokvizError) -> None:
        self._cancel()
        self.workspace.report(error)

    def _show(self, result: tuple[list[Curve], list[str]]) -> None:
        self.curves = result[0]
        self.progress.hide()
        self._card.note.setText(" ".join(result[1]))
        self.table.set_count(len(self.curves))
        self._draw()

    def _draw(self) -> None:
        draw_by_size(self.chart.figure, self.curves, Style(self.theme.look.dark))
        self.chart.draw()  # type: ignore[no-untyped-call]

    def _rendered(self, kind: str) -> bytes:
        return file_content(self.chart.figure, kind)

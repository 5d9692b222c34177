"""The scores of under-trained tokens: where the weights are, and the chart.

The card shows while the filter for them is on.
"""

from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.models.base import Model
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.embeddings import weights_beside
from tokviz.engine.vocabulary.undertrained import Undertrained, score_tokens
from tokviz.report.charts.plots import score_plot
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.chart import Chart
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import label, restyle

_NO_WEIGHTS = (
    "A model's weights show which tokens it has hardly seen. Choose the folder with its "
    "safetensors files; tokviz downloads none."
)
_CHART_HEIGHT = 200


class ScoresCard(Card):
    changed = Signal()
    chosen = Signal(object)  # the id under a click

    def __init__(self, workspace: Workspace) -> None:
        self.sentence, self.chart = label(role="muted", wraps=True), Chart(workspace, "Scores")
        self.choose = button("Weights…", self._choose, hint="Choose the model's folder.")
        self.save = button("Save…", self.chart.save, hint="The chart, as PNG, SVG, PDF or CSV")
        controls = form(workspace.theme, row(self.save, self.choose))
        super().__init__("Under-trained", self.sentence, self.chart, controls=[controls])
        self._workspace, self._slot = workspace, workspace.jobs.slot_for_long_jobs()
        self._results: WeakKeyDictionary[Tokenizer, Undertrained | str] = WeakKeyDictionary()
        # Those that the user chose. They hold for edited copies too, until the ids change.
        self._folders: WeakKeyDictionary[Model, Path] = WeakKeyDictionary()
        self.found: Undertrained | None = None
        self.chart.pointed.connect(self._point)
        workspace.options.vocabulary.changed.connect(self._follow_filter)
        workspace.theme.changed.connect(self._fit_chart)
        self._fit_chart()
        self.hide()

    def _fit_chart(self) -> None:
        self.chart.setMinimumSize(200, round(_CHART_HEIGHT * self._workspace.theme.look.zoom))

    def _follow_filter(self) -> None:
        self.setHidden(not self._workspace.options.vocabulary.value.only_undertrained)

    def refresh(self) -> None:
        self._follow_filter()
        tokenizer = self._workspace.tokenizer
        result = self._results.get(tokenizer)
        weights = self._folders.get(tokenizer.model) or weights_beside(tokenizer)
        if result is None and weights:
            self._score(tokenizer, weights)
        found = result if isinstance(result, Undertrained) else None
        if found is not self.found:
            self.found = found
            self.chart.show_plot(score_plot(tokenizer, found) if found else None)
        self.chart.setVisible(bool(found))
        self.save.setVisible(bool(found))
        waiting = "Reading the embedding table…" if weights else _NO_WEIGHTS
        self.sentence.setText(_meaning(found) if found else str(result or waiting))
        restyle(self.sentence, "tone", "error" if isinstance(result, str) else "")

    def _score(self, tokenizer: Tokenizer, weights: Path) -> None:
        def keep(result: Undertrained | TokvizError) -> None:
            self._results[tokenizer] = result if isinstance(result, Undertrained) else str(result)
            self.changed.emit()

        if not self._slot.has_run(score_tokens, (tokenizer, weights)):
            self._slot.run(Job(score_tokens, (tokenizer, weights), keep, keep))

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose the folder of the weights"):
            self._folders[self._workspace.tokenizer.model] = Path(folder)
            self._results.pop(self._workspace.tokenizer, None)
            self._slot.forget()
            self.changed.emit()

    def _point(self, place: float) -> None:
        if self.found and 1 <= round(place) <= len(self.found.ranked):
            self.chosen.emit(int(self.found.ranked[round(place) - 1]))


def _meaning(found: Undertrained) -> str:
    return (
        f"The lowest 2% of ordinary tokens are {counted(len(found.ids), 'candidate')}; only "
        f"running the model can prove one. {found.method}"
    )

"""The sources of a corpus, and how they share the merges. It shows only if there are several."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QAbstractItemView, QDoubleSpinBox, QFileDialog, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.named_sources import MOST_SOURCES, ListedSource, listed_sources
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.training.common.mixture import LEAST_WEIGHT, MOST_WEIGHT
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.widgets.controls import Segment, Segments, button
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label
from tokviz.workspace.options import Sharing

_SHARING: dict[Sharing, Segment] = {
    "size": Segment("By size", "All text counts alike, so a large source gets most of the merges."),
    "weight": Segment("By weight", "Select sources, and say how many times their text counts."),
    "cost": Segment(
        "Equal cost", "Each merge goes to the source that needs most tokens for the parallel text."
    ),
}
_ROWS_SHOWN = 5
_UNITS = ((10**9, "GB"), (10**6, "MB"), (10**3, "kB"))


class SourcesBox(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace, corpus: CorpusChoice) -> None:
        super().__init__()
        self._options, self._corpus = workspace.options.train, corpus
        self._slot = workspace.jobs.slot_for_short_jobs()
        self.sources: list[ListedSource] = []  # from the largest; none unless there are several
        self._name = Column("Source", lambda at: printable(self.sources[at].name), 0)
        self._size = Column("Size", lambda at: _size(self.sources[at].size), 64, numeric=True)
        self._weight = Column("Weight", lambda at: f"{self._weight_of(at):g}", 60, numeric=True)
        self.table = Table(workspace.theme, "Sources", [])
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ContiguousSelection)
        self.count = label("", "muted")
        self.add = button("Add…", self._add, "link", "Add files, each as a source.")
        self.remove = button("Remove", self._remove, "link", "Leave the selected sources out.")
        self.sharing, self._meaning = Segments(_SHARING), label("", "muted", wraps=True)
        self.weight = QDoubleSpinBox(minimum=LEAST_WEIGHT, maximum=MOST_WEIGHT, prefix="Weight: ")
        self.weight.setAccessibleName("Weight of the selected sources")
        self.parallel = CorpusChoice("Parallel text: ", {"nothing": ReadyCorpus("Choose…", list)})
        top, sharing = row(self.count, None, self.add, self.remove), row(self.sharing, None)
        below = (sharing, self._meaning, self.weight, self.parallel)
        self.setLayout(column(top, self.table, *below, spacing=4))
        bind(self._options, "sharing", self.sharing)
        corpus.changed.connect(self._list_sources)
        self._options.changed.connect(self._refresh)
        self.table.rows_selected.connect(self._follow_selection)
        self.weight.valueChanged.connect(self._weigh)
        self._refresh()

    def applied_to(self, training: TrainingOptions) -> TrainingOptions:
        """Gives the options with the weights or the parallel text, as far as those are chosen."""
        sharing = self._options.value.sharing if self.sources else "size"
        weights = {each.name: self._weight_of(at) for at, each in enumerate(self.sources)}
        mix = {name: n for name, n in weights.items() if n != 1 and sharing == "weight"}
        parallel = self.parallel.corpus_like(self._corpus) if sharing == "cost" else None
        return replace(training, mix=mix, parallel=parallel)

    def finish_listing(self) -> None:
        """Lists the sources at once if that is still under way, as training needs their names."""
        if self._slot.busy and self._options.value.sharing != "size":
            self._slot.forget()
            with suppress(TokvizError):
                self._show_sources(listed_sources(self._corpus.corpus()))

    def _weight_of(self, place: int) -> float:
        stored = self._options.value.training.mix.get(self.sources[place].name)
        return stored if isinstance(stored, int | float) else 1

    def _list_sources(self) -> None:
        self._slot.forget()
        self._show_sources([])
        if self._corpus.paths:  # what is wrong with them is told when training begins
            arguments = (self._corpus.corpus(),)
            self._slot.run(Job(listed_sources, arguments, self._show_sources, lambda error: None))

    def _show_sources(self, sources: list[ListedSource]) -> None:
        are_few = 1 < len(sources) <= MOST_SOURCES
        self.sources = sorted(sources, key=lambda each: -each.size) if are_few else []
        self.table.set_count(len(self.sources))
        rows = (
            min(len(self.sources), _ROWS_SHOWN) * self.table.verticalHeader().defaultSectionSize()
        )
        self.table.setFixedHeight(rows + self.table.horizontalHeader().sizeHint().height() + 4)
        self.count.setText(f"{len(self.sources)} sources")
        self._refresh()
        self.changed.emit()

    def _refresh(self) -> None:
        sharing = self._options.value.sharing
        columns = [self._name, self._size, *([self._weight] if sharing == "weight" else [])]
        if columns != self.table.columns:
            self.table.set_columns(columns)
        self.table.viewport().update()
        self._meaning.setText(_SHARING[sharing].hint)
        self.weight.setVisible(sharing == "weight")
        self.parallel.setVisible(sharing == "cost")
        self._follow_selection(self.table.selected_rows)

    def _follow_selection(self, rows: range) -> None:
        self.weight.setEnabled(bool(rows))
        self.remove.setEnabled(0 < len(rows) < len(self.sources))
        if (weight := self._weight_of(rows[0]) if rows else 1) != self.weight.value():
            with QSignalBlocker(self.weight):
                self.weight.setValue(weight)

    def _weigh(self, weight: float) -> None:
        names = [self.sources[at].name for at in self.table.selected_rows]
        mix = {**self._options.value.training.mix, **dict.fromkeys(names, weight)}
        self._options.change_at("training.mix", {name: n for name, n in mix.items() if n != 1})

    def _paths(self, but: range = range(0)) -> list[Path]:
        return sorted(
            p for at, each in enumerate(self.sources) if at not in but for p in each.paths
        )

    def _add(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Choose more text or data files")[0]:
            self._corpus.change_paths(list(dict.fromkeys([*self._paths(), *map(Path, names)])))

    def _remove(self) -> None:
        self._corpus.change_paths(self._paths(but=self.table.selected_rows))


def _size(size: int) -> str:
    unit, name = next((each for each in _UNITS if size >= each[0]), (1, "B"))
    return f"{size / unit:.0f} {name}"

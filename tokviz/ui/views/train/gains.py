"""What the new tokens of the current tokenizer buy, and what they change."""

from collections.abc import Callable
from operator import attrgetter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.corpus.examples import examples
from tokviz.engine.tokenizer.labels import Phrase, labels_of, printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.gains import QUICK_LENGTH, Gains, TokenGain, extends, measure_gains
from tokviz.report.gains import gains_csv
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.views.shared.view import WhenVisible, hide_while_presenting
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle
from tokviz.ui.widgets.progress import ProgressLine

_HINTS = {
    "Uses": "How often the token occurs in the corpus.",
    "Gain": "The tokens that it saves in the corpus. Negative if it costs more than it saves.",
    "Damages": "Words of either corpus that take more tokens than before, because of this one.",
    "Changes elsewhere": "Words of the other corpus whose ids are no longer the base's.",
}
_SORT_KEYS: list[Callable[[TokenGain], int | str]] = [
    *map(attrgetter, ("id", "token", "uses", "gain")),
    lambda each: len(each.damaged),
    lambda each: len(each.changed),
]


def bases_of_current(workspace: Workspace) -> dict[str, Tokenizer]:
    """Returns what the current tokenizer has grown from, by name, with the nearest first."""
    current = workspace.opened.current
    known = {each.name: each.tokenizer for each in workspace.opened}
    known[f"{current.name} before its edits"] = current.history[0]
    if current.base and current.base not in known.values():
        known[f"{current.base.meta.name}, its base"] = current.base
    bases = [entry for entry in known.items() if extends(current.tokenizer, entry[1])]
    return dict(sorted(bases, key=lambda entry: -entry[1].vocab_size))


class GainsPanel(QWidget):
    def __init__(self, workspace: Workspace, corpus: CorpusChoice) -> None:
        super().__init__()
        self._workspace, self._corpus = workspace, corpus
        self._slot = workspace.jobs.slot_for_long_jobs()
        self._tokenizer = workspace.tokenizer
        self.gains: Gains | None = None
        self._rows: list[TokenGain] = []
        self.base: Choice[Tokenizer] = Choice("Against: ", {})
        self.other = CorpusChoice(
            "Other text: ",
            {
                "samples": ReadyCorpus("Bundled samples", lambda: list(examples().values())),
                "text": ReadyCorpus("The current text", lambda: [workspace.text]),
                "nothing": ReadyCorpus("Nothing", list),
            },
        )
        bind(workspace.options.train, "other", self.other)
        self.summary, self.progress = label(wraps=True), ProgressLine(self._cancel)
        self.table = Table(workspace.theme, "New tokens", self._columns(), "")
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(3, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self._list_rows)
        self.copy = button("Copy as CSV", self._copy)
        choices = QWidget()
        choices.setLayout(row(self.base, self.other, None))
        hide_while_presenting(workspace.theme, choices, self.copy)
        self._card = Card(
            "New tokens", choices, self.progress, self.summary, self.table, controls=[self.copy]
        )
        self.setLayout(column(self._card))
        changes = (workspace.tokenizers_changed, workspace.document_changed)
        WhenVisible(
            self, self._measure, *changes, corpus.changed, self.other.changed, self.base.chosen
        )

    def _columns(self) -> list[Column]:
        def words(name: str) -> Callable[[int], str]:
            return lambda row: printable(", ".join(getattr(self._rows[row], name)))

        return [
            Column("Id", lambda row: str(self._rows[row].id), 62, numeric=True),
            Column("Token", self._token, 150),
            Column("Uses", lambda row: f"{self._rows[row].uses:,}", 68, True, _HINTS["Uses"]),
            Column("Gain", lambda row: f"{self._rows[row].gain:,}", 72, True, _HINTS["Gain"]),
            Column("Damages", words("damaged"), 0, hint=_HINTS["Damages"]),
            Column("Changes elsewhere", words("changed"), 0, hint=_HINTS["Changes elsewhere"]),
        ]

    def _token(self, row: int) -> Phrase:
        return [labels_of(self._tokenizer)[self._rows[row].id]]

    def _measure(self) -> None:
        bases = bases_of_current(self._workspace)
        self.base.set_options(bases)
        if not bases:
            return
        tokenizer, corpora = self._workspace.tokenizer, (self._corpus.corpus(), self.other.corpus())
        arguments = (tokenizer, self.base.value, *corpora, QUICK_LENGTH)
        if not self._slot.has_run(measure_gains, arguments):
            self._show(None, "")
            self._tokenizer = tokenizer
            self._card.note.setText(f"of {tokenizer.meta.name}, on the corpus chosen for training")
            self._slot.run(
                Job(measure_gains, arguments, self._finish, self._fail, self.progress.show_progress)
            )
            self.progress.show_progress(Progress("Measuring"))

    def _finish(self, gains: Gains) -> None:
        self._show(gains, " ".join([gains.summary, *gains.notes]))

    def _fail(self, error: TokvizError) -> None:
        self._show(None, str(error), "error")

    def _cancel(self) -> None:
        self._slot.cancel()
        self._show(None, "Measuring was cancelled. Choose another corpus to measure again.")

    def _show(self, gains: Gains | None, words: str, tone: str = "") -> None:
        self.gains = gains
        self.progress.hide()
        self.summary.setText(words)
        restyle(self.summary, "tone", tone)
        self.copy.setEnabled(gains is not None)
        self._list_rows()

    def _list_rows(self) -> None:
        header = self.table.horizontalHeader()
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        tokens = self.gains.tokens if self.gains else []
        self._rows = sorted(
            tokens, key=_SORT_KEYS[header.sortIndicatorSection()], reverse=descending
        )
        self.table.set_count(len(self._rows))

    def _copy(self) -> None:
        assert self.gains
        clipboard.copy(gains_csv(self.gains))

"""The table of all entries, with its search and filters."""

from collections.abc import Callable
from math import isnan, nan
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.tokenizer.labels import labels_of, printable
from tokviz.engine.vocabulary.lineage import Lineage
from tokviz.engine.vocabulary.search import KINDS, SCRIPTS, Mode, VocabularyIndex
from tokviz.engine.vocabulary.undertrained import Undertrained
from tokviz.report.token_facts import merges_remark
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.binding import ZERO_IS_NONE, bind
from tokviz.ui.views.shared.forms import form
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.widgets.controls import Choice, Segment, Segments, check_box, number_field
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle

_MODES: dict[Mode, Segment] = {
    "text": Segment("Text", "Tokens that contain this text"),
    "regex": Segment("Regex", "Tokens in which this regular expression matches"),
    "id": Segment("Id", "These ids, or ranges of ids"),
    "bytes": Segment("Bytes", "Tokens that contain these bytes, in hex"),
}
_SCORE_COLUMN = 2  # in place of the spelling, as a small window has no room for both
_EXAMPLES = {
    "text": "Search, as in: ization",
    "regex": r"As in: ^ \d+$",
    "id": "As in: 13, 256-300",
    "bytes": "As in: F0 9F",
}


class EntriesCard(Card):
    chosen = Signal(object)  # an id

    def __init__(self, workspace: Workspace, *controls: QWidget) -> None:
        self.search = QLineEdit(clearButtonEnabled=True)
        self.search.setAccessibleName("Search the vocabulary")
        self.mode = Segments(_MODES)
        self.kind = Choice[str | None]("", {"Any kind": None, **{k.capitalize(): k for k in KINDS}})
        self.script = Choice[str | None]("", {"Any script": None, **{s: s for s in SCRIPTS}})
        self.kind.setAccessibleName("Kind")
        self.script.setAccessibleName("Script")
        self.shortest = number_field("Fewest bytes", 0, 99_999, empty="any")
        self.longest = number_field("Most bytes", 0, 99_999, empty="any")
        self.partial = check_box("Partial UTF-8", "Tokens that hold part of a character.")
        self.unreachable = check_box(
            "Unreachable",
            "Tokens that the model does not produce, even from their own text.",
        )
        self.used = check_box("In this text", "Tokens that the current text uses.")
        self.undertrained = check_box(
            "Under-trained", "Candidates: the lowest 2% of ordinary tokens by the model's weights."
        )
        self.table = Table(workspace.theme, "Vocabulary", [])
        self.table.setSelectionMode(Table.SelectionMode.ContiguousSelection)
        lengths = (label("Bytes", "muted"), self.shortest, label("to", "muted"), self.longest)
        filters = row(self.kind, self.script, *lengths, None)
        switches = row(
            self.partial, self.unreachable, self.used, self.undertrained, None, spacing=14
        )
        searching = row(self.search, self.mode)
        choices = form(workspace.theme, column(filters, switches, spacing=8))
        super().__init__("Entries", searching, choices, self.table, controls=controls)
        hide_while_presenting(workspace.theme, self.mode, *controls)
        self._workspace, self._tokenizer = workspace, workspace.tokenizer
        self._index: VocabularyIndex | None = None
        self._lineage: Lineage | None = None
        self._found: Undertrained | None = None
        self._token_id: int | None = None
        self.rows = self._counts = np.zeros(0, np.int64)  # rows of the index, as they are listed
        self._orders: dict[int, Any] = {}
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self._options = options = workspace.options.vocabulary
        bind(options, "query.search", self.search)
        bind(options, "query.mode", self.mode)
        bind(options, "query.kind", self.kind)
        bind(options, "query.script", self.script)
        bind(options, "query.shortest", self.shortest)
        bind(options, "query.longest", self.longest, ZERO_IS_NONE)
        bind(options, "query.partial", self.partial)
        bind(options, "only_unreachable", self.unreachable)
        bind(options, "only_used", self.used)
        bind(options, "only_undertrained", self.undertrained)
        self.undertrained.clicked.connect(self._sort_by_score)
        options.changed.connect(self._filter)
        options.changed.connect(self._choose_only_id)
        header.sortIndicatorChanged.connect(self._filter)
        self.table.rows_selected.connect(self._report)

    def show_index(
        self, index: VocabularyIndex | None, lineage: Lineage | None, found: Undertrained | None
    ) -> None:
        self._tokenizer, self._lineage, self._orders = self._workspace.tokenizer, lineage, {}
        if is_new := index is not self._index or found is not self._found:
            self._index, self._found = index, found
            self.table.set_count(0)
            self.table.set_columns(self._columns(index) if index else [])
        if index:
            self._counts = index.counts_in(self._workspace.document.ids)
        self._filter()
        if is_new:
            self._sort_by_score()
            self._choose_only_id()

    def _choose_only_id(self) -> None:
        """Shows the entry at once if a search by id finds only one."""
        if self._options.value.query.mode == "id" and len(self.rows) == 1:
            self.table.select_rows(range(1))
            self._report(range(1))

    def select(self, token_id: int | None) -> None:
        self._token_id = token_id
        wanted = self._index.row_of(token_id) if self._index and token_id is not None else None
        places = np.flatnonzero(self.rows == wanted).tolist()
        self.table.select_rows(range(places[0], places[0] + 1) if places else range(0))

    def _columns(self, index: VocabularyIndex) -> list[Column]:
        labels, title = labels_of(self._tokenizer), self._tokenizer.model.ordered_by

        remark = merges_remark(self._tokenizer)

        def by_row(show: Callable[[int], Any]) -> Callable[[int], Any]:
            return lambda place: show(int(self.rows[place]))

        def figure(at: int) -> str:
            value = float(index.ranks_or_scores[at])
            if isnan(value):
                return ""
            return f"{value:g}" if title == "Score" else f"#{value:.0f}"

        def score(at: int) -> str:
            value = float(self._found.scores[index.ids[at]]) if self._found else nan
            if isnan(value):
                return ""
            return f"{value:.6f}" if value < 10 else f"{value:.2f}"

        third = Column("Spelling", by_row(lambda at: printable(index.spellings[at][:80])), 0)
        if self._found:
            third = Column(
                "Trained", by_row(score), 82, True, f"Low is suspect. {self._found.method}"
            )
        return [
            Column("Id", by_row(lambda at: str(index.ids[at])), 72, numeric=True),
            Column("Token", by_row(lambda at: [labels[int(index.ids[at])]]), 0),
            third,
            Column("Kind", by_row(lambda at: KINDS[index.kinds[at]]), 76, minor=True),
            Column("Script", by_row(lambda at: SCRIPTS[index.scripts[at]]), 88, minor=True),
            Column("Bytes", by_row(lambda at: str(index.byte_lengths[at])), 62, numeric=True),
            Column("First merge" if remark else title, by_row(figure), 90, True, remark),
            Column(
                "Uses",
                by_row(lambda at: f"{self._counts[at]:,}" if self._counts[at] else ""),
                62,
                True,
                "In this text.",
                minor=True,
            ),
        ]

    def _sort_by_score(self) -> None:
        """Puts the most suspect token first."""
        if self._found and self._options.value.only_undertrained:
            header = self.table.horizontalHeader()
            header.setSortIndicator(_SCORE_COLUMN, Qt.SortOrder.AscendingOrder)
            self.table.scrollToTop()

    def _filter(self, *_: object) -> None:
        index, problem = self._index, ""
        self.search.setPlaceholderText(_EXAMPLES[self._options.value.query.mode])
        self.rows = self.rows[:0]
        try:
            if index:
                order = self._order(index)
                self.rows = order[self._wanted(index)[order]]
        except TokvizError as error:
            problem = str(error)
        self.table.set_count(len(self.rows))
        self.select(self._token_id)
        waiting = not index or (self._options.value.only_unreachable and not self._lineage)
        count = "Working…" if waiting or not index else f"{len(self.rows):,} of {len(index.ids):,}"
        self.note.setText(problem or count)
        self.table.hint = "" if waiting else "No entry passes the search and the filters."
        if self._options.value.only_undertrained and not self._found:
            self.table.hint = "This filter needs the model's weights: see Under-trained."
        restyle(self.note, "tone", "error" if problem else "")

    def _wanted(self, index: VocabularyIndex) -> Any:
        wanted = index.matching(self._options.value.query)
        if self._options.value.only_used:
            wanted &= self._counts > 0
        if self._options.value.only_unreachable:
            wanted &= np.isin(index.ids, self._lineage.unreachable if self._lineage else [])
        if self._options.value.only_undertrained:
            wanted &= np.isin(index.ids, self._found.ids if self._found else [])
        return wanted

    def _order(self, index: VocabularyIndex) -> Any:
        """Returns the rows in sorted order. Qt's sorting proxy would take seconds at this size."""
        header = self.table.horizontalHeader()
        place = max(header.sortIndicatorSection(), 0)
        sign = 1 if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else -1
        if (key := sign * (place + 1)) not in self._orders:
            third = self._found.scores[index.ids] if self._found else index.spelling_order
            keys = (index.ids, index.text_order, third, index.kinds, index.scripts)
            values: Any = (*keys, index.byte_lengths, index.ranks_or_scores, self._counts)[place]
            self._orders[key] = np.argsort(sign * values, kind="stable")
        return self._orders[key]

    def _report(self, rows: range) -> None:
        assert self._index
        self._token_id = int(self._index.ids[self.rows[rows[0]]])
        self.chosen.emit(self._token_id)

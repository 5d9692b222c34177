"""All rows, or those of one finding."""

import numpy as np
from PySide6.QtCore import Qt, Signal

from tokviz.engine.audit.verdict import SetFinding
from tokviz.engine.common.arrays import IntArray
from tokviz.report.audit_summary import gravest_first
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.data.live_audit import LiveAudit
from tokviz.ui.widgets.layout import Card

_ROW, _TOKENS, _TRAINED = range(3)


class RowsCard(Card):
    chosen = Signal(object)  # a row's number, or None

    def __init__(self, theme: Theme, live: LiveAudit) -> None:
        self._live = live
        self.rows: IntArray = np.zeros(0, np.int64)  # in the table's order
        self.row: int | None = None
        self._finding: SetFinding | None = None
        columns = [
            Column("Row", lambda at: live.verdict.row_name(int(self.rows[at])), 72, numeric=True),
            Column("Tokens", lambda at: self._count(_TOKENS, at), 64, True, "Before the cut."),
            Column(
                "Trained",
                lambda at: self._count(_TRAINED, at),
                70,
                True,
                "After the cut.",
                minor=True,
            ),
            Column("Begins", lambda at: live.audit.totals.beginning(int(self.rows[at])), 0),
        ]
        self.table = Table(theme, "Rows", columns)
        super().__init__("Rows", self.table)
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(_ROW, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        self.table.rows_selected.connect(lambda places: self._choose(int(self.rows[places[0]])))

    def _values(self, column: int) -> IntArray:
        verdict = self._live.verdict
        return np.asarray(verdict.lengths.tokens if column == _TOKENS else verdict.cut.trained)

    def _count(self, column: int, at: int) -> str:
        count = self._values(column)[self.rows[at]]
        return f"{count:,}" if count >= 0 else "–"

    def _sort(self) -> None:
        if self.table.horizontalHeader().sortIndicatorSection() > _TRAINED:
            self.table.horizontalHeader().setSortIndicator(_ROW, Qt.SortOrder.AscendingOrder)
        self.show_rows(self._finding, afresh=True)

    def show_rows(self, finding: SetFinding | None, *, afresh: bool) -> None:
        """Lists a finding's rows, or all.

        Unless `afresh`, the chosen row and the place in the list stay if they can.
        """
        self._finding, bar = finding, self.table.verticalScrollBar()
        rows = gravest_first(finding) if finding else np.arange(self._live.audit.totals.count)
        self.rows, place = self._sorted(rows), bar.value()
        about = f"where {finding.found.title.replace('`', '')}" if finding else "in all"
        self.note.setText(f"{len(rows):,} {about}")
        self.table.hint = f"This is about the tokenizer: {finding.found.where}." if finding else ""
        self.table.set_count(len(rows))
        chosen = [] if afresh else np.flatnonzero(self.rows == self.row).tolist()
        at = chosen[0] if chosen else 0
        self.table.select_rows(range(at, min(at + 1, len(rows))))
        bar.setValue(place if chosen else 0)
        self._choose(int(self.rows[at]) if len(rows) else None)

    def _sorted(self, rows: IntArray) -> IntArray:
        header = self.table.horizontalHeader()
        if (column := header.sortIndicatorSection()) != _ROW:
            rows = rows[self._values(column)[rows].argsort(kind="stable")]
        return rows if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else rows[::-1]

    def _choose(self, row: int | None) -> None:
        self.row = row
        self.chosen.emit(row)

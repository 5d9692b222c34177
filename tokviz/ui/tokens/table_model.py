"""The columns of a table, and the model that Qt reads them through."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from tokviz.engine.tokenizer.labels import Phrase, plain
from tokviz.ui.widgets.plain import tip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


@dataclass(frozen=True)
class Column:
    title: str
    value: Callable[[int], str | Phrase]  # given the row
    width: int = 90  # 0 takes the room that is left
    numeric: bool = False
    hint: str = ""
    swatch: Callable[[int], str] | None = None  # a colour to put before the value
    hollow: Callable[[int], bool] | None = None  # whether the swatch is only an outline
    least: int = 80  # of a column that takes the room that is left, while others can give way
    minor: bool = False  # it is left out if the columns do not fit


class TableModel(QAbstractTableModel):
    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self._table = table
        self.columns: Sequence[Column] = ()
        self.count = self.resets = 0

    def reset(self, columns: Sequence[Column], count: int) -> None:
        self.beginResetModel()
        self.columns, self.count = columns, count
        self.resets += 1
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        value = self.columns[index.column()].value(index.row())
        text = value if isinstance(value, str) else plain(value)
        if role == Qt.ItemDataRole.DisplayRole:
            return text
        return tip(text) if len(text) > 16 else ""

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column, roles = self.columns[section], Qt.ItemDataRole
        answers: dict[int, object] = {
            roles.DisplayRole: column.title + self._arrow(section),
            roles.ToolTipRole: tip(column.hint),
            roles.TextAlignmentRole: alignment_of(column),
        }
        return answers.get(role)

    def _arrow(self, section: int) -> str:
        """Returns a sort arrow for the title, as Qt's own lies over right-aligned text."""
        header = self._table.horizontalHeader()
        if not header.isSortIndicatorShown() or header.sortIndicatorSection() != section:
            return ""
        return " ↑" if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else " ↓"


def alignment_of(column: Column) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.numeric else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter

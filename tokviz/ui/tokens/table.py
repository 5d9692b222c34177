"""A table whose cells are made when they are looked at."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QSizeF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from tokviz.engine.errors import TokvizError
from tokviz.engine.labels import Label, Phrase, plain
from tokviz.present.table_formats import TextTable, cell_text, tab_separated
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.phrase import paint_phrase, place_phrase
from tokviz.ui.tokens.token_menu import add_token_actions
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.offers import offer_actions, offer_picture, offer_table, workspace_of
from tokviz.ui.widgets.pictures import Painting, as_on_screen
from tokviz.ui.widgets.plain import paint_hint, tip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_PIXELS = 13
_SMALLEST_SCALE = 0.7
_NARROWEST_STRETCH = 80


@dataclass(frozen=True)
class Column:
    title: str
    value: Callable[[int], str | Phrase]  # given the row
    width: int = 90  # 0 takes the room that is left
    numeric: bool = False
    hint: str = ""
    swatch: Callable[[int], str] | None = None  # a colour to put before the value


class _Model(QAbstractTableModel):
    def __init__(self, table: "Table") -> None:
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
        return text if role == Qt.ItemDataRole.DisplayRole else tip(text * (len(text) > 16))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column, roles = self.columns[section], Qt.ItemDataRole
        answers: dict[int, object] = {
            roles.DisplayRole: column.title + self._arrow(section),
            roles.ToolTipRole: tip(column.hint),
            roles.TextAlignmentRole: _alignment(column),
        }
        return answers.get(role)

    def _arrow(self, section: int) -> str:
        """In the title, as Qt's own arrow lies over right-aligned text."""
        header = self._table.horizontalHeader()
        if not header.isSortIndicatorShown() or header.sortIndicatorSection() != section:
            return ""
        return " ↑" if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else " ↓"


def _alignment(column: Column) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.numeric else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


class _Delegate(QStyledItemDelegate):
    """Paints by itself: the default asks the model for seven roles a cell, each a Python call."""

    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, row = self._table, index.row()
        look, column, area = table.look, table.columns[index.column()], option.rect
        painter.save()
        painter.setClipRect(area)
        if table.selectionModel().isSelected(index):
            painter.fillRect(area, look.colour("tint"))
        elif row == table.hover:
            painter.fillRect(area, look.colour("neutral"))
        painter.setOpacity(0.45 if table.faded_from is not None and row >= table.faded_from else 1)
        value, inner = column.value(row), area.adjusted(6, 0, -6, 0)
        if column.swatch:
            painter.fillRect(
                inner.left(), inner.center().y() - 4, 10, 10, QColor(column.swatch(row))
            )
            inner.adjust(16, 0, 0, 0)
        if isinstance(value, str):
            painter.setFont(look.prose(_PIXELS))
            painter.setPen(look.colour("text"))
            short = painter.fontMetrics().elidedText(
                value, Qt.TextElideMode.ElideRight, inner.width()
            )
            painter.drawText(inner, _alignment(column), short)
        else:
            placed = place_phrase(value, look, 1e9, _PIXELS)
            width = placed[-1][1].right() if placed else 1
            scale = min(max(inner.width() / width, _SMALLEST_SCALE), 1)
            if width * scale > inner.width() + 1:
                painter.setPen(look.colour("text"))
                painter.drawText(
                    inner, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, "…"
                )
                painter.setClipRect(inner.adjusted(0, 0, -14, 0))
            painter.translate(inner.left(), area.center().y() + 1 - (area.height() - 4) * scale / 2)
            painter.scale(scale, scale)
            paint_phrase(painter, placed, look, _PIXELS)
        painter.restore()


class Table(QTableView):
    rows_selected = Signal(object)  # a range; sent only when the user selects

    def __init__(self, theme: Theme, name: str, columns: Sequence[Column], hint: str = "") -> None:
        super().__init__()
        self.theme, self.hover = theme, -1
        self.look = theme.look
        self.hint = hint  # shown while there are no rows
        self.faded_from: int | None = None
        self._model, self._quiet = _Model(self), False
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        self.setShowGrid(False)
        self.setAutoScroll(False)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setHighlightSections(False)
        # With its own selection model, the header does not walk every row to paint itself.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(self._model, self))
        self.selectionModel().selectionChanged.connect(self._report_selection)
        theme.changed.connect(self._measure)
        self.set_columns(columns)
        offer_table(self, self.as_text, when=lambda: self.count)
        offer_picture(self, self._painting)
        offer_actions(self, self._add_actions_at)

    @property
    def columns(self) -> Sequence[Column]:
        return self._model.columns

    @property
    def count(self) -> int:
        return self._model.count

    def set_columns(self, columns: Sequence[Column]) -> None:
        self._model.reset(columns, self.count)
        self._measure()

    def set_count(self, count: int) -> None:
        self._model.reset(self.columns, count)

    def select_rows(self, rows: range) -> None:
        model, flags = self._model, QItemSelectionModel.SelectionFlag
        self._quiet = True
        if rows:
            first = model.index(rows[0], 0)
            chosen = QItemSelection(first, model.index(rows[-1], len(self.columns) - 1))
            self.selectionModel().setCurrentIndex(first, flags.NoUpdate)
            self.selectionModel().select(chosen, flags.ClearAndSelect)
            hidden = not self.viewport().rect().contains(self.visualRect(first).center())
            hints = QAbstractItemView.ScrollHint
            self.scrollTo(first, hints.PositionAtCenter if hidden else hints.EnsureVisible)
        else:
            self.clearSelection()
        self._quiet = False

    def _measure(self) -> None:
        """Columns that do not fit are reached by scrolling."""
        self.look = look = self.theme.look
        header = self.horizontalHeader()
        header.setFont(look.prose(_PIXELS))
        widths = [round(column.width * look.zoom) for column in self.columns]
        share = (self.viewport().width() - sum(widths)) // max(widths.count(0), 1)
        self.verticalHeader().setDefaultSectionSize(chips_for(look, _PIXELS).height + 4)
        for place, width in enumerate(widths):
            header.resizeSection(place, width or max(share, round(_NARROWEST_STRETCH * look.zoom)))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            viewport = self.viewport()
            with QPainter(viewport) as painter:
                paint_hint(painter, viewport.rect(), self.hint, self.theme.look.colour("muted"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    @property
    def selected_rows(self) -> range:
        chosen = self.selectionModel().selection()
        parts = [chosen.at(place) for place in range(chosen.count())]
        top = min((part.top() for part in parts), default=0)
        return range(top, max((part.bottom() + 1 for part in parts), default=0))

    def _report_selection(self) -> None:
        if not self._quiet and (rows := self.selected_rows):
            self.scrollTo(self.currentIndex())
            self.rows_selected.emit(rows)

    # Copying

    def copy(self) -> None:
        """The selected rows, with tabs between their cells."""
        if rows := self.selected_rows:
            clipboard.copy(tab_separated(self._texts(rows)))

    def as_text(self) -> TextTable:
        """The selected rows if they are several, and otherwise all of them."""
        several = len(self.selected_rows) > 1
        return TextTable(
            [column.title for column in self.columns],
            self._texts(self.selected_rows if several else range(self.count)),
            {place for place, column in enumerate(self.columns) if column.numeric},
            "the selected rows" if several else "",
        )

    def _texts(self, rows: range) -> Iterator[list[str]]:
        resets = self._model.resets
        for row in rows:
            if self._model.resets != resets:
                raise TokvizError("The table changed while it was being written. Try again.")
            yield [cell_text(column.value(row)) for column in self.columns]

    def _painting(self) -> Painting:
        """What is on screen, down to the last whole row."""
        pitch, viewport = self.verticalHeader().defaultSectionSize(), self.viewport().geometry()
        rows = min(self.count - max(self.rowAt(0), 0), max(viewport.height() // pitch, 1))
        painting = as_on_screen(self, QSizeF(viewport.width(), viewport.top() + rows * pitch))
        return painting._replace(part="the rows on screen" if rows < self.count else "")

    def _add_actions_at(self, menu: QMenu, point: QPoint) -> None:
        """A right click has selected its row already. The Menu key means the selected one."""
        if not (rows := self.selected_rows):
            return
        clicked = self.indexAt(point)
        self.add_row_actions(menu, rows, clicked.column() if clicked.row() in rows else None)
        menu.addSeparator()
        add_action(menu, "Copy rows" if len(rows) > 1 else "Copy row", self.copy)

    def add_row_actions(self, menu: QMenu, rows: range, column: int | None) -> None:
        """Those of the token in the clicked cell, or else of the row's only token."""

        def tokens_in(columns: Sequence[Column]) -> list[Label]:
            values = (each.value(rows[0]) for each in columns)
            return [part for value in values for part in value if isinstance(part, Label)]

        clicked = [] if column is None else tokens_in([self.columns[column]])
        tokens = [each for each in clicked or tokens_in(self.columns) if each.data]
        if len(rows) == len(tokens) == 1:
            add_token_actions(menu, workspace_of(self), tokens[0])

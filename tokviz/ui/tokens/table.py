"""A table whose cells are made when they are looked at."""

from collections.abc import Iterator, Sequence
from math import ceil

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, QRect, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.tokenizer.labels import Label
from tokviz.report.table_formats import TextTable, cell_text, tab_separated
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.table_model import Column, Index, TableModel
from tokviz.ui.tokens.table_painting import (
    PIXELS,
    natural_width,
    paint_cell,
    row_height,
    table_painting,
)
from tokviz.ui.tokens.token_menu import add_token_actions
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.export_actions import offer_actions, offer_picture, offer_table, workspace_of
from tokviz.ui.widgets.pictures import Painting
from tokviz.ui.widgets.plain import paint_hint

__all__ = ["Column", "Table"]

_NARROWEST_STRETCH = 80
_MOST_PICTURE_ROWS, _MOST_PICTURE_COLUMNS = 200, 40


class _Delegate(QStyledItemDelegate):
    """Paints by itself: the default asks the model for seven roles a cell, each a Python call."""

    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, row = self._table, index.row()
        look, column, area = table.look, table.columns[index.column()], option.rect
        visible = area & table.viewport().rect()
        painter.save()
        painter.setClipRect(area)
        if table.selectionModel().isSelected(index):
            painter.fillRect(area, look.colour("tint"))
        elif row == table.hover:
            painter.fillRect(area, look.colour("neutral"))
        painter.setOpacity(table.opacity_of(row))
        # A cell at the edge is shortened or left out, since half a number reads as another.
        if (
            visible.height() >= area.height() - 3 * look.zoom
            or table.viewport().height() < area.height()
        ):
            shown = QRect(visible.left(), area.top(), visible.width(), area.height())
            if not paint_cell(painter, shown, column, row, look) and column.numeric:
                table.widen(index.column(), natural_width(column, [row], look))
        painter.restore()


class Table(QTableView):
    rows_selected = Signal(object)  # a range; sent only when the user selects

    def __init__(self, theme: Theme, name: str, columns: Sequence[Column], hint: str = "") -> None:
        super().__init__()
        self.theme, self.hover = theme, -1
        self.look = theme.look
        self.hint = hint  # shown while there are no rows
        self.faded_from: int | None = None
        self._model, self._quiet = TableModel(self), False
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
        self.horizontalHeader().setMinimumSectionSize(1)  # Qt's own would widen narrow columns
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
        self._widened: dict[int, float] = {}  # by column, at the normal zoom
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

    def step(self, by: int) -> bool:
        """Selects the next row, or the one before, as the user would. False if there is none."""
        row = self.selected_rows.stop if by > 0 else self.selected_rows.start - 1
        if not 0 <= row < self.count:
            return False
        self.select_rows(range(row, row + 1))
        self.rows_selected.emit(range(row, row + 1))
        return True

    def opacity_of(self, row: int) -> float:
        return 0.45 if self.faded_from is not None and row >= self.faded_from else 1

    def _measure(self) -> None:
        """Sizes the rows and columns. Columns that do not fit are reached by scrolling."""
        self.look = look = self.theme.look
        header = self.horizontalHeader()
        # The window's style sheet goes before `setFont`.
        padding, font = round(6 * look.zoom), look.prose(PIXELS).pixelSize()
        style = f"* {{ font-size: {font}px; }} ::section {{ padding: 3px {padding}px; }}"
        if header.styleSheet() != style:
            header.setStyleSheet(style)
        self.verticalHeader().setDefaultSectionSize(row_height(look))
        room, narrowest = self.viewport().width(), round(_NARROWEST_STRETCH * look.zoom)
        widths = {place: self._width_of(each, padding) for place, each in enumerate(self.columns)}
        widths |= {place: ceil(width * look.zoom) for place, width in self._widened.items()}

        def excess() -> int:
            wanted = (width or self.columns[at].least * look.zoom for at, width in widths.items())
            return round(sum(wanted)) - room

        for place, column in enumerate(self.columns):
            header.setSectionHidden(place, is_left_out := column.minor and excess() > 0)
            if is_left_out:
                del widths[place]
        share = (room - sum(widths.values())) // max(list(widths.values()).count(0), 1)
        for place, width in widths.items():
            header.resizeSection(place, width or max(share, narrowest))

    def _width_of(self, column: Column, padding: int) -> int:
        """Returns the column's width, with room for its title in any font. 0 stays 0."""
        title = QFontMetrics(self.look.prose(PIXELS)).horizontalAdvance(column.title)
        return column.width and max(round(column.width * self.look.zoom), title + 2 * padding + 2)

    def widen(self, place: int, width: int) -> None:
        """Makes room for a number that was met while painting, as no table measures all rows."""
        if width > max(self.columnWidth(place), self._widened.get(place, 0) * self.look.zoom):
            self._widened[place] = width / self.look.zoom
            QTimer.singleShot(0, self, self._measure)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            viewport = self.viewport()
            with QPainter(viewport) as painter:
                paint_hint(painter, viewport.rect(), self.hint, self.theme.look.colour("muted"))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # the cells that were at the edge are whole now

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
        """Copies the selected rows, with tabs between their cells."""
        if rows := self.selected_rows:
            clipboard.copy(tab_separated(self._texts(rows), self._numeric))

    def _chosen_rows(self) -> tuple[range, str]:
        """Returns the selected rows if they are several, with words for that, and otherwise all."""
        selected = self.selected_rows
        return (selected, "the selected rows") if len(selected) > 1 else (range(self.count), "")

    @property
    def _numeric(self) -> set[int]:
        return {place for place, column in enumerate(self.columns) if column.numeric}

    def as_text(self) -> TextTable:
        (rows, part), headings = self._chosen_rows(), [each.title for each in self.columns]
        return TextTable(headings, self._texts(rows), self._numeric, part)

    def _texts(self, rows: range) -> Iterator[list[str]]:
        resets = self._model.resets
        for row in rows:
            if self._model.resets != resets:
                raise TokvizError("The table changed while it was being written. Try again.")
            yield [cell_text(column.value(row)) for column in self.columns]

    def _painting(self) -> Painting:
        """Paints the same rows as in the text, or of a very large table, the part on screen."""
        (rows, part), columns, room = self._chosen_rows(), self.columns, self.viewport().size()
        if len(rows) > _MOST_PICTURE_ROWS:
            top = max(self.rowAt(0), 0)
            rows = range(self.count)[top : top + room.height() // row_height(self.look) + 1]
            part = f"the rows on screen, as a picture holds up to {_MOST_PICTURE_ROWS}"
        if len(columns) > _MOST_PICTURE_COLUMNS:
            columns = columns[self.columnAt(0) : self.columnAt(room.width() - 1) + 1 or None]
            part = "the columns on screen"
        return table_painting(columns, rows, self.look, self.opacity_of)._replace(part=part)

    def _add_actions_at(self, menu: QMenu, point: QPoint) -> None:
        """Adds the menu's entries for the selected rows. A right click has selected its row."""
        if not (rows := self.selected_rows):
            return
        clicked = self.indexAt(point)
        self.add_row_actions(menu, rows, clicked.column() if clicked.row() in rows else None)
        menu.addSeparator()
        add_action(menu, "Copy rows" if len(rows) > 1 else "Copy row", self.copy)

    def add_row_actions(self, menu: QMenu, rows: range, column: int | None) -> None:
        """Adds the entries for the token in the clicked cell, or else for the row's only token."""

        def tokens_in(columns: Sequence[Column]) -> list[Label]:
            values = (each.value(rows[0]) for each in columns)
            return [part for value in values for part in value if isinstance(part, Label)]

        clicked = [] if column is None else tokens_in([self.columns[column]])
        tokens = [each for each in clicked or tokens_in(self.columns) if each.data]
        if len(rows) == len(tokens) == 1:
            add_token_actions(menu, workspace_of(self), tokens[0])

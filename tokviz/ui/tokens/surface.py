"""Scrolls and paints rows of cells. It costs what is on screen, however long the text is."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider

from tokviz.ui.state.theme import Look, Theme
from tokviz.ui.tokens.cells import Cells, ListedCells
from tokviz.ui.tokens.rows import ChipRows, Row, Rows
from tokviz.ui.widgets.plain import paint_hint

Arrangement = Callable[..., Rows]  # called with the cells, the look and the width
_ENLARGEMENTS, _MOST_ENLARGED = (2, 1.6, 1.25), 100  # the latter in tokens


class Surface(QAbstractScrollArea):
    """A scrolling area of cells. Its bar counts tokens, as the number of rows is not known."""

    def __init__(self, theme: Theme, name: str, arrangement: Arrangement = ChipRows) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMinimumHeight(34)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._theme, self._arrangement = theme, arrangement
        self.cells: Cells = ListedCells([])
        self.hint = ""  # shown while there are no cells
        self.fills_slide = False  # a presentation enlarges a few tokens, as far as all of them fit
        self.selection, self._hover = range(0), -1
        self._top = 0
        self._rows: Rows | None = None
        self._wanted: int | None = None  # a token to bring into view when next painted
        theme.changed.connect(self._forget_layout)
        self.verticalScrollBar().valueChanged.connect(self._scroll_to)
        self.verticalScrollBar().actionTriggered.connect(self._step_by_rows)

    @property
    def look(self) -> Look:
        return self._theme.look

    def show_cells(self, cells: Cells, arrangement: Arrangement | None = None) -> None:
        self.cells, self._arrangement = cells, arrangement or self._arrangement
        self._forget_layout()

    def set_selection(self, tokens: range, *, reveal: bool) -> None:
        self.selection = tokens
        if reveal and tokens:
            self._wanted = tokens[0]
        self.viewport().update()

    def set_hover(self, index: int | None) -> None:
        self._hover = -1 if index is None else index
        self.viewport().update()

    def rewind(self) -> None:
        self._top = 0
        self._forget_layout()

    # Layout

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._forget_layout()

    def _forget_layout(self) -> None:
        self._rows = None
        self.viewport().update()

    @property
    def rows(self) -> Rows:
        if self._rows is None:
            may_grow = self.fills_slide and self.look.presenting
            factors = _ENLARGEMENTS if may_grow and self.cells.count <= _MOST_ENLARGED else ()
            enlarged = filter(self._has_room_for, map(self._arranged, factors))
            self._rows = next(enlarged, None) or self._arranged(1)
        return self._rows

    def _arranged(self, factor: float) -> Rows:
        look = self.look if factor == 1 else replace(self.look, zoom=self.look.zoom * factor)
        return self._arrangement(self.cells, look, self.viewport().width())

    def _has_room_for(self, rows: Rows) -> bool:
        room = self.viewport().size()
        return all(
            y + rows.height <= room.height() and rows.right_edge(row) <= room.width()
            for row, y in rows.placed(rows.onwards(0))
        )

    @property
    def _page(self) -> int:
        """How many rows are wholly on screen."""
        return len(self._filling(self.rows.onwards(self._top))) or 1

    def _filling(self, rows: Iterator[Row]) -> list[Row]:
        """Takes as many of the rows as fit, and at least one."""
        fitting: list[Row] = []
        for row, y in self.rows.placed(rows):
            if fitting and y + self.rows.height > self.viewport().height():
                break
            fitting.append(row)
        return fitting

    def _top_to_end_with(self, index: int) -> int:
        return self._filling(self.rows.backwards(index))[-1].start

    def visible_rows(self) -> list[tuple[Row, int]]:
        """Returns the rows on screen with their y, and settles the top row and the scroll bar."""
        rows, count, bar = self.rows, self.cells.count, self.verticalScrollBar()
        self._top = rows.holding(min(self._top, count - 1)).start if count else 0
        shown = self._filling(rows.onwards(self._top))
        wanted, self._wanted = self._wanted, None
        if wanted is not None and wanted < count and not self._top <= wanted < shown[-1].stop:
            above = wanted < self._top
            self._top = rows.holding(wanted).start if above else self._top_to_end_with(wanted)
        on_page = shown[-1].stop - shown[0].start if shown else 1
        last_top = count - on_page
        if count and count - self._top < 3 * on_page:
            last_top = self._top_to_end_with(count - 1)
            self._top = min(self._top, last_top)
        bar.blockSignals(True)
        bar.setRange(0, max(last_top, 0))
        bar.setEnabled(last_top > 0)
        if not bar.isSliderDown():
            bar.setPageStep(on_page)
            bar.setValue(self._top)
        bar.blockSignals(False)
        partly = 0 if rows.has_numbers else 1  # half a number could be read as another
        placed = list(islice(rows.placed(rows.onwards(self._top)), self._page + partly))
        # In a strip that is one row high, the chips matter more than what stands above them.
        lacking = placed[0][1] + rows.box_height - self.viewport().height() if placed else 0
        lift = min(lacking, placed[0][0].headroom) if lacking > 0 else 0
        return [(row, y - lift) for row, y in placed]

    def area_of(self, index: int) -> QRectF | None:
        """Returns where a token is on screen, if it is."""
        for row, y in self.visible_rows():
            for box in row.boxes:
                if box.cell.start <= index < box.cell.stop:
                    return self.rows.area(row, box, y)
        return None

    def _scroll_to(self, value: int) -> None:
        at_end = value == self.verticalScrollBar().maximum()
        self._top = self.cells.count if at_end else value
        self.viewport().update()

    def _scroll_rows(self, steps: int) -> None:
        if self.visible_rows():
            self._top = self.rows.moved(self._top, steps)
            self.viewport().update()

    def _step_by_rows(self, action: int) -> None:
        kinds = QAbstractSlider.SliderAction
        steps = {kinds.SliderSingleStepAdd.value: 1, kinds.SliderSingleStepSub.value: -1}
        if action in steps and self.cells.count:
            self.verticalScrollBar().setSliderPosition(self.rows.moved(self._top, steps[action]))

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setBackground(self.look.colour("paper"))
            painter.eraseRect(event.rect())
            if not self.cells.count:
                paint_hint(painter, self.viewport().rect(), self.hint, self.look.colour("muted"))
            shown = self.visible_rows()
            for row, y in shown:
                self.rows.paint(painter, row, y)
            for row, y in shown:
                self._paint_marks(painter, row, y)

    def _paint_marks(self, painter: QPainter, row: Row, y: int) -> None:
        start, stop, rows = self.selection.start, self.selection.stop, self.rows
        if not (row.start <= self._hover < row.stop or (start < row.stop and stop > row.start)):
            return
        run = QRectF()
        for box in sorted(row.boxes, key=lambda box: box.x):
            cell, area = box.cell, rows.area(row, box, y)
            if start < stop and cell.start < stop and cell.stop > start:
                run = run.united(area)
            elif not run.isNull():
                rows.chips.outline(painter, run)
                run = QRectF()
            if cell.start <= self._hover < cell.stop:
                rows.chips.outline(painter, area, strong=False)
        if not run.isNull():
            rows.chips.outline(painter, run)

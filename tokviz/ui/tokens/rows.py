"""Lays cells out in rows, only as many as are looked at, and paints those rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPolygonF

from tokviz.report.style.direction import runs_right_to_left
from tokviz.report.style.split_characters import (
    MOST_NEIGHBOURS,
    continues_character,
)
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import Cell, Cells, IdCells
from tokviz.ui.tokens.character_band import Bracket, band_for, brackets_over, needs_band
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.reading_order import Spot, spots_of

MARGIN = 3  # room for the outline of the selection
_CACHED_ROWS = 1000
_OPENING_CELLS = 24  # of a line, among which its first letter is looked for


class Box(NamedTuple):
    cell: Cell
    x: float
    width: float


@dataclass(frozen=True)
class Row:
    start: int
    stop: int
    boxes: list[Box]
    headroom: int = field(default=0, kw_only=True)  # above its y, and on top of the usual height
    right_to_left: bool = field(default=False, kw_only=True)  # the direction of its line
    mirrored: frozenset[int] = field(default=frozenset(), kw_only=True)  # the starts of such cells


class Rows(ABC):
    box_height: int
    height: int
    has_numbers = False  # so that a row shows whole or not at all

    def __init__(self, cells: Cells, look: Look, width: int) -> None:
        self.cells, self.look, self.width = cells, look, max(width - 2 * MARGIN, 40)
        self.chips = chips_for(look)
        self._rows: dict[int, Row] = {}
        self._directions: dict[int, bool] = {}  # of the line that goes on at each row's stop

    @abstractmethod
    def lay_out(self, start: int) -> Row: ...

    @abstractmethod
    def paint(self, painter: QPainter, row: Row, y: int) -> None: ...

    def right_edge(self, row: Row) -> float:
        return max((box.x + box.width for box in row.boxes), default=0)

    def area(self, row: Row, box: Box, y: int) -> QRectF:
        return QRectF(box.x, y, box.width, self.box_height)

    def in_reading_order(
        self, cells: list[Cell], widths: list[int], left: int, room: int
    ) -> tuple[list[Spot], bool]:
        """Places one row's cells, and tells whether their line runs from right to left.

        Such a line ends at the right of the `room`.
        """
        if not self.cells.is_running_text:
            return [Spot(x, False) for x in accumulate(widths[:-1], initial=left)], False
        right_to_left = None if cells[0].starts_line else self._directions.get(cells[0].start)
        if right_to_left is None:
            right_to_left = self._line_direction(cells[0].start)
        self._directions[cells[-1].stop] = right_to_left
        if right_to_left:
            left += max(room - sum(widths), 0)
        spots = spots_of([cell.label for cell in cells], widths, right_to_left)
        return [Spot(left + x, mirrored) for x, mirrored in spots], right_to_left

    def _line_direction(self, index: int) -> bool:
        start = self.cells.line_start(index)
        opening = islice(self.cells.onwards(start), _OPENING_CELLS)
        line = takewhile(lambda cell: cell.start == start or not cell.starts_line, opening)
        return runs_right_to_left([cell.label for cell in line])

    def at(self, start: int) -> Row:
        if start not in self._rows:
            if len(self._rows) > _CACHED_ROWS:
                self._rows.clear()
            self._rows[start] = self.lay_out(start)
        return self._rows[start]

    def onwards(self, start: int) -> Iterator[Row]:
        while start < self.cells.count:
            row = self.at(start)
            yield row
            start = row.stop

    def backwards(self, index: int) -> Iterator[Row]:
        """Yields the rows from the one that holds this token, towards the first."""
        while index >= 0:
            row = self.holding(index)
            yield row
            index = row.start - 1

    def placed(self, rows: Iterable[Row]) -> Iterator[tuple[Row, int]]:
        """Stacks the rows, and yields each with its y."""
        y = MARGIN
        for row in rows:
            yield row, y + row.headroom
            y += row.headroom + self.height

    def holding(self, index: int) -> Row:
        return next(row for row in self.onwards(self.cells.line_start(index)) if row.stop > index)

    def moved(self, start: int, steps: int) -> int:
        """Returns the start of the row so many below this one, or above it."""
        for _ in range(abs(steps)):
            if steps < 0 and start > 0:
                start = self.holding(start - 1).start
            elif steps > 0 and self.at(start).stop < self.cells.count:
                start = self.at(start).stop
        return start


class ChipRows(Rows):
    def __init__(self, cells: Cells, look: Look, width: int, *, with_ids: bool = False) -> None:
        super().__init__(cells, look, width)
        self._digit = QFontMetricsF(self.chips.small).horizontalAdvance("0")
        self.has_numbers = with_ids
        self.box_height = self.chips.height
        self.height = round(self.box_height + (20 if with_ids else 5) * self.chips.unit)
        self._band = band_for(look)

    def number_under(self, cell: Cell) -> str:
        return str(cell.label.id)

    def lay_out(self, start: int) -> Row:
        cells: list[Cell] = []
        rooms: list[int] = []
        x, measure, gap = 0, self.chips.width, round(2 * self.look.zoom)
        for cell in self.cells.onwards(start):
            room = measure(cell.label)
            if self.has_numbers:
                room = max(room, round(self._digit * (len(self.number_under(cell)) + 0.7)))
            if cells and (cell.starts_line or x + room > self.width):
                if self.cells.is_running_text and continues_character(cell.label):
                    cells = _up_to_whole_character(cells)
                break
            cells.append(cell)
            rooms.append(room + gap)
            x += room + gap
        spots, right_to_left = self.in_reading_order(cells, rooms[: len(cells)], MARGIN, self.width)
        boxes, mirrored = [], set()
        for cell, spot, room in zip(cells, spots, rooms, strict=False):
            width = measure(cell.label)
            boxes.append(Box(cell, spot.left + (room - gap - width) // 2, width))
            if spot.mirrored:
                mirrored.add(cell.start)
        has_band = self.cells.is_running_text and needs_band([cell.label for cell in cells])
        return Row(
            start,
            cells[-1].stop,
            boxes,
            headroom=self._band.height if has_band else 0,
            right_to_left=right_to_left,
            mirrored=frozenset(mirrored),
        )

    def brackets(self, row: Row) -> Iterator[Bracket]:
        """Yields a bracket for each split character, or for the part of it in this row."""
        boxes, cells = row.boxes, self.cells
        earlier = cells.backwards(boxes[0].cell.start - 1) if boxes[0].cell.start else iter(())
        before = list(islice(earlier, MOST_NEIGHBOURS))[::-1]
        after = islice(cells.onwards(boxes[-1].cell.stop), MOST_NEIGHBOURS)
        labels = [cell.label for cell in (*before, *(box.cell for box in boxes), *after)]
        spots = [Spot(box.x, box.cell.start in row.mirrored) for box in boxes]
        return brackets_over(self.chips, labels, spots, len(before))

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        is_text = self.cells.is_running_text
        for cell, x, width in row.boxes:
            mirrored = cell.start in row.mirrored if is_text else runs_right_to_left([cell.label])
            self.chips.stamp(painter, x, y, cell.label, cell.slot, cell.mark, mirrored)
            if cell.underlined:
                unit = self.chips.unit
                line = QRectF(x - unit, y + self.box_height + 1, width + 2 * unit, 2.5 * unit)
                painter.fillRect(line, self.look.colour("good"))
            if cell.after_loss:
                paint_loss(painter, self.look, x + width * mirrored, y)
        if row.headroom:
            self._band.paint(painter, y - row.headroom, self.brackets(row))
        if self.has_numbers:
            top = y + self.box_height + round(3 + 2.5 * self.chips.unit)  # clear of any underline
            painter.setFont(self.chips.small)
            painter.setPen(self.look.colour("muted"))
            for cell, x, width in row.boxes:
                place = QRectF(x + width / 2 - 100, top, 200, self.height)
                painter.drawText(place, Qt.AlignmentFlag.AlignHCenter, self.number_under(cell))


def _up_to_whole_character(cells: list[Cell]) -> list[Cell]:
    """Cuts a row back to wrap between characters, if a token near its end starts with one."""
    for count in range(len(cells) - 1, max(len(cells) - 1 - MOST_NEIGHBOURS, 0), -1):
        if not continues_character(cells[count].label):
            return cells[:count]
    return cells


def paint_loss(painter: QPainter, look: Look, x: float, y: float) -> None:
    """Paints a red wedge where characters were dropped."""
    size = 5 * look.zoom
    corners = [QPointF(x - size, y - 2), QPointF(x + size, y - 2), QPointF(x, y + 1.5 * size)]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(look.colour("error"))
    painter.drawPolygon(QPolygonF(corners))


class IdRows(Rows):
    """A grid, so that the row of any token is known without laying out those before it."""

    has_numbers = True

    def __init__(self, cells: IdCells, look: Look, width: int) -> None:
        super().__init__(cells, look, width)
        self._font = look.mono(12)
        self._metrics = QFontMetricsF(self._font)
        self._digit = self._metrics.horizontalAdvance("0" * 10) / 10
        self._digits = len(str(cells.document.tokenizer.highest_id))
        self._columns = max(int(self.width / self._digit) // (self._digits + 1), 1)
        self.box_height = round(self._metrics.height()) + 2
        self.height = self.box_height + 4

    def holding(self, index: int) -> Row:
        return self.at(index - index % self._columns)

    def lay_out(self, start: int) -> Row:
        pitch, width = (self._digits + 1) * self._digit, self._digits * self._digit + 4
        cells = islice(self.cells.onwards(start), self._columns)
        boxes = [Box(cell, MARGIN + column * pitch, width) for column, cell in enumerate(cells)]
        return Row(start, start + len(boxes), boxes)

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        painter.setFont(self._font)
        painter.setPen(self.look.colour("muted"))
        text = " ".join([f"{box.cell.label.id:{self._digits}}" for box in row.boxes])
        painter.drawText(QPointF(row.boxes[0].x + 2, y + 1 + self._metrics.ascent()), text)

"""Lays cells out in rows, only as many as are looked at, and paints those rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPaintEngine, QPainter, QPolygonF

from tokviz.engine.tokenizer.labels import is_partial
from tokviz.report.style.split_characters import (
    MOST_NEIGHBOURS,
    continues_character,
    split_characters,
)
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import Cell, Cells, IdCells
from tokviz.ui.tokens.character_band import band_for
from tokviz.ui.tokens.chips import chips_for

MARGIN = 3  # room for the outline of the selection
_CACHED_ROWS = 1000


class Box(NamedTuple):
    cell: Cell
    x: float
    width: float


class Bracket(NamedTuple):
    """The bracket over the bytes of a split character."""

    character: str
    x: int
    width: int
    ends: tuple[bool, bool]  # whether the first and the last byte are in this row


@dataclass(frozen=True)
class Row:
    start: int
    stop: int
    boxes: list[Box]
    headroom: int = field(default=0, kw_only=True)  # above its y, and on top of the usual height


class Rows(ABC):
    box_height: int
    height: int

    def __init__(self, cells: Cells, look: Look, width: int) -> None:
        self.cells, self.look, self.width = cells, look, max(width - 2 * MARGIN, 40)
        self.chips = chips_for(look)
        self._rows: dict[int, Row] = {}

    @abstractmethod
    def lay_out(self, start: int) -> Row: ...

    @abstractmethod
    def paint(self, painter: QPainter, row: Row, y: int) -> None: ...

    def right_edge(self, row: Row) -> float:
        return max((box.x + box.width for box in row.boxes), default=0)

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
        self._digit = QFontMetricsF(self.chips.small).horizontalAdvance("0") * with_ids
        self.box_height = self.chips.height
        self.height = round(self.box_height + (20 if with_ids else 5) * self.chips.unit)
        self._band = band_for(look)

    def lay_out(self, start: int) -> Row:
        boxes: list[Box] = []
        x, measure, digit = 0, self.chips.width, self._digit
        gap = round(2 * self.look.zoom)
        for cell in self.cells.onwards(start):
            width = measure(cell.label)
            room = max(width, round(digit * (len(str(cell.label.id)) + 0.7))) if digit else width
            if boxes and (cell.starts_line or x + room > self.width):
                if self.cells.is_running_text and continues_character(cell.label):
                    boxes = _up_to_whole_character(boxes)
                break
            boxes.append(Box(cell, MARGIN + x + (room - width) // 2, width))
            x += room + gap
        data = b" ".join([box.cell.label.data for box in boxes])
        headroom = self._band.height if self.cells.is_running_text and is_partial(data) else 0
        return Row(start, boxes[-1].cell.stop, boxes, headroom=headroom)

    def brackets(self, row: Row) -> Iterator[Bracket]:
        """Yields a bracket for each split character, or for the part of it in this row."""
        boxes, cells, edges = row.boxes, self.cells, self.chips.edges
        earlier = cells.backwards(boxes[0].cell.start - 1) if boxes[0].cell.start else iter(())
        before = list(islice(earlier, MOST_NEIGHBOURS))[::-1]
        after = islice(cells.onwards(boxes[-1].cell.stop), MOST_NEIGHBOURS)
        labels = [cell.label for cell in (*before, *(box.cell for box in boxes), *after)]
        for character, first, last in split_characters(labels):
            start, end = first.token - len(before), last.token - len(before)
            if end < 0 or start >= len(boxes):
                continue
            ends = (start >= 0, end < len(boxes))
            head, tail = boxes[max(start, 0)], boxes[min(end, len(boxes) - 1)]
            left = head.x + (edges(head.cell.label)[first.part] + 1 if ends[0] else 0)
            right = tail.x + (edges(tail.cell.label)[last.part + 1] - 1 if ends[1] else tail.width)
            yield Bracket(character, int(left), int(right - left), ends)

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        picture, ratio = self.chips.picture, painter.device().devicePixelRatioF()
        as_pixels = painter.paintEngine().type() == QPaintEngine.Type.Raster
        for cell, x, width in row.boxes:
            if as_pixels:
                painter.drawPixmap(int(x), y, picture(cell.label, cell.slot, cell.mark, ratio))
            else:
                self.chips.paint(painter, x, y, cell.label, cell.slot, cell.mark)
            if cell.underlined:
                unit = self.chips.unit
                line = QRectF(x - unit, y + self.box_height + 1, width + 2 * unit, 2.5 * unit)
                painter.fillRect(line, self.look.colour("good"))
            if cell.after_loss:
                paint_loss(painter, self.look, x, y)
        if row.headroom:
            for character, x, width, ends in self.brackets(row):
                self._band.paint(painter, x, y - row.headroom, character, width, ends)
        if self._digit:
            top = y + self.box_height + round(3 + 2.5 * self.chips.unit)  # clear of any underline
            painter.setFont(self.chips.small)
            painter.setPen(self.look.colour("muted"))
            for cell, x, width in row.boxes:
                place = QRectF(x + width / 2 - 100, top, 200, self.height)
                painter.drawText(place, Qt.AlignmentFlag.AlignHCenter, str(cell.label.id))


def _up_to_whole_character(boxes: list[Box]) -> list[Box]:
    """Cuts a row back to wrap between characters, if a token near its end starts with one."""
    for count in range(len(boxes) - 1, max(len(boxes) - 1 - MOST_NEIGHBOURS, 0), -1):
        if not continues_character(boxes[count].cell.label):
            return boxes[:count]
    return boxes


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

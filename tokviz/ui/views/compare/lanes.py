"""The same text under each tokenizer, in rows that stay aligned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice, takewhile
from math import ceil

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tokviz.engine.compare.alignment import Alignment
from tokviz.engine.tokenizer.labels import Label, label_of_text, labels_of, printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.style.colours import SLOTS, series_colour
from tokviz.report.table_formats import TextTable
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import Cell, Cells
from tokviz.ui.tokens.character_band import band_for, brackets_over, needs_band
from tokviz.ui.tokens.chips import NEUTRAL
from tokviz.ui.tokens.reading_order import Spot, spots_of
from tokviz.ui.tokens.rows import MARGIN, Box, Row, Rows
from tokviz.ui.tokens.shaped_line import MOST_CHARACTERS, ShapedLine, fitting_length

_PRESENTED_ZOOM = 1.35


class SegmentCells(Cells):
    """Cells that are each a segment of the text, and not a token."""

    is_running_text = True

    def __init__(
        self, alignment: Alignment, tokenizers: Sequence[Tokenizer], numbers: Sequence[int]
    ) -> None:
        super().__init__(len(alignment))
        self.alignment, self.tokenizers, self.numbers = alignment, tokenizers, numbers

    def make(self, start: int, stop: int) -> list[Cell]:
        text, edges, cells = self.alignment.text, self.alignment.edges, []
        for at in range(start, stop):
            own, earlier = text[edges[at] : edges[at + 1]], text[edges[max(at - 1, 0)] : edges[at]]
            # A line break ends the segment before, or for those that drop it, leads this one.
            leads = "\n" in own[: len(own) - len(own.lstrip())]
            ended = "\n" in earlier.lstrip() or (earlier.isspace() and "\n" in earlier)
            starts_line = bool(own.strip()) and (leads or ended)
            remark = "The tokens differ here." if self.alignment.differs[at] else ""
            cells.append(Cell(at, at + 1, label_of_text(own), NEUTRAL, starts_line, remark=remark))
        return cells

    def labels(self, segment: int) -> list[list[Label]]:
        return [
            [labels_of(tokenizer)[i] for i in self.alignment.ids_in(lane, segment).tolist()]
            for lane, tokenizer in enumerate(self.tokenizers)
        ]

    def as_table(self) -> TextTable:
        def row(segment: int) -> list[str]:
            (cell,) = self.make(segment, segment + 1)
            lanes = (" ".join(map(str, labels)) for labels in self.labels(segment))
            return [str(cell.label), *lanes, "yes" if self.alignment.differs[segment] else ""]

        names = [printable(tokenizer.meta.name) for tokenizer in self.tokenizers]
        return TextTable(["Text", *names, "Differs"], map(row, range(self.count)))


@dataclass(frozen=True)
class _ChipLanes(Row):
    bands: list[int]  # for each lane, the height of the characters above its bytes


@dataclass(frozen=True)
class _FlowingLanes(Row):
    line: ShapedLine


class _Lanes(Rows):
    """What both kinds of rows share: the names on the left, and the mark under a difference."""

    def __init__(self, cells: SegmentCells, look: Look, width: int, extra_lanes: int) -> None:
        if look.presenting:  # they have the whole screen then
            look = replace(look, zoom=look.zoom * _PRESENTED_ZOOM)
        super().__init__(cells, look, width)
        self._segments, self._gutter = cells, round(112 * look.zoom)
        self._room, self._pitch = self.width - self._gutter, self.chips.height + 2
        self.box_height = self._pitch * (len(cells.tokenizers) + extra_lanes) + 4
        self.height = self.box_height + round(14 * look.zoom)

    def _slot(self, segment: int, place: int) -> int:
        differs = self._segments.alignment.differs[segment]
        return (segment + 3 * place) % SLOTS if differs else NEUTRAL

    def _paint_name(self, painter: QPainter, lane: int | None, top: int) -> None:
        """Paints the name of a lane's tokenizer, or for None the heading of the source row."""
        area, name = QRectF(10, top, self._gutter - 14, self.chips.height), "Text"
        if lane is not None:
            name = self._segments.tokenizers[lane].meta.name
            colour = QColor(series_colour(self._segments.numbers[lane]))
            painter.fillRect(QRectF(1, top + 4, 4, area.height() - 8), colour)
        painter.setFont(self.look.prose(12))
        painter.setPen(self.look.colour("muted"))
        name = painter.fontMetrics().elidedText(
            name, Qt.TextElideMode.ElideMiddle, int(area.width())
        )
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)

    def _mark_differences(self, painter: QPainter, row: Row, y: int) -> None:
        for cell, x, width in row.boxes:
            if self._segments.alignment.differs[cell.start]:
                mark = QRectF(x + 1, y + self.box_height + 1, width - 2, round(3 * self.look.zoom))
                painter.fillRect(mark, self.look.colour("amber"))


class LaneRows(_Lanes):
    """Each segment as a column: its text, and under that each tokenizer's chips."""

    def __init__(self, cells: SegmentCells, look: Look, width: int) -> None:
        super().__init__(cells, look, width, extra_lanes=1)
        self._font, self._band = self.look.prose(15), band_for(self.look)

    def _source(self, cell: Cell) -> str:
        return "".join(text for text, style in cell.label.parts if style == "text")

    def _natural_width(self, cell: Cell, lanes: list[list[Label]]) -> int:
        source = ceil(QFontMetricsF(self._font).horizontalAdvance(self._source(cell)))
        return (
            max(source, *(sum(self.chips.width(each) + 1 for each in lane) for lane in lanes)) + 3
        )

    def lay_out(self, start: int) -> Row:
        cells, widths, bands = list[Cell](), list[int](), [0] * len(self._segments.tokenizers)
        for cell in self.cells.onwards(start):
            lanes = self._segments.labels(cell.start)
            width = min(self._natural_width(cell, lanes), self._room) + 1
            if cells and (cell.starts_line or sum(widths) + width > self._room):
                break
            cells.append(cell)
            widths.append(width)
            # The source row serves as the band of a lone character.
            for lane, labels in enumerate(lanes if len(self._source(cell)) > 1 else ()):
                if needs_band(labels):
                    bands[lane] = self._band.height
        spots, right_to_left = self.in_reading_order(
            cells, widths, MARGIN + self._gutter, self._room
        )
        placed = list(zip(cells, spots, widths, strict=True))
        return _ChipLanes(
            start,
            cells[-1].stop,
            [Box(cell, spot.left, width - 1) for cell, spot, width in placed],
            bands,
            headroom=sum(bands),
            right_to_left=right_to_left,
            mirrored=frozenset(cell.start for cell, spot, _ in placed if spot.mirrored),
        )

    def area(self, row: Row, box: Box, y: int) -> QRectF:
        return super().area(row, box, y).adjusted(0, -row.headroom, 0, 0)

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        assert isinstance(row, _ChipLanes)
        first = y - row.headroom + 2
        tops = list(accumulate((self._pitch + band for band in row.bands), initial=first))
        for lane, top in zip([None, *range(len(row.bands))], tops, strict=True):
            self._paint_name(painter, lane, top)
        self._mark_differences(painter, row, y)
        for box in row.boxes:
            self._paint_segment(painter, row, box, tops)

    def _paint_segment(self, painter: QPainter, row: _ChipLanes, box: Box, tops: list[int]) -> None:
        cell, chips, mirrored = box.cell, self.chips, box.cell.start in row.mirrored
        lanes = self._segments.labels(cell.start)
        natural = self._natural_width(cell, lanes)
        painter.save()
        painter.translate(box.x, 0)
        painter.scale(min(box.width / natural, 1), 1)
        painter.setFont(self._font)
        painter.setPen(self.look.colour("text"))
        painter.setLayoutDirection(
            Qt.LayoutDirection.RightToLeft if mirrored else Qt.LayoutDirection.LeftToRight
        )
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        painter.drawText(QRectF(0, tops[0], natural, chips.height), centred, self._source(cell))
        painter.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
        for labels, band, top in zip(lanes, row.bands, tops[1:], strict=True):
            widths = [chips.width(label) + 1 for label in labels]
            left = (natural + 1 - sum(widths)) // 2
            spots = [Spot(left + x, turned) for x, turned in spots_of(labels, widths, mirrored)]
            for place, (label, spot) in enumerate(zip(labels, spots, strict=True)):
                slot = self._slot(cell.start, place)
                chips.stamp(painter, spot.left, top, label, slot, "", spot.mirrored)
            if band:
                self._band.paint(painter, top - band, brackets_over(chips, labels, spots))
        painter.restore()


class FlowingLaneRows(_Lanes):
    """The same line of text once for each tokenizer, with its tokens' colours behind it."""

    def __init__(self, cells: SegmentCells, look: Look, width: int) -> None:
        super().__init__(cells, look, width, extra_lanes=0)
        self._font = self.look.prose(16)

    def lay_out(self, start: int) -> Row:
        text, edges = self._segments.alignment.text, self._segments.alignment.edges
        begin = int(edges[start])
        fitting = fitting_length(text[begin : begin + MOST_CHARACTERS], self._font, self._room)

        def belongs(cell: Cell) -> bool:
            fits = not cell.starts_line and edges[cell.stop] <= begin + fitting
            return cell.start == start or bool(fits)

        cells = list(takewhile(belongs, self.cells.onwards(start)))
        span = (begin, int(edges[cells[-1].stop]))
        line = ShapedLine(text, span, self._font, MARGIN + self._gutter, self._room)
        boxes = line.boxes((cell, edges[cell.start], edges[cell.stop]) for cell in cells)
        return _FlowingLanes(start, cells[-1].stop, boxes, line, right_to_left=line.right_to_left)

    def _token_spans(self, row: Row, lane: int) -> Iterator[tuple[Cell, int, int]]:
        alignment = self._segments.alignment
        for cell in islice(self.cells.onwards(row.start), row.stop - row.start):
            first, stop = alignment.firsts[lane][cell.start : cell.stop + 1]
            for place, (start, end) in enumerate(alignment.offsets[lane][first:stop].tolist()):
                yield cell._replace(slot=self._slot(cell.start, place)), start, end

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        assert isinstance(row, _FlowingLanes)
        self._mark_differences(painter, row, y)
        for lane in range(len(self._segments.tokenizers)):
            top = y + 2 + lane * self._pitch
            self._paint_name(painter, lane, top)
            for cell, x, width in row.line.boxes(self._token_spans(row, lane)):
                area = QRectF(x + 0.5, top, max(width - 1, 1), self.chips.height)
                painter.fillRect(area, self.chips.fill(cell.slot))
            painter.setPen(self.look.colour("text"))
            row.line.paint(painter, top, self.chips.height)

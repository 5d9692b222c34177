"""The same text under each tokenizer, in rows that stay aligned."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from tokviz.engine.compare.alignment import Alignment
from tokviz.engine.tokenizer.labels import Label, label_of_text, labels_of, printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.style.colours import series_colour
from tokviz.report.table_formats import TextTable
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import Cell, Cells
from tokviz.ui.tokens.chips import NEUTRAL
from tokviz.ui.tokens.rows import MARGIN, Box, Row, Rows

_PRESENTED_ZOOM = 1.35


class SegmentCells(Cells):
    """Cells that are each a segment of the text, and not a token."""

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


class LaneRows(Rows):
    def __init__(self, cells: SegmentCells, look: Look, width: int) -> None:
        if look.presenting:  # they have the whole screen then
            look = replace(look, zoom=look.zoom * _PRESENTED_ZOOM)
        super().__init__(cells, look, width)
        self._segments, self._gutter = cells, round(112 * look.zoom)
        self._pitch = self.chips.height + 2
        self.box_height = self._pitch * len(cells.tokenizers) + 4
        self.height = self.box_height + round(14 * look.zoom)

    def _natural_width(self, lanes: list[list[Label]]) -> int:
        return max(sum(self.chips.width(label) + 1 for label in lane) for lane in lanes) + 3

    def lay_out(self, start: int) -> Row:
        boxes: list[Box] = []
        x = self._gutter
        for cell in self.cells.onwards(start):
            width = min(
                self._natural_width(self._segments.labels(cell.start)), self.width - self._gutter
            )
            if boxes and (cell.starts_line or x + width > self.width):
                break
            boxes.append(Box(cell, MARGIN + x, width))
            x += width + 1
        return Row(start, boxes[-1].cell.stop, boxes)

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        look, segments, chips = self.look, self._segments, self.chips
        painter.setFont(look.prose(12))
        for lane, (tokenizer, number) in enumerate(
            zip(segments.tokenizers, segments.numbers, strict=True)
        ):
            area = QRectF(10, y + 2 + lane * self._pitch, self._gutter - 14, chips.height)
            painter.fillRect(
                QRectF(1, area.top() + 4, 4, area.height() - 8), QColor(series_colour(number))
            )
            painter.setPen(look.colour("muted"))
            name = painter.fontMetrics().elidedText(
                tokenizer.meta.name, Qt.TextElideMode.ElideMiddle, int(area.width())
            )
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)
        for cell, x, width in row.boxes:
            lanes, differs = segments.labels(cell.start), segments.alignment.differs[cell.start]
            if differs:
                mark = QRectF(x + 1, y + self.box_height + 1, width - 2, round(3 * look.zoom))
                painter.fillRect(mark, look.colour("amber"))
            painter.save()
            painter.translate(x + 2, y + 2)
            painter.scale(min(width / self._natural_width(lanes), 1), 1)
            for lane, labels in enumerate(lanes):
                left = 0
                for place, label in enumerate(labels):
                    slot = (
                        (cell.start + 3 * place) % len(look.palette.fills) if differs else NEUTRAL
                    )
                    picture = chips.picture(label, slot, "", painter.device().devicePixelRatioF())
                    painter.drawPixmap(left, lane * self._pitch, picture)
                    left += chips.width(label) + 1
            painter.restore()

"""Text that is shaped a line at a time, with the tokens' colours painted behind it."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import islice, takewhile

import regex
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from tokviz.engine.document import losses
from tokviz.engine.document.document import DocumentToken
from tokviz.engine.pipeline.columns import INSERTED
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import Cell, TokenCells
from tokviz.ui.tokens.rows import MARGIN, ChipRows, Row, Rows, paint_loss
from tokviz.ui.tokens.shaped_line import GRAPHEME, MOST_CHARACTERS, ShapedLine, fitting_length

_INVISIBLE = regex.compile(r"(?![ \n\t])[\p{C}\p{Z}]")


@dataclass(frozen=True)
class _ShapedRow(Row):
    line: ShapedLine
    invisible: list[tuple[float, float]]
    dropped: list[float]


class FlowingRows(Rows):
    def __init__(self, cells: TokenCells, look: Look, width: int) -> None:
        super().__init__(cells, look, width)
        self.document = cells.document
        self._font = look.prose(17)
        self._inserted = ChipRows(cells, look, width)
        self.box_height, self.height = round(28 * look.zoom), round(32 * look.zoom)

    def lay_out(self, start: int) -> Row:
        most = max(self.width // round(5 * self.look.zoom), 8)
        line = takewhile(lambda c: c.start == start or not c.starts_line, self.cells.onwards(start))
        cells = list(islice(line, most))
        tokens = self.document.tokens(start, start + len(cells) + 1)
        alike = len(list(takewhile(lambda t: _is_inserted(t) == _is_inserted(tokens[0]), tokens)))
        if _is_inserted(tokens[0]):  # these have no text, and stand as chips in rows of their own
            boxes = self._inserted.lay_out(start).boxes[:alike]
            return Row(start, boxes[-1].cell.stop, boxes)
        cells = cells[:alike]
        begin = self._edge(start, tokens[0])
        edges = [
            self._edge(start + n, token) for n, token in enumerate(tokens[1 : len(cells) + 1], 1)
        ]
        edges += [self.document.encoded_length] * (len(cells) - len(edges))
        count = self._fitting(begin, edges, tokens)
        end = max(edges[count - 1], tokens[count - 1].end)
        return self._shape(cells[:count], tokens[:count], begin, min(end, begin + MOST_CHARACTERS))

    def _edge(self, index: int, token: DocumentToken) -> int:
        """Returns where a row that starts with this token begins. Some text belongs to no token."""
        before = self.document[index - 1] if index and (token.starts_line or index < 9) else None
        if not index or (before and _is_inserted(before) and not before.start):
            return 0
        if before:
            return self.document.text.rfind("\n", before.end, token.start) + 1 or token.start
        return token.start

    def _fitting(self, begin: int, edges: list[int], tokens: list[DocumentToken]) -> int:
        """Counts how many tokens fit, without a cut through a grapheme if that can be helped."""
        text = self.document.text[begin : min(edges[-1], begin + MOST_CHARACTERS)]
        fitting = fitting_length(text, self._font, self.width)
        count = max(bisect_right(edges, begin + fitting), 1)
        if count == len(edges):
            return count
        whole = {begin + match.end() for match in GRAPHEME.finditer(text, 0, fitting + 40)}
        clean = (n for n in range(count, 0, -1) if tokens[n - 1].end <= edges[n - 1] in whole)
        return next(clean, count)

    def _shape(self, cells: list[Cell], tokens: list[DocumentToken], begin: int, end: int) -> Row:
        text = self.document.text
        line = ShapedLine(text, (begin, end), self._font, MARGIN, self.width)
        spans = [(cell, token.start, token.end) for cell, token in zip(cells, tokens, strict=True)]
        # A joiner inside a grapheme does its work there, and is no surprise.
        unseen = (match.start() for match in _INVISIBLE.finditer(text, begin, end))
        dropped = losses.dropped_characters(self.document, begin, end)
        return _ShapedRow(
            cells[0].start,
            cells[-1].stop,
            line.boxes(spans),
            line,
            [line.extent(at) for at in unseen if line.starts_grapheme(at)],
            [sum(line.extent(at)) / 2 for at in dropped],
            right_to_left=line.right_to_left,
        )

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        if not isinstance(row, _ShapedRow):
            self._inserted.paint(painter, row, y + (self.box_height - self.chips.height) // 2)
            return
        look = self.look
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for cell, x, width in row.boxes:
            kind, area = cell.label.kind, QRectF(x + 0.5, y, max(width - 1, 1), self.box_height)
            pill, wrong = kind in ("special", "added"), kind == "unknown" or bool(cell.mark)
            edge = (
                QPen(look.colour("error"), 1.5, Qt.PenStyle.DashLine)
                if wrong
                else QPen(look.colour("special"))
            )
            painter.setPen(edge if pill or wrong else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(self.chips.fill(cell.slot if kind == "normal" else -1))
            radius = self.box_height / 3 if pill else 2
            painter.drawRoundedRect(area, radius, radius)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(look.colour("error"), 1, Qt.PenStyle.DotLine))
        for left, right in row.invisible:
            painter.drawRect(QRectF(left - 1, y + 3, right - left + 2, self.box_height - 6))
        painter.setPen(look.colour("text"))
        row.line.paint(painter, y, self.box_height)
        for x in row.dropped:
            paint_loss(painter, look, x, y)


def _is_inserted(token: DocumentToken) -> bool:
    return token.piece == INSERTED

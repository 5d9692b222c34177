"""Text that is shaped a line at a time, with the tokens' colours painted behind it.

Shaping token by token would break joined scripts, emoji sequences and right-to-left runs.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

import regex
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPen, QTextLayout, QTextLine, QTextOption

from tokviz.engine.document import losses
from tokviz.engine.document.document import DocumentToken
from tokviz.engine.pipeline.columns import INSERTED
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import Cell, TokenCells
from tokviz.ui.tokens.rows import MARGIN, Box, ChipRows, Row, Rows, paint_loss
from tokviz.ui.widgets.utf16 import Utf16

_GRAPHEME = regex.compile(r"\X")
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}\u202b\u202e\u2067]")
_STRONG = regex.compile(r"[\p{bc=L}\p{bc=R}\p{bc=AL}]")
_INVISIBLE = regex.compile(r"(?![ \n\t])[\p{C}\p{Z}]")
# One character for one, so that positions hold.
_SHOWN = {0x0A: "↵", 0x0D: "␍", 0x09: "→", 0x2028: "↵", 0x2029: "¶", 0xFEFF: "\u2060"}
_SHOWN |= {code: chr(0x2400 + code) for code in range(32) if code not in _SHOWN}
_MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class _ShapedRow(Row):
    layout: QTextLayout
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
        return self._shape(cells[:count], tokens[:count], begin, min(end, begin + _MOST_CHARACTERS))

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
        text = self.document.text[begin : min(edges[-1], begin + _MOST_CHARACTERS)]
        layout = self._lay_text(text, self.width, right_to_left=False)  # must outlive its line
        fitting = Utf16(text).position(layout.lineAt(0).textLength())
        count = max(bisect_right(edges, begin + fitting), 1)
        if count == len(edges):
            return count
        whole = {begin + match.end() for match in _GRAPHEME.finditer(text, 0, fitting + 40)}
        clean = (n for n in range(count, 0, -1) if tokens[n - 1].end <= edges[n - 1] in whole)
        return next(clean, count)

    def _lay_text(
        self, text: str, width: int, *, right_to_left: bool, wraps: bool = True
    ) -> QTextLayout:
        layout, option = QTextLayout(text.translate(_SHOWN), self._font), QTextOption()
        modes, directions = QTextOption.WrapMode, Qt.LayoutDirection
        option.setWrapMode(modes.WrapAtWordBoundaryOrAnywhere if wraps else modes.NoWrap)
        option.setTextDirection(directions.RightToLeft if right_to_left else directions.LeftToRight)
        side = Qt.AlignmentFlag.AlignRight if right_to_left else Qt.AlignmentFlag.AlignLeft
        option.setAlignment(side | Qt.AlignmentFlag.AlignAbsolute)
        option.setFlags(QTextOption.Flag.IncludeTrailingSpaces)
        layout.setTextOption(option)
        layout.setCacheEnabled(True)
        layout.beginLayout()
        layout.createLine().setLineWidth(width)
        layout.endLayout()
        return layout

    def _shape(self, cells: list[Cell], tokens: list[DocumentToken], begin: int, end: int) -> Row:
        whole = self.document.text
        text, earliest = whole[begin:end], max(begin - 5000, 0)
        strong = _STRONG.search(whole, whole.rfind("\n", earliest, begin) + 1 or earliest, end)
        right_to_left = bool(strong and _RIGHT_TO_LEFT.match(strong[0]))
        layout = self._lay_text(text, self.width, right_to_left=right_to_left, wraps=False)
        cuts = [0, *(match.end() for match in _GRAPHEME.finditer(text))]
        extents = _extents(layout.lineAt(0), text, cuts, right_to_left)
        sharers: list[list[Cell]] = [[] for _ in extents]
        for cell, token in zip(cells, tokens, strict=True):
            first = max(bisect_right(cuts, token.start - begin) - 1, 0)
            for each in sharers[first : bisect_left(cuts, token.end - begin)]:
                each.append(cell)

        def extent(at: int) -> tuple[float, float]:
            return extents[bisect_right(cuts, at) - 1]

        # A joiner inside a grapheme does its work there, and is no surprise.
        unseen = [match.start() for match in _INVISIBLE.finditer(text) if match.start() in cuts]
        dropped = losses.dropped_characters(self.document, begin, end)
        return _ShapedRow(
            cells[0].start,
            cells[-1].stop,
            _boxes(extents, sharers, right_to_left),
            layout,
            list(map(extent, unseen)),
            [sum(extent(at - begin)) / 2 for at in dropped],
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
        metrics = QFontMetricsF(self._font)
        baseline = y + (self.box_height + metrics.ascent() - metrics.descent()) / 2
        painter.setPen(look.colour("text"))
        row.layout.draw(painter, QPointF(MARGIN, baseline - row.layout.lineAt(0).ascent()))
        for x in row.dropped:
            paint_loss(painter, look, x, y)


def _is_inserted(token: DocumentToken) -> bool:
    return token.piece == INSERTED


def _extents(
    line: QTextLine, text: str, cuts: list[int], right_to_left: bool
) -> list[tuple[float, float]]:
    """Returns the left and right edge of each grapheme."""
    units = cuts if text.isascii() else list(map(Utf16(text).units, cuts))

    def x_of(unit: int) -> float:
        found: tuple[float, int] = line.cursorToX(unit)  # type: ignore[assignment]
        return MARGIN + found[0]

    if not (right_to_left or _RIGHT_TO_LEFT.search(text)):
        return list(pairwise(map(x_of, units)))
    # Where the direction turns, a cursor position has two places, and only glyphs can tell.
    extents = []
    for start, end in pairwise(units):
        left, right = sorted((x_of(start), x_of(end)))
        boxes = [run.boundingRect() for run in line.glyphRuns(start, end - start)]
        inked = sum(box.width() for box in boxes)
        if boxes and not 0.4 * inked - 1 < right - left < inked + 1:
            left = MARGIN + min(box.left() for box in boxes)
            right = left + inked
        extents.append((left, right))
    return extents


def _boxes(
    extents: list[tuple[float, float]], sharers: list[list[Cell]], right_to_left: bool
) -> list[Box]:
    """Returns the boxes behind the text.

    Tokens that share a grapheme get a stripe of it each. Touching stripes of a token join.
    """
    stripes = []
    for (left, right), cells in zip(extents, sharers, strict=True):
        width = (right - left) / max(len(cells), 1)
        ordered = cells[::-1] if right_to_left else cells
        stripes += [Box(cell, left + n * width, width) for n, cell in enumerate(ordered)]
    boxes: list[Box] = []
    for box in sorted(stripes, key=lambda box: box.x):
        if boxes and boxes[-1].cell is box.cell and box.x - boxes[-1].x - boxes[-1].width < 2:
            last = boxes.pop()
            box = Box(box.cell, last.x, max(box.x + box.width - last.x, last.width))
        boxes.append(box)
    return boxes

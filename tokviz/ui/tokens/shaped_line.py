"""One line of text, shaped as a whole, and where on it each token's characters lie.

Shaping token by token would break joined scripts, emoji sequences and right-to-left runs.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise

import regex
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QTextLayout, QTextLine, QTextOption

from tokviz.report.style.direction import STRONG, starts_right_to_left
from tokviz.ui.tokens.cells import Cell
from tokviz.ui.tokens.rows import Box
from tokviz.ui.widgets.utf16 import Utf16

GRAPHEME = regex.compile(r"\X")
MOST_CHARACTERS = 2000  # in one line
_TURNS_DIRECTION = regex.compile(r"[\p{bc=R}\p{bc=AL}\u202b\u202e\u2067]")
# One character for one, so that positions hold.
_SHOWN = {0x0A: "↵", 0x0D: "␍", 0x09: "→", 0x2028: "↵", 0x2029: "¶", 0xFEFF: "\u2060"}
_SHOWN |= {code: chr(0x2400 + code) for code in range(32) if code not in _SHOWN}
_FARTHEST_LINE_START = 5000  # characters


def is_in_right_to_left_line(text: str, begin: int, end: int) -> bool:
    """Tells the direction of the line of which this span is a part."""
    earliest = max(begin - _FARTHEST_LINE_START, 0)
    first = STRONG.search(text, text.rfind("\n", earliest, begin) + 1 or earliest, end)
    return bool(first and starts_right_to_left(first[0]))


def fitting_length(text: str, font: QFont, width: int) -> int:
    """Counts the characters that fit into one line, which ends between words if it can."""
    layout = _lay_text(text, font, width, right_to_left=False, wraps=True)  # must outlive its line
    return Utf16(text).position(layout.lineAt(0).textLength())


class ShapedLine:
    def __init__(self, text: str, span: tuple[int, int], font: QFont, left: int, width: int):
        """Shapes this span of the text, for the room of this `width` that starts at `left`."""
        self._begin, self._font, self._left = span[0], font, left
        self.right_to_left = is_in_right_to_left_line(text, *span)
        own = text[slice(*span)]
        self._layout = _lay_text(own, font, width, right_to_left=self.right_to_left, wraps=False)
        self._cuts = [0, *(match.end() for match in GRAPHEME.finditer(own))]
        extents = _extents(self._layout.lineAt(0), own, self._cuts, self.right_to_left)
        self._extents = [(left + start, left + end) for start, end in extents]

    def starts_grapheme(self, position: int) -> bool:
        return position - self._begin in self._cuts

    def extent(self, position: int) -> tuple[float, float]:
        """Returns the left and right edge of the grapheme at this place in the whole text."""
        return self._extents[bisect_right(self._cuts, position - self._begin) - 1]

    def boxes(self, spans: Iterable[tuple[Cell, int, int]]) -> list[Box]:
        """Returns the boxes behind these cells' spans, from left to right.

        Cells that share a grapheme get a stripe of it each. Touching stripes of a cell join.
        """
        sharers: list[list[Cell]] = [[] for _ in self._extents]
        for cell, start, end in spans:
            first = max(bisect_right(self._cuts, start - self._begin) - 1, 0)
            for each in sharers[first : bisect_left(self._cuts, end - self._begin)]:
                each.append(cell)
        stripes = []
        for (left, right), cells in zip(self._extents, sharers, strict=True):
            width = (right - left) / max(len(cells), 1)
            ordered = cells[::-1] if self.right_to_left else cells
            stripes += [Box(cell, left + n * width, width) for n, cell in enumerate(ordered)]
        boxes: list[Box] = []
        for box in sorted(stripes, key=lambda box: box.x):
            if boxes and boxes[-1].cell is box.cell and box.x - boxes[-1].x - boxes[-1].width < 2:
                last = boxes.pop()
                box = Box(box.cell, last.x, max(box.x + box.width - last.x, last.width))
            boxes.append(box)
        return boxes

    def paint(self, painter: QPainter, top: float, height: float) -> None:
        metrics = QFontMetricsF(self._font)
        baseline = top + (height + metrics.ascent() - metrics.descent()) / 2
        self._layout.draw(painter, QPointF(self._left, baseline - self._layout.lineAt(0).ascent()))


def _lay_text(
    text: str, font: QFont, width: int, *, right_to_left: bool, wraps: bool
) -> QTextLayout:
    layout, option = QTextLayout(text.translate(_SHOWN), font), QTextOption()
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


def _extents(
    line: QTextLine, text: str, cuts: list[int], right_to_left: bool
) -> list[tuple[float, float]]:
    """Returns the left and right edge of each grapheme."""
    units = cuts if text.isascii() else list(map(Utf16(text).units, cuts))

    def x_of(unit: int) -> float:
        found: tuple[float, int] = line.cursorToX(unit)  # type: ignore[assignment]
        return found[0]

    if not (right_to_left or _TURNS_DIRECTION.search(text)):
        return list(pairwise(map(x_of, units)))
    # Where the direction turns, a cursor position has two places, and only glyphs can tell.
    extents = []
    for start, end in pairwise(units):
        left, right = sorted((x_of(start), x_of(end)))
        boxes = [run.boundingRect() for run in line.glyphRuns(start, end - start)]
        inked = sum(box.width() for box in boxes)
        if boxes and not 0.4 * inked - 1 < right - left < inked + 1:
            left = min(box.left() for box in boxes)
            right = left + inked
        extents.append((left, right))
    return extents

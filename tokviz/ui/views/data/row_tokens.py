"""The tokens of one row, with its mask, and lines where it is cut or a document starts."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from typing import NamedTuple

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from tokviz.engine.audit.sequences import CUT_AT
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.tokenizer.labels import Labels, label_of_text
from tokviz.report.style.colours import colour_slots
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import Cell, Cells
from tokviz.ui.tokens.chips import NEUTRAL, Mark
from tokviz.ui.tokens.rows import MARGIN, ChipRows, Row


class ShownTokens(NamedTuple):
    ids: IntArray
    trained: BoolArray
    lines: Mapping[int, str]  # the caption of a line before each of these positions
    cut: range = range(0)
    flagged: Collection[int] = ()


class RowCells(Cells):
    """A row's tokens. Each line is a cell too, so later tokens are further on."""

    is_running_text = True

    def __init__(self, labels: Labels, shown: ShownTokens) -> None:
        super().__init__(len(shown.ids) + len(shown.lines))
        self._labels, self._shown, self._slots = labels, shown, colour_slots(shown.ids)
        in_order = enumerate(sorted(shown.lines.items()))
        self.captions = {at + before: caption for before, (at, caption) in in_order}  # by cell
        self._line_cells = list(self.captions)

    def cell_of(self, position: int) -> int:
        """Returns the cell of a token, or of the line before it."""
        return position + sum(at < position for at in self._shown.lines)

    def make(self, start: int, stop: int) -> list[Cell]:
        return [
            self._line(at) if at in self.captions else self._token(at) for at in range(start, stop)
        ]

    def _line(self, at: int) -> Cell:
        line = Cell(at, at + 1, label_of_text(self.captions[at]), NEUTRAL, True)
        return line._replace(is_caption=True)

    def _token(self, at: int) -> Cell:
        position, ids = at - bisect_right(self._line_cells, at), self._shown.ids
        label, trained = self._labels[int(ids[position])], bool(self._shown.trained[position])
        follows_break = position > 0 and self._labels[int(ids[position - 1])].ends_line
        greyed = not trained and label.kind == "normal"
        mark: Mark = "padding" if greyed else ""
        if position in self._shown.flagged:
            mark = "wrong"
        state = "trained on" if trained else "not trained on"
        if position in self._shown.cut:
            state = "cut off"
        return Cell(
            at,
            at + 1,
            label,
            int(self._slots[position]) if trained else NEUTRAL,
            follows_break or at - 1 in self.captions,
            mark,
            underlined=trained,
            remark=f"id {label.id}, position {position:,}, {state}",
        )


class _RowsWithCut(ChipRows):
    def right_edge(self, row: Row) -> float:
        return MARGIN + self.width  # where the cut's caption ends

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        if not isinstance(self.cells, RowCells) or row.start not in self.cells.captions:
            super().paint(painter, row, y)
            return
        area, caption = (
            QRectF(MARGIN, y, self.width, self.box_height),
            self.cells.captions[row.start],
        )
        painter.setFont(self.look.prose(12))
        painter.setPen(
            QPen(
                self.look.colour("error" if caption.startswith(CUT_AT) else "muted"),
                1.5,
                Qt.PenStyle.DashLine,
            )
        )
        end = area.right() - painter.fontMetrics().horizontalAdvance(caption) - 12
        painter.drawLine(QLineF(area.left(), area.center().y(), end, area.center().y()))
        painter.drawText(area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, caption)


class RowCanvas(Canvas):
    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name, _RowsWithCut)

    def show_around(self, cells: Cells, index: int) -> None:
        self.set_selection(range(0), reveal=False)
        self.show_cells(cells)
        self.rewind()
        if index < cells.count:
            self._top = self.rows.moved(self.rows.holding(index).start, -(self._page // 2))

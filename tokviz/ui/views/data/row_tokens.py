"""The tokens of one row, with its mask, and a line where it is cut."""

from collections.abc import Collection

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from tokviz.engine.audit.rows import CheckedSequence
from tokviz.engine.tokenizer.labels import Labels, label_of_text
from tokviz.report.style.colours import colour_slots
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import Cell, Cells
from tokviz.ui.tokens.chips import NEUTRAL, Mark
from tokviz.ui.tokens.rows import MARGIN, ChipRows, Row


class RowCells(Cells):
    """A row's tokens. The line of the cut is a cell too, so later tokens are one further on."""

    is_running_text = True

    def __init__(
        self, labels: Labels, sequence: CheckedSequence, limit: int | None, flagged: Collection[int]
    ) -> None:
        assert sequence.ids is not None
        self._cut = sequence.cut_at(limit)
        super().__init__(sequence.length + bool(self._cut))
        self._labels, self._ids, self._trained = labels, sequence.ids, sequence.trained
        self._slots, self._flagged = colour_slots(sequence.ids), flagged
        self.line = self._cut.start if self._cut else self.count
        self.caption = f"cut at {limit or 0:,}"

    def make(self, start: int, stop: int) -> list[Cell]:
        line = Cell(self.line, self.line + 1, label_of_text(self.caption), NEUTRAL, True)
        line = line._replace(is_caption=True)
        return [line if at == self.line else self._token(at) for at in range(start, stop)]

    def _token(self, at: int) -> Cell:
        position = at - (at > self.line)
        label, trained = self._labels[int(self._ids[position])], bool(self._trained[position])
        follows_break = position > 0 and self._labels[int(self._ids[position - 1])].ends_line
        greyed = not trained and label.kind == "normal"
        mark: Mark = "padding" if greyed else ""
        if position in self._flagged:
            mark = "wrong"
        state = "trained on" if trained else "not trained on"
        if position in self._cut:
            state = "cut off"
        return Cell(
            at,
            at + 1,
            label,
            int(self._slots[position]) if trained else NEUTRAL,
            follows_break or at == self.line + 1,
            mark,
            underlined=trained,
            remark=f"id {label.id}, position {position:,}, {state}",
        )


class _RowsWithCut(ChipRows):
    def right_edge(self, row: Row) -> float:
        return MARGIN + self.width  # where the cut's caption ends

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        if not isinstance(self.cells, RowCells) or row.start != self.cells.line:
            super().paint(painter, row, y)
            return
        area, caption = QRectF(MARGIN, y, self.width, self.box_height), self.cells.caption
        painter.setFont(self.look.prose(12))
        painter.setPen(QPen(self.look.colour("error"), 1.5, Qt.PenStyle.DashLine))
        end = area.right() - painter.fontMetrics().horizontalAdvance(caption) - 12
        painter.drawLine(QLineF(area.left(), area.center().y(), end, area.center().y()))
        painter.drawText(area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, caption)


class RowCanvas(Canvas):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Tokens of the row", _RowsWithCut)

    def show_around(self, cells: Cells, index: int) -> None:
        self.set_selection(range(0), reveal=False)
        self.show_cells(cells)
        self.rewind()
        if index < cells.count:
            self._top = self.rows.moved(self.rows.holding(index).start, -(self._page // 2))

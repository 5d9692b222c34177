"""The spans of a piece that WordPiece or Unigram has weighed, as bars under its characters."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen

from tokviz.engine.explain.walkthrough.base import Candidate
from tokviz.engine.tokenizer.labels import Label
from tokviz.report.pages.bars import Bar, lattice_bars
from tokviz.report.style.direction import runs_right_to_left
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.chips import NEUTRAL, chips_for


class Lattice:
    def __init__(self, characters: list[Label], spans: list[Candidate], look: Look) -> None:
        self._characters, self._look, self._chips = characters, look, chips_for(look)
        self._column = max([round(62 * look.zoom), *map(self._chips.width, characters)])
        self._height = round(22 * look.zoom)
        self._mirrored = runs_right_to_left(characters)
        self._bars = lattice_bars(spans)
        rows = 1 + max((bar.row for bar in self._bars), default=0)
        self.size = QSizeF(self._column * len(characters), rows * (self._height + 4))

    @property
    def focus(self) -> QPointF | None:
        """The far corner of the step's own bar."""
        return next((self._area(bar).bottomRight() for bar in self._bars if bar.span.current), None)

    def _x(self, position: float) -> float:
        return self._column * (len(self._characters) - position if self._mirrored else position)

    def _area(self, bar: Bar) -> QRectF:
        left, right = sorted((self._x(bar.span.start), self._x(bar.span.end)))
        return QRectF(left + 2, bar.row * (self._height + 4), right - left - 4, self._height)

    def paint(self, painter: QPainter, visible: QRectF | None = None) -> None:
        look, chips = self._look, self._chips
        for at, label in enumerate(self._characters):
            chips.paint(
                painter, round(self._x(at + 0.5) - chips.width(label) / 2), 0, label, NEUTRAL
            )
        for bar in self._bars:
            span, area = bar.span, self._area(bar)
            if visible and not visible.intersects(area):
                continue
            painter.setBrush(look.colour("tint" if span.chosen else "paper"))
            painter.setPen(
                QPen(
                    look.colour("accent" if span.chosen or span.current else "border"),
                    1 + 1.5 * span.current,
                )
            )
            painter.drawRoundedRect(area, 4, 4)
            font = look.mono(12)
            font.setBold(span.chosen)
            painter.setFont(font)
            painter.setPen(look.colour("text"))
            inner, middle = area.adjusted(5, 0, -5, 0), Qt.AlignmentFlag.AlignVCenter
            painter.drawText(inner, middle, str(span.label))
            painter.setFont(look.prose(11))
            painter.setPen(look.colour("muted"))
            painter.drawText(inner, middle | Qt.AlignmentFlag.AlignRight, span.note)

"""The stretches of a piece that WordPiece or Unigram has weighed, as bars under its characters."""

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen

from tokviz.engine.explain.walkthrough.base import Candidate
from tokviz.engine.labels import Label
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.chips import NEUTRAL, chips_for


class Lattice:
    def __init__(self, characters: list[Label], spans: list[Candidate], look: Look) -> None:
        self._characters, self._look, self._chips = characters, look, chips_for(look)
        self._column = max([round(62 * look.zoom), *map(self._chips.width, characters)])
        self._height = round(22 * look.zoom)
        ends: list[int] = []  # of the last bar in each lane; spans come ordered by their start
        self._bars: list[tuple[Candidate, int]] = []
        for span in spans:
            lane = next((n for n, end in enumerate(ends) if end <= span.start), len(ends))
            ends[lane : lane + 1] = [span.end]
            self._bars.append((span, lane))
        self.size = QSizeF(self._column * len(characters), (len(ends) + 1) * (self._height + 4))

    @property
    def focus(self) -> float | None:
        """The x of the step's own bar."""
        return next((span.end * self._column for span, _ in self._bars if span.current), None)

    def paint(self, painter: QPainter, visible: QRectF | None = None) -> None:
        look, chips, column = self._look, self._chips, self._column
        for at, label in enumerate(self._characters):
            chips.paint(
                painter, at * column + (column - chips.width(label)) // 2, 0, label, NEUTRAL
            )
        for span, lane in self._bars:
            top, width = (lane + 1) * (self._height + 4), (span.end - span.start) * column
            area = QRectF(span.start * column + 2, top, width - 4, self._height)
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

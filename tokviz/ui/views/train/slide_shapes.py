"""Words, chips and boxes that are placed first and painted later, at any scale."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen

from tokviz.engine.tokenizer.labels import Label
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.phrase import Placed, paint_phrase

GAP = 8  # between chips


class Shapes:
    def __init__(self, look: Look) -> None:
        self.look = replace(look, zoom=1.0)
        self._shapes: list[Callable[[QPainter], object]] = []

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for paint_shape in self._shapes:
            paint_shape(painter)

    def phrase(self, placed: list[Placed], pixels: int) -> None:
        self._shapes.append(partial(paint_phrase, placed=placed, look=self.look, pixels=pixels))

    def flow(
        self, tokens: Sequence[Label], pixels: int, start: QPointF, width: float, pitch: float
    ) -> list[QRectF]:
        chips, boxes, x, y = chips_for(self.look, pixels), [], 0.0, 0.0
        for token in tokens:
            if x and x + chips.width(token) > width:
                x, y = 0, y + pitch
            boxes.append(QRectF(start.x() + x, start.y() + y, chips.width(token), chips.height))
            x += chips.width(token) + GAP
        return boxes

    def row_width(self, tokens: Sequence[Label], pixels: int) -> float:
        return sum(chips_for(self.look, pixels).width(token) + GAP for token in tokens)

    def advance(self, text: str, pixels: int) -> float:
        return QFontMetricsF(self.look.prose(pixels)).horizontalAdvance(text)

    def text(
        self, text: str, x: float, middle: float, pixels: int, ink: str = "text", bold: bool = False
    ) -> None:
        def paint_shape(painter: QPainter) -> None:
            font = self.look.prose(pixels)
            font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
            metrics = QFontMetricsF(font)
            painter.setFont(font)
            painter.setPen(self.look.colour(ink))
            painter.drawText(QPointF(x, middle + (metrics.ascent() - metrics.descent()) / 2), text)

        self._shapes.append(paint_shape)

    def chip(self, token: Label, box: QRectF, pixels: int, slot: int | None = None) -> None:
        chips = chips_for(self.look, pixels)
        self._shapes.append(lambda painter: chips.paint(painter, box.x(), box.y(), token, slot))

    def box(
        self, area: QRectF, colour: str, radius: float = 4, *, alpha: int = 255, filled: bool = True
    ) -> None:
        def paint_shape(painter: QPainter) -> None:
            ink = self.look.colour(colour, alpha)
            painter.setPen(Qt.PenStyle.NoPen if filled else QPen(ink, 3))
            painter.setBrush(ink if filled else Qt.BrushStyle.NoBrush)
            corner = radius if filled else 2 * radius
            painter.drawRoundedRect(area, corner, corner)

        self._shapes.append(paint_shape)

"""Words, chips and boxes that are placed first and painted later, at any scale."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen

from tokviz.engine.tokenizer.labels import Label
from tokviz.report.style.direction import runs_right_to_left
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.character_band import band_for, brackets_over
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.phrase import Placed, paint_phrase
from tokviz.ui.tokens.reading_order import Spot, spots_of

GAP = 8  # between chips
_BAND_ZOOM = 1.7


class Shapes:
    def __init__(self, look: Look) -> None:
        self.look = replace(look, zoom=1.0)
        self.band = band_for(replace(look, zoom=_BAND_ZOOM))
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

    def order_as_read(self, word: Sequence[Label], boxes: list[QRectF], pixels: int) -> list[bool]:
        """Moves each row's boxes into reading order, and puts split characters over their bytes.

        Tells for each box whether it is mirrored.
        """
        chips, right_to_left = chips_for(self.look, pixels), runs_right_to_left(word)
        mirrored = list[bool]()
        for top, in_row in groupby(boxes, QRectF.top):
            row, first = list(in_row), len(mirrored)
            widths, left = [box.width() + GAP for box in row], row[0].left()
            spots = spots_of(word[first : first + len(row)], widths, right_to_left)
            spots = [Spot(left + each.left, each.mirrored) for each in spots]
            for box, spot in zip(row, spots, strict=True):
                box.moveLeft(spot.left)
                mirrored.append(spot.mirrored)
            for character, x, width, ends in brackets_over(chips, word, spots, first):
                area = QRectF(x, top - self.band.height - GAP / 2, width, self.band.height)
                self._shapes.append(
                    partial(self.band.draw, area=area, character=character, ends=ends)
                )
        return mirrored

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

    def chip(
        self,
        token: Label,
        box: QRectF,
        pixels: int,
        slot: int | None = None,
        mirrored: bool | None = None,
    ) -> None:
        paint = chips_for(self.look, pixels).paint
        self._shapes.append(
            partial(paint, x=box.x(), y=box.y(), label=token, slot=slot, mirrored=mirrored)
        )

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

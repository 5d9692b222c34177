"""Paints one token."""

from functools import lru_cache
from itertools import accumulate
from math import ceil
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPaintEngine, QPainter, QPen, QPixmap

from tokviz.engine.tokenizer.labels import Label
from tokviz.report.style.colours import own_slot
from tokviz.report.style.direction import runs_right_to_left
from tokviz.ui.state.theme import Look

NEUTRAL = -1  # the colour slot of things that are not tokens
# "inserted" is by the post-processor, and "typed" is a special token in the user's own text.
Mark = Literal["", "wrong", "inserted", "typed", "padding"]
_PILLS = ("special", "added")
_SHADES, _OPACITY_A_SHADE = 10, 15  # of 255
_CACHE_SIZE = 8000
_RIGHT_TO_LEFT_MARK = "\u200f"


def shade(strength: float) -> int:
    """Gives the colour slot for a strength from 0 to 1. They lie below `NEUTRAL`."""
    return NEUTRAL - round(strength * _SHADES)


class Chips:
    """Chips at one size of font. Kinds differ in shape, so colour is never the only signal."""

    def __init__(self, look: Look, pixels: float) -> None:
        self.look = look
        self.font, self.small = look.mono(pixels), look.mono(pixels * 0.72)
        self._pill_font = look.mono(pixels * 0.87)
        self._metrics, self._small_metrics = QFontMetricsF(self.font), QFontMetricsF(self.small)
        self._pill_metrics = QFontMetricsF(self._pill_font)
        self.unit = pixels * look.zoom / 14
        self.height = round(24 * self.unit)
        self._padding = 2 * self.unit if pixels < 20 else 6 * self.unit
        self.width = lru_cache(4 * _CACHE_SIZE)(self._width)
        self.edges = lru_cache(_CACHE_SIZE)(self._edges)
        self._pictures = lru_cache(_CACHE_SIZE)(self._picture)

    def _part_width(self, label: Label, text: str, style: str) -> float:
        if style == "code":
            return self._small_metrics.horizontalAdvance(text) + 6 * self.unit
        return (self._pill_metrics if label.kind in _PILLS else self._metrics).horizontalAdvance(
            text
        )

    def _margin(self, label: Label) -> float:
        return 9 * self.unit if label.kind in _PILLS else self._padding

    def _width(self, label: Label) -> int:
        inside = sum(self._part_width(label, *part) for part in label.parts)
        return ceil(max(inside, 6 * self.unit) + 2 * self._margin(label))

    def _edges(self, label: Label) -> list[int]:
        """Returns where each part starts within the chip, and where the last one ends."""
        widths = (self._part_width(label, *part) for part in label.parts)
        return [round(edge) for edge in accumulate(widths, initial=self._margin(label))]

    def _picture(
        self, label: Label, slot: int, mark: Mark, ratio: float, mirrored: bool
    ) -> QPixmap:
        picture = QPixmap(ceil(self.width(label) * ratio), ceil(self.height * ratio))
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            self.paint(painter, 0, 0, label, slot, mark, mirrored)
        return picture

    def stamp(
        self,
        painter: QPainter,
        x: float,
        y: int,
        label: Label,
        slot: int,
        mark: Mark,
        mirrored: bool,
    ) -> None:
        """Paints a chip from a kept picture, which is far quicker, except into a vector file."""
        if painter.paintEngine().type() == QPaintEngine.Type.Raster:
            ratio = painter.device().devicePixelRatioF()
            painter.drawPixmap(int(x), y, self._pictures(label, slot, mark, ratio, mirrored))
        else:
            self.paint(painter, x, y, label, slot, mark, mirrored)

    def fill(self, slot: int) -> QColor:
        if slot < NEUTRAL:
            return self.look.colour("caution", _OPACITY_A_SHADE * (NEUTRAL - slot))
        return (
            self.look.colour("neutral")
            if slot == NEUTRAL
            else QColor(self.look.palette.fills[slot])
        )

    def paint(
        self,
        painter: QPainter,
        x: float,
        y: float,
        label: Label,
        slot: int | None = None,
        mark: Mark = "",
        mirrored: bool | None = None,
    ) -> QRectF:
        """Paints a chip, which starts at its right end if it is `mirrored` or its script is."""
        if mirrored is None:
            mirrored = runs_right_to_left([label])
        look, box = self.look, QRectF(x, y, self.width(label), self.height)
        fill, ink = self.fill(own_slot(label.id) if slot is None else slot), look.colour("text")
        edge, radius = QPen(Qt.PenStyle.NoPen), 3.5 * self.unit**0.5
        if label.kind in _PILLS:
            radius = self.height / 2
        if label.kind == "special":
            fill, ink = look.colour("special"), look.colour("on_special")
        elif label.kind == "added":
            edge = QPen(look.colour("special"))
        elif label.kind != "normal":
            fill, ink = look.colour("error_fill"), look.colour("error")
        if mark == "inserted":
            fill, ink = look.colour("paper"), look.colour("text")
            edge = QPen(ink, 1.2, Qt.PenStyle.DashLine)
        elif mark == "padding":
            fill, ink = look.colour("neutral"), look.colour("muted")
        elif mark == "typed":
            fill, ink = look.colour("caution_fill"), look.colour("text")
            edge = QPen(look.colour("caution"), 2)
        if mark == "wrong" or label.kind in ("unknown", "invalid"):
            edge = QPen(look.colour("error"), 1.5, Qt.PenStyle.DashLine)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(edge)
        painter.setBrush(fill)
        inset = 0 if edge.style() == Qt.PenStyle.NoPen else 0.75
        painter.drawRoundedRect(box.adjusted(inset, inset, -inset, -inset), radius, radius)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        self._paint_parts(painter, box, label, ink, mirrored)
        return box

    def _paint_parts(
        self, painter: QPainter, box: QRectF, label: Label, ink: QColor, mirrored: bool
    ) -> None:
        x, middle, pill = box.left() + self._margin(label), box.center().y(), label.kind in _PILLS
        opening = _RIGHT_TO_LEFT_MARK if mirrored else ""  # which turns the punctuation too
        for text, style in label.parts[::-1] if mirrored else label.parts:
            width = self._part_width(label, text, style)
            if style == "code":
                painter.setPen(QPen(ink, 1, Qt.PenStyle.DotLine))
                half = 7.5 * self.unit
                painter.drawRect(
                    QRectF(x + self.unit, middle - half, width - 2 * self.unit, 2 * half)
                )
                font, metrics, indent = self.small, self._small_metrics, 3 * self.unit
            elif pill:
                font, metrics, indent = self._pill_font, self._pill_metrics, 0
            else:
                font, metrics, indent = self.font, self._metrics, 0
            painter.setFont(font)
            painter.setPen(self.look.colour("faint") if style == "faint" and not pill else ink)
            baseline = middle + (metrics.ascent() - metrics.descent()) / 2
            painter.drawText(
                QPointF(x + indent, round(baseline)), text if style == "code" else opening + text
            )
            x += width

    def outline(self, painter: QPainter, box: QRectF, *, strong: bool = True) -> None:
        """Marks a chip as selected, or with a thin line as under the pointer."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        width = max(2, 1.5 * self.look.zoom) if strong else 1
        painter.setPen(QPen(self.look.colour("accent" if strong else "text"), width))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box.adjusted(-0.5, -0.5, 0.5, 0.5), 4, 4)


@lru_cache(maxsize=16)
def chips_for(look: Look, pixels: float = 14) -> Chips:
    return Chips(look, pixels)

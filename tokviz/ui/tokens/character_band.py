"""The band above a row of chips, which shows each split character over its bytes."""

from functools import lru_cache
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPaintEngine, QPainter, QPen, QPixmap, QPolygonF

from tokviz.engine.tokenizer.labels import label_of_text
from tokviz.ui.state.theme import Look

_CACHE_SIZE = 4000
_OVERHANG = 12  # pixels at each side, for a character that is wider than its bytes


class CharacterBand:
    def __init__(self, look: Look) -> None:
        self._look, self.height = look, round(23 * look.zoom)
        self._overhang = round(_OVERHANG * look.zoom)
        self._picture = lru_cache(_CACHE_SIZE)(self._make_picture)

    def paint(
        self, painter: QPainter, x: int, y: int, character: str, width: int, ends: tuple[bool, bool]
    ) -> None:
        """Paints a character over its bracket.

        `y` is the band's top. The bracket is open at an end that lies in another row.
        """
        if painter.paintEngine().type() == QPaintEngine.Type.Raster:
            ratio = painter.device().devicePixelRatioF()
            painter.drawPixmap(x - self._overhang, y, self._picture(character, width, ends, ratio))
        else:
            self._draw(painter, QRectF(x, y, width, self.height), character, ends)

    def _make_picture(
        self, character: str, width: int, ends: tuple[bool, bool], ratio: float
    ) -> QPixmap:
        picture = QPixmap(ceil((width + 2 * self._overhang) * ratio), ceil(self.height * ratio))
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            self._draw(painter, QRectF(self._overhang, 0, width, self.height), character, ends)
        return picture

    def _draw(
        self, painter: QPainter, area: QRectF, character: str, ends: tuple[bool, bool]
    ) -> None:
        look, (text, style) = self._look, label_of_text(character).parts[0]
        line, foot = area.bottom() - round(3 * look.zoom) - 0.5, area.bottom() - 1
        left, right = area.left() + 0.5, area.right() - 0.5
        corners = [QPointF(left, foot if ends[0] else line), QPointF(left, line)]
        corners += [QPointF(right, line), QPointF(right, foot if ends[1] else line)]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(look.colour("muted"), 1))
        painter.drawPolyline(QPolygonF(corners))
        font = look.mono(9) if style == "code" else look.prose(15)
        painter.setFont(font)
        painter.setPen(look.colour("text" if ends[0] else "muted"))  # grey where it is repeated
        x = area.center().x() - QFontMetricsF(font).horizontalAdvance(text) / 2
        painter.drawText(QPointF(x, round(line - 4.5 * look.zoom)), text)


@lru_cache(maxsize=4)
def band_for(look: Look) -> CharacterBand:
    return CharacterBand(look)

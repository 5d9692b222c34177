"""The band above a row of chips, which shows each split character over its bytes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPaintEngine, QPainter, QPen, QPixmap, QPolygonF

from tokviz.engine.tokenizer.labels import Label, is_partial, label_of_text
from tokviz.report.style.split_characters import split_characters
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.chips import Chips
from tokviz.ui.tokens.reading_order import Spot

_CACHE_SIZE = 4000
_OVERHANG = 12  # pixels at each side, for a character that is wider than its bytes


class Bracket(NamedTuple):
    """The bracket over the bytes of a split character."""

    character: str
    x: int
    width: int
    ends: tuple[bool, bool]  # whether it is closed on the left and right, and not in another row


def needs_band(labels: Iterable[Label]) -> bool:
    return is_partial(b" ".join([label.data for label in labels]))


def brackets_over(
    chips: Chips, labels: Sequence[Label], spots: Sequence[Spot], skipped: int = 0
) -> Iterator[Bracket]:
    """Yields a bracket for each split character, or for the part of it that has spots.

    The labels go on beyond the row's spots on both sides, by `skipped` before them.
    """

    def edges(at: int, parts: slice) -> list[float]:
        label, (left, mirrored) = labels[at], spots[at - skipped]
        width = chips.width(label)
        return [left + (width - edge if mirrored else edge) for edge in chips.edges(label)[parts]]

    for character, first, last in split_characters(labels):
        head, tail = max(first.token, skipped), min(last.token, skipped + len(spots) - 1)
        if head > tail:
            continue
        ends = (head == first.token, tail == last.token)
        start = edges(head, slice(first.part if ends[0] else 0, None))[0]
        end = edges(tail, slice(last.part + 2 if ends[1] else None))[-1]
        left, right = sorted((start, end))
        yield Bracket(
            character, int(left) + 1, int(right - left) - 2, ends if start < end else ends[::-1]
        )


class CharacterBand:
    def __init__(self, look: Look) -> None:
        self._look, self.height = look, round(23 * look.zoom)
        self._overhang = round(_OVERHANG * look.zoom)
        self._picture = lru_cache(_CACHE_SIZE)(self._make_picture)

    def paint(self, painter: QPainter, top: int, brackets: Iterable[Bracket]) -> None:
        """Paints each character over its bracket."""
        as_pixels = painter.paintEngine().type() == QPaintEngine.Type.Raster
        ratio = painter.device().devicePixelRatioF()
        for character, x, width, ends in brackets:
            if as_pixels:
                picture = self._picture(character, width, ends, ratio)
                painter.drawPixmap(x - self._overhang, top, picture)
            else:
                self.draw(painter, QRectF(x, top, width, self.height), character, ends)

    def _make_picture(
        self, character: str, width: int, ends: tuple[bool, bool], ratio: float
    ) -> QPixmap:
        picture = QPixmap(ceil((width + 2 * self._overhang) * ratio), ceil(self.height * ratio))
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            self.draw(painter, QRectF(self._overhang, 0, width, self.height), character, ends)
        return picture

    def draw(
        self, painter: QPainter, area: QRectF, character: str, ends: tuple[bool, bool]
    ) -> None:
        """Draws one character and its bracket with no cached picture, so at any scale."""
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
        painter.setPen(look.colour("text" if all(ends) else "muted"))  # grey where it is repeated
        x = area.center().x() - QFontMetricsF(font).horizontalAdvance(text) / 2
        painter.drawText(QPointF(x, round(line - 4.5 * look.zoom)), text)


@lru_cache(maxsize=4)
def band_for(look: Look) -> CharacterBand:
    return CharacterBand(look)

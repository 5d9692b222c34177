"""Paints the cells of a table, on screen or as a picture."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from math import ceil

from PySide6.QtCore import QLineF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from tokviz.engine.tokenizer.labels import Phrase
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.phrase import paint_phrase, place_phrase
from tokviz.ui.tokens.table_model import Column, alignment_of
from tokviz.ui.widgets.pictures import Painting
from tokviz.ui.widgets.plain import shortened

PIXELS = 13
_SMALLEST_SCALE = 0.7
_PADDING, _SWATCH, _WIDEST_COLUMN = 6, 16, 600  # pixels


def row_height(look: Look) -> int:
    return chips_for(look, PIXELS).height + round(4 * look.zoom)


def paint_cell(painter: QPainter, area: QRect, column: Column, row: int, look: Look) -> bool:
    """Paints a cell, and tells whether its text, if it is one, had room."""
    padding, value = round(_PADDING * look.zoom), column.value(row)
    inner = area.adjusted(padding, 0, -padding, 0)
    if column.swatch:
        side = round(10 * look.zoom)
        top = inner.center().y() + 1 - side // 2
        square, edge = QRectF(inner.left(), top, side, side), 1.5 * look.zoom
        painter.fillRect(square, QColor(column.swatch(row)))
        if column.hollow and column.hollow(row):
            painter.fillRect(square.adjusted(edge, edge, -edge, -edge), look.colour("paper"))
        inner.adjust(round(_SWATCH * look.zoom), 0, 0, 0)
    painter.save()
    painter.setFont(look.prose(PIXELS))
    painter.setPen(look.colour("text"))
    short = value
    if isinstance(value, str):
        short = shortened(value, painter.fontMetrics(), inner.width())
        painter.drawText(inner, alignment_of(column), short)
    else:
        _paint_fitted(painter, inner, value, look)
    painter.restore()
    return short == value


def _paint_fitted(painter: QPainter, area: QRect, phrase: Phrase, look: Look) -> None:
    """Paints a phrase, a little smaller if it must be, and then cut short."""
    placed = place_phrase(phrase, look, 1e9, PIXELS)
    width = placed[-1][1].right() if placed else 1
    scale = min(max(area.width() / width, _SMALLEST_SCALE), 1)
    if width * scale > area.width() + 1:
        painter.drawText(area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, "…")
        room = area.adjusted(0, 0, -round(14 * look.zoom), 0)
        painter.setClipRect(room)
        # A word goes whole, as it may be a number.
        placed = [
            (word, box)
            for word, box in placed
            if not isinstance(word, str) or box.right() * scale <= room.width()
        ]
    height = chips_for(look, PIXELS).height
    painter.translate(area.left(), area.center().y() + 1 - height * scale / 2)
    painter.scale(scale, scale)
    paint_phrase(painter, placed, look, PIXELS)


def natural_width(column: Column, rows: Iterable[int], look: Look) -> int:
    metrics = QFontMetrics(look.prose(PIXELS))

    def width(value: str | Phrase) -> float:
        if isinstance(value, str):
            return metrics.horizontalAdvance(value)
        return sum(area.width() for _, area in place_phrase(value, look, 1e9, PIXELS))

    widest = max(map(width, [column.title, *map(column.value, rows)]))
    extra = 2 * _PADDING + 4 + (_SWATCH if column.swatch else 0)
    return ceil(min(widest, _WIDEST_COLUMN * look.zoom) + extra * look.zoom)


def table_painting(
    columns: Sequence[Column], rows: range, look: Look, opacity: Callable[[int], float]
) -> Painting:
    """Lays a table out as a picture, with each column as wide as what it holds."""
    widths, pitch = [natural_width(column, rows, look) for column in columns], row_height(look)
    padding = round(_PADDING * look.zoom)

    def paint(painter: QPainter) -> None:
        painter.setPen(look.colour("border"))
        painter.drawLine(QLineF(0, pitch - 1, sum(widths), pitch - 1))
        painter.setPen(look.colour("muted"))
        painter.setFont(look.prose(PIXELS))
        for column, left, width in zip(columns, accumulate([0, *widths]), widths, strict=False):
            heading = QRect(left + padding, 0, width - 2 * padding, pitch)
            painter.drawText(heading, alignment_of(column), column.title)
            for number, row in enumerate(rows, 1):
                painter.setOpacity(opacity(row))
                paint_cell(painter, QRect(left, number * pitch, width, pitch), column, row, look)
            painter.setOpacity(1)

    return Painting(QSizeF(sum(widths), (len(rows) + 1) * pitch), paint)

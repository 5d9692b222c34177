"""Small pictures of a run. They are painted directly: matplotlib takes 60 ms a frame."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Phrase, plain
from tokviz.engine.training.merges.merge_frames import score_text
from tokviz.report.table_formats import TextTable
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.phrase import paint_phrase, place_phrase
from tokviz.ui.widgets.export_actions import offer_picture, offer_table

_PENS = {
    "training text": ("accent", Qt.PenStyle.SolidLine),
    "loss": ("accent", Qt.PenStyle.SolidLine),
    "held out": ("caution", Qt.PenStyle.DashLine),
    "before your pick": ("muted", Qt.PenStyle.DotLine),
}
_LINE, _TICK_WIDTH, _LEAST_HEIGHT = 16, 36, 90  # pixels, before the zoom
_LARGE_UNITS = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Curves(QWidget):
    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.setAccessibleName(f"{name}, step by step")
        self.setMinimumSize(160, _LEAST_HEIGHT)
        self._theme = theme
        self.curves: Mapping[str, NDArray[np.float64]] = {}
        self.losses: Mapping[str, str] = {}  # by the names of curves that lost text flatters
        self._step, self._steps, self._step_name = 0, 1, ""
        offer_picture(self, when=lambda: self.curves)
        offer_table(self, self._table)

    def show_curves(
        self, curves: Mapping[str, NDArray[np.float64]], step: int, steps: int, step_name: str
    ) -> None:
        self.curves, self._step, self._steps, self._step_name = (
            curves,
            step,
            max(steps, 1),
            step_name,
        )
        self.setAccessibleDescription("; ".join(map(self._caption, curves)))
        self.update()

    def _table(self) -> TextTable:
        columns = ([f"{value:.4f}" for value in curve] for curve in self.curves.values())
        rows = ([str(n), *row] for n, row in enumerate(zip_longest(*columns, fillvalue="")))
        return TextTable([self._step_name, *self.curves], rows, range(len(self.curves) + 1))

    def _caption(self, name: str) -> str:
        curve = self.curves[name]
        value = curve[min(self._step, len(curve) - 1)]
        if name in self.losses:
            return f"{name}: ({value:.2f}), {self.losses[name]}"
        return f"{name}: {value:,.1f}" if name == "loss" else f"{name}: {value:.2f}"

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.curves:
            return
        with QPainter(self) as painter:
            look = self._theme.look
            scale = min(look.zoom, max(self.height() / _LEAST_HEIGHT, 1))
            painter.scale(scale, scale)
            painter.setFont(look.prose(11 / look.zoom))
            whole = QRectF(0, 0, self.width() / scale, self.height() / scale)
            top = self._paint_legend(painter, whole.width()) + _LINE / 2
            area = whole.adjusted(_TICK_WIDTH + 6, top, -8, -_LINE - 2)
            ticks = _ticks(np.concatenate(list(self.curves.values())), area.height() / _LINE / 1.3)

            def point(step: float, value: float) -> QPointF:
                x, y = step / self._steps, (value - ticks[0]) / (ticks[-1] - ticks[0])
                return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())

            self._paint_axes(painter, area, {tick: point(0, tick).y() for tick in ticks})
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for name, curve in self.curves.items():
                steps = np.unique(np.geomspace(1, len(curve), 200).astype(int)) - 1
                painter.setPen(self._pen(name))
                painter.drawPolyline(QPolygonF([point(step, curve[step]) for step in steps]))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self._pen(name).color())
                step = min(self._step, len(curve) - 1)
                painter.drawEllipse(point(step, curve[step]), 4, 4)

    def _pen(self, name: str) -> QPen:
        colour, style = _PENS[name.partition(":")[0]]
        return QPen(self._theme.look.colour(colour), 2, style)

    def _paint_legend(self, painter: QPainter, room: float) -> float:
        """Paints the legend above the plot, clear of the curves, and returns its height."""
        left = top = 0.0
        for name in self.curves:
            width = painter.fontMetrics().horizontalAdvance(caption := self._caption(name)) + 22
            if left and left + width > room:
                left, top = 0, top + _LINE
            painter.setPen(self._pen(name))
            painter.drawLine(QLineF(left + 1, top + _LINE / 2, left + 17, top + _LINE / 2))
            painter.drawText(QRectF(left, top, width, _LINE), _RIGHT, caption)
            left += width + 12
        return top + _LINE

    def _paint_axes(self, painter: QPainter, area: QRectF, heights: Mapping[float, float]) -> None:
        look = self._theme.look
        for value, y in heights.items():
            painter.setPen(look.colour("border"))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            painter.setPen(look.colour("muted"))
            painter.drawText(QRectF(0, y - _LINE / 2, _TICK_WIDTH, _LINE), _RIGHT, _short(value))
        below = QRectF(area.left(), area.bottom() + 2, area.width(), _LINE)
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, "0")
        painter.drawText(below, _RIGHT, counted(self._steps, self._step_name))


def _ticks(values: NDArray[np.float64], most_gaps: float) -> list[float]:
    """Returns round numbers, from below the least value to above the greatest."""
    low, high = values.min(), max(values.max(), values.min() + 0.1)
    power = 10 ** np.floor(np.log10((high - low) / 5))
    for gap in power * np.array([1, 2, 5, 10, 20, 50, 100]):
        first, last = np.floor(low / gap), np.ceil(high / gap)
        if last - first <= min(max(most_gaps, 2), 5):
            break
    return [float(number * gap) for number in np.arange(first, last + 1)]


def _short(value: float) -> str:
    size, letter = next((each for each in _LARGE_UNITS if value >= each[0]), (1, ""))
    return f"{value / size:.4g}{letter}"


class Bar(NamedTuple):
    pair: Phrase
    times: int
    score: Fraction  # the count, unless pairs are scored by likelihood
    remark: str
    merged: bool

    @property
    def score_text(self) -> str:
        return score_text(self.score)


class Bars(QWidget):
    clicked = Signal(int)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("The best pairs")
        self.setMinimumSize(200, 90)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self._theme = theme
        self.bars: Sequence[Bar] = ()
        offer_picture(self, when=lambda: self.bars)
        offer_table(self, self._table)

    def _table(self) -> TextTable:
        rows = (
            [plain(bar.pair), f"{bar.times:,}", bar.score_text, bar.remark] for bar in self.bars
        )
        return TextTable(["Pair", "Count", "Score", "Remark"], rows, {1, 2})

    @property
    def _pitch(self) -> int:
        return round(26 * self._theme.look.zoom)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setAccessibleDescription(
            "; ".join(f"{plain(b.pair)} {b.score_text} {b.remark}" for b in bars)
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, shown = self._theme.look, self.bars[: self.height() // self._pitch]
        placed = [place_phrase(bar.pair, look, 1e9, 12) for bar in shown]
        left = min(max((each[-1][1].right() for each in placed), default=0), self.width() * 0.6) + 8
        texts = [f"{bar.score_text}  {bar.remark}" for bar in shown]
        widest = max(map(QFontMetricsF(look.prose(12)).horizontalAdvance, texts), default=0)
        room = max(self.width() - left - max(widest, 80 * look.zoom) - 8, 10)
        with QPainter(self) as painter:
            for bar, phrase, text in zip(shown, placed, texts, strict=True):
                painter.setClipRect(QRectF(0, 0, left - 4, self._pitch))
                paint_phrase(painter, phrase, look, 12)
                painter.setClipping(False)
                length = max(room * float(bar.score / shown[0].score), 2)
                area = QRectF(left, 3 * look.zoom, length, 15 * look.zoom)
                painter.fillRect(area, look.colour("accent", 255 if bar.merged else 70))
                painter.setFont(look.prose(12))
                painter.setPen(look.colour("text" if bar.merged else "muted"))
                painter.drawText(
                    QRectF(area.right() + 6, 0, self.width(), 21 * look.zoom),
                    Qt.AlignmentFlag.AlignVCenter,
                    text,
                )
                painter.translate(0, self._pitch)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number, shown = int(event.position().y()) // self._pitch, self.height() // self._pitch
        if event.button() == Qt.MouseButton.LeftButton and number < min(len(self.bars), shown):
            self.clicked.emit(number)

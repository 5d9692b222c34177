"""Two small pictures of a run. They are painted directly: matplotlib takes 60 ms a frame."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from tokviz.engine.labels import Phrase, plain
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.phrase import paint_phrase, place_phrase

_PENS = {
    "training text": ("accent", Qt.PenStyle.SolidLine),
    "held out": ("caution", Qt.PenStyle.DashLine),
    "before your pick": ("muted", Qt.PenStyle.DotLine),
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Curves(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Bytes per token against merges")
        self.setMinimumSize(160, 90)
        self._theme = theme
        self.curves: Mapping[str, NDArray[np.float64]] = {}
        self._step = self._steps = 0

    def show_curves(self, curves: Mapping[str, NDArray[np.float64]], step: int, steps: int) -> None:
        self.curves, self._step, self._steps = curves, step, max(steps, 1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.curves:
            return
        look, area = self._theme.look, QRectF(self.rect()).adjusted(34, 8, -8, -20)
        low = np.floor(min(curve.min() for curve in self.curves.values()))
        high = max(np.ceil(max(curve.max() for curve in self.curves.values())), low + 1)

        def point(step: float, value: float) -> QPointF:
            x, y = step / self._steps, (value - low) / (high - low)
            return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())

        with QPainter(self) as painter:
            painter.setFont(look.prose(11 / look.zoom))
            for value in np.arange(low, high + 0.5, np.ceil((high - low) / 4)):
                y = point(0, value).y()
                painter.setPen(look.colour("border"))
                painter.drawLine(QLineF(area.left(), y, area.right(), y))
                painter.setPen(look.colour("muted"))
                painter.drawText(QRectF(0, y - 8, 28, 16), _RIGHT, f"{value:g}")
            below = QRectF(area.left(), area.bottom() + 3, area.width(), 16)
            painter.drawText(below, Qt.AlignmentFlag.AlignLeft, "0")
            painter.drawText(below, _RIGHT, f"{self._steps:,} merges")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, (name, curve) in enumerate(self.curves.items()):
                colour, style = look.colour(_PENS[name][0]), _PENS[name][1]
                steps = np.unique(np.geomspace(1, len(curve), 200).astype(int)) - 1
                painter.setPen(QPen(colour, 2, style))
                painter.drawPolyline(QPolygonF([point(step, curve[step]) for step in steps]))
                step = min(self._step, len(curve) - 1)
                key = QRectF(
                    area.left(),
                    area.bottom() - 16 * (len(self.curves) - number) - 2,
                    area.width() - 28,
                    16,
                )
                painter.drawLine(
                    QLineF(key.right() + 5, key.center().y(), area.right(), key.center().y())
                )
                painter.setPen(colour)
                painter.drawText(key, _RIGHT, f"{name}: {curve[step]:.2f}")
                painter.setBrush(colour)
                painter.drawEllipse(point(step, curve[step]), 3.5, 3.5)


class Bar(NamedTuple):
    pair: Phrase
    times: int
    remark: str
    merged: bool


class Bars(QWidget):
    clicked = Signal(int)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("The most frequent pairs")
        self.setMinimumSize(200, 90)
        self._theme = theme
        self.bars: Sequence[Bar] = ()

    @property
    def _pitch(self) -> int:
        return round(26 * self._theme.look.zoom)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setAccessibleDescription(
            "; ".join(f"{plain(b.pair)} {b.times} {b.remark}" for b in bars)
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, shown = self._theme.look, self.bars[: self.height() // self._pitch]
        placed = [place_phrase(bar.pair, look, 1e9, 12) for bar in shown]
        left = min(max((each[-1][1].right() for each in placed), default=0), self.width() * 0.6) + 8
        room = max(self.width() - left - 160, 10)
        with QPainter(self) as painter:
            for bar, phrase in zip(shown, placed, strict=True):
                painter.setClipRect(QRectF(0, 0, left - 4, self._pitch))
                paint_phrase(painter, phrase, look, 12)
                painter.setClipping(False)
                area = QRectF(left, 3, max(room * bar.times / shown[0].times, 2), self._pitch - 11)
                painter.fillRect(area, look.colour("accent", 255 if bar.merged else 70))
                painter.setFont(look.prose(12 / look.zoom))
                painter.setPen(look.colour("text" if bar.merged else "muted"))
                text = f"{bar.times:,}  {bar.remark}"
                painter.drawText(
                    QRectF(area.right() + 6, 0, 300, self._pitch - 5),
                    Qt.AlignmentFlag.AlignVCenter,
                    text,
                )
                painter.translate(0, self._pitch)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (number := int(event.position().y()) // self._pitch) < len(self.bars):
            self.clicked.emit(number)

"""The rows by their length, with a maximum length to drag. Painted directly, to keep up."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tokviz.report.audit_summary import Histogram
from tokviz.report.table_formats import TextTable
from tokviz.ui.state.theme import Theme
from tokviz.ui.widgets.export_actions import offer_picture, offer_table
from tokviz.ui.widgets.plain import tip

_STEPS_IN_A_BAR = 4
_LEAST_HEIGHT = 80  # pixels
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class LengthChart(QWidget):
    dragged = Signal(object)  # a maximum length, or None

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Rows by length. The arrow keys move the maximum length")
        self.setToolTip(tip("Drag to set the maximum length. Amber rows are cut."))
        self.setMinimumSize(240, _LEAST_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self._theme = theme
        self.bars: Histogram | None = None
        self._limit: int | None = None
        offer_picture(self, when=lambda: self.bars)
        offer_table(self, self._as_table)
        theme.changed.connect(self.update)

    def show_bars(self, bars: Histogram | None, limit: int | None) -> None:
        self.bars, self._limit = bars, limit
        self.update()

    @property
    def _area(self) -> QRectF:
        widest = f"{max(self.bars.rows):,}" if self.bars else ""
        whole = QRectF(0, 0, self.width() / self._zoom, self.height() / self._zoom)
        return whole.adjusted(14 + 7 * len(widest), 20, -10, -20)

    @property
    def _zoom(self) -> float:
        """The factor by which all is enlarged: the theme's zoom, as far as the height allows."""
        return min(self._theme.look.zoom, self.height() / _LEAST_HEIGHT)

    def _as_table(self) -> TextTable:
        assert self.bars
        width, counts = self.bars.width, zip(self.bars.rows, self.bars.whole, strict=True)
        rows = (
            [str(number * width), str(count), str(count - whole)]
            for number, (count, whole) in enumerate(counts)
        )
        return TextTable(["Tokens from", "Rows", "Cut"], rows, (0, 1, 2))

    def x_of(self, tokens: int) -> float:
        return self._x(tokens) * self._zoom

    def _x(self, tokens: int) -> float:
        assert self.bars
        return self._area.left() + self._area.width() * min(tokens / self.bars.top, 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.bars:
            with QPainter(self) as painter:
                painter.scale(self._zoom, self._zoom)
                painter.setFont(self._theme.look.prose(11 / self._theme.look.zoom))
                self._paint_axes(painter, self.bars)
                self._paint_bars(painter, self.bars)
                self._paint_limit(painter, self.bars)

    def _paint_axes(self, painter: QPainter, bars: Histogram) -> None:
        area, look = self._area, self._theme.look
        painter.setPen(look.colour("border"))
        painter.drawLine(QLineF(area.bottomLeft(), area.bottomRight()))
        painter.setPen(look.colour("muted"))
        painter.drawText(
            QRectF(0, area.top() - 7, area.left() - 8, 16), _RIGHT, f"{max(bars.rows):,}"
        )
        below = QRectF(0, area.bottom() + 4, area.right(), 16)
        painter.drawText(below, _RIGHT, bars.last_tick)
        for tick in bars.ticks:
            place = QRectF(self._x(tick) - 40, below.top(), 80, 16)
            painter.drawText(place, Qt.AlignmentFlag.AlignHCenter, f"{tick:,}")

    def _paint_bars(self, painter: QPainter, bars: Histogram) -> None:
        area, pitch = self._area, self._area.width() / len(bars.rows)
        for counts, colour in ((bars.rows, "amber"), (bars.whole, "accent")):
            for number, count in enumerate(counts):
                height = max(area.height() * count / max(bars.rows), 2) if count else 0
                left, right = (round(area.left() + n * pitch) for n in (number, number + 1))
                bar = QRectF(left + 1, area.bottom() - height, right - left - 1, height)
                painter.fillRect(bar, self._theme.look.colour(colour))

    def _paint_limit(self, painter: QPainter, bars: Histogram) -> None:
        area, limit = self._area, self._limit
        x = round(self._x(limit or bars.top))
        colour = self._theme.look.colour("accent" if self.hasFocus() else "text")
        painter.setPen(QPen(colour, 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(x, 10, x, area.bottom() + 3))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(colour)
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(x, 8), 4.5, 4.5)
        words = f"max length {limit:,} (drag)" if limit else "no max length (drag)"
        if x < area.center().x():
            painter.drawText(QRectF(x + 10, 0, 300, 16), _LEFT, words)
        else:
            painter.drawText(QRectF(0, 0, x - 10, 16), _RIGHT, words)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Drags the maximum length. Past the right end there is none."""
        if self.bars and event.buttons() & Qt.MouseButton.LeftButton:
            share = (event.position().x() / self._zoom - self._area.left()) / self._area.width()
            step = max(self.bars.width // _STEPS_IN_A_BAR, 1)
            tokens = max(round(share * self.bars.top / step), 1) * step
            self.dragged.emit(tokens if tokens <= self.bars.top else None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if self.bars and event.key() in steps:
            bar = round((self._limit or self.bars.top) / self.bars.width) + steps[event.key()]
            self.dragged.emit(max(bar, 1) * self.bars.width)
        else:
            event.ignore()

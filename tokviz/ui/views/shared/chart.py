"""A chart in the window, with values on hover, zoom, and a marker to drag.

matplotlib draws it in another process: importing it takes a second, and a chart a tenth.
"""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollBar, QToolTip, QWidget

from tokviz.engine.common.arrays import Values
from tokviz.report.charts.chart_request import ChartRequest, Limits, Picture
from tokviz.report.charts.charts import KINDS, content, draw
from tokviz.report.charts.figure_options import FigureOptions
from tokviz.report.charts.plots import Plot
from tokviz.report.table_formats import TextTable
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.export_actions import offer_files, offer_of, offer_table
from tokviz.ui.widgets.plain import paint_hint, tip

_NEAR = 30  # pixels
_ZOOM_STEP = 0.75
_SMALLEST = QSize(280, 170)  # that a chart can be laid out in


class Chart(QWidget):
    pointed = Signal(float)  # the x under a click, or under a drag if there is a marker

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(240, 150)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._workspace = workspace
        self.plot: Plot | None = None
        self.picture: Picture | None = None
        self.marker: float | None = None
        self.hint = ""
        self._numbers: tuple[int, ...] = ()
        self._limits: Limits | None = None
        self._image = QImage()
        self._options = FigureOptions()
        self._slot = workspace.jobs.slot_for_short_jobs()
        self._soon = workspace.jobs.later(20, self._redraw)
        workspace.theme.changed.connect(self._soon.start)
        self.rows = QScrollBar(self)  # for more categories than can be read at once
        self.rows.setRange(0, 0)
        self.rows.hide()
        self.rows.valueChanged.connect(lambda: self._soon.start())
        offer_table(self, self._as_text)
        offer_files(
            self, " ".join(KINDS), self._render, when=lambda: self.plot and not self.plot.partial
        )

    def show_plot(self, plot: Plot | None, numbers: tuple[int, ...] = (), hint: str = "") -> None:
        if plot is not (old := self.plot):
            # While a chart settles, the last picture and the zoom stay, or it would flicker.
            if not (old and plot and (old.partial or plot.partial) and old.x_label == plot.x_label):
                self._limits = self.picture = None
                self._slot.forget()
                self.rows.setRange(0, 0)
                self.rows.hide()
            self.plot, self._numbers = plot, numbers
            self._soon.start()
        self.hint = hint
        self.update()

    def set_options(self, options: FigureOptions) -> None:
        if options != self._options:
            self._options = options
            self._soon.start()

    def set_marker(self, x: float | None) -> None:
        self.marker = x
        self.update()

    def save(self) -> None:
        offer_of(self).save()

    def request(self) -> ChartRequest:
        """Returns the request that draws the chart as it is on screen."""
        assert self.plot
        size = (round(self.width() / self._zoom), round(self.height() / self._zoom))
        ratio, dark = self.devicePixelRatioF() * self._zoom, self._workspace.theme.look.dark
        return ChartRequest(
            self.plot,
            *size,
            ratio,
            dark,
            self._numbers,
            self._limits,
            self._options,
            self.rows.value(),
        )

    def _render(self, kind: str, take: Callable[[bytes], None]) -> None:
        job = Job(content, (self.request(), kind), take, self._workspace.report, saves="the chart")
        self._workspace.jobs.slot_for_short_jobs().run(job)

    def _as_text(self) -> TextTable:
        assert self.plot
        headings = self.plot.headings
        cells = (
            [f"{v:.6g}" if isinstance(v, float) else str(v) for v in point]
            for point in self.plot.points()
        )
        rows = (row + [""] * (len(headings) - len(row)) for row in cells)
        return TextTable(headings, rows, {1} if self.plot.categories else {1, 2})

    @property
    def _zoom(self) -> float:
        """The theme's zoom, as far as it leaves room for the legend and the labels."""
        room = min(self.width() / _SMALLEST.width(), self.height() / _SMALLEST.height())
        return min(self._workspace.theme.look.zoom, max(room, 1))

    def _redraw(self) -> None:
        if self._slot.busy:  # it is let finish, or quick changes would leave the chart blank
            self._soon.start()
        elif self.plot:
            self._slot.run(Job(draw, (self.request(),), self._show_picture, self._workspace.report))

    def _show_picture(self, picture: Picture) -> None:
        self.picture, layout = picture, QImage.Format.Format_RGBA8888
        self._image = QImage(picture.rgba, picture.width, picture.height, layout).copy()
        if self.plot and self.plot.categories and not self._limits:
            last, first = picture.limits[1]
            self.rows.setPageStep(round(last - first))
            self.rows.setMaximum(len(self.plot.categories) - self.rows.pageStep())
        self.rows.setVisible(bool(self.rows.maximum()) and not self._limits)
        top, height = picture.frame[1] * self._zoom, picture.frame[3] * self._zoom
        width = self.rows.sizeHint().width()
        self.rows.setGeometry(self.width() - width, round(top), width, round(height))
        self.update()

    # Between data and pixels

    def _frame(self) -> QRectF:
        assert self.picture
        return QRectF(*(side * self._zoom for side in self.picture.frame))

    def _shares(self, axis: int, values: Values) -> Values:
        """Returns how far along the axis these are, from 0 to 1."""
        assert self.picture
        assert self.plot
        scaled = np.append(self.picture.limits[axis], values).astype(np.float64)
        scaled = np.log(scaled.clip(1e-9)) if self.plot.logarithmic[axis] else scaled
        return np.array((scaled[2:] - scaled[0]) / (scaled[1] - scaled[0]))

    def _value(self, axis: int, share: float) -> float:
        assert self.picture
        assert self.plot
        low, high = self.picture.limits[axis]
        return float(
            low * (high / low) ** share
            if self.plot.logarithmic[axis]
            else low + share * (high - low)
        )

    def _shares_at(self, point: QPointF) -> tuple[float, float]:
        frame = self._frame()
        return (point.x() - frame.left()) / frame.width(), (
            frame.bottom() - point.y()
        ) / frame.height()

    def x_of(self, value: float) -> float:
        return (
            self._frame().left()
            + float(self._shares(0, np.array([value]))[0]) * self._frame().width()
        )

    def describe_at(self, point: QPointF) -> str:
        """Describes the nearest point if one is near, and any others that lie in the same place."""
        assert self.plot
        frame, (x, y), found = self._frame(), self._shares_at(point), []
        for series in (each for each in self.plot.series if len(each.x)):
            across, up = self._shares(0, series.x) - x, self._shares(1, series.y) - y
            distances = np.hypot(across * frame.width(), up * frame.height())
            at = int(distances.argmin())
            found.append((float(distances[at]), self.plot.tooltip(series, at)))
        nearest = min((distance for distance, _ in found), default=0)
        reach = min(nearest + 1, _NEAR * self._zoom)
        return "\n\n".join(text for distance, text in found if distance < reach)

    def _zoom_at(self, shares: tuple[float, float], factor: float) -> None:
        x, y = (
            (self._value(axis, s - s * factor), self._value(axis, s + (1 - s) * factor))
            for axis, s in enumerate(shares)
        )
        self._limits = (x, y) if factor else None
        self._soon.start()

    # Events

    def paintEvent(self, event: QPaintEvent) -> None:
        look = self._workspace.theme.look
        with QPainter(self) as painter:
            if not self.picture:
                hint = "Drawing…" if self.plot else self.hint
                painter.setFont(look.prose(13))
                paint_hint(painter, self.rect(), hint, look.colour("muted"))
                return
            painter.drawImage(self.rect(), self._image)
            frame = self._frame()
            if self.marker and frame.left() <= (x := self.x_of(self.marker)) <= frame.right():
                painter.setPen(
                    QPen(
                        look.colour("accent" if self.hasFocus() else "text"),
                        1.5 * self._zoom,
                        Qt.PenStyle.DashLine,
                    )
                )
                painter.drawLine(QLineF(x, frame.top(), x, frame.bottom()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture and Qt.MouseButton.LeftButton in event.buttons():
            self.pointed.emit(self._value(0, self._shares_at(event.position())[0]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and self.marker:
            self.mousePressEvent(event)
        elif self.picture:
            QToolTip.showText(
                event.globalPosition().toPoint(), tip(self.describe_at(event.position())), self
            )

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.picture:
            self._zoom_at((0.5, 0.5), 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.rows.isVisible() and not event.modifiers():
            self.rows.event(event)
        elif self.picture and not event.modifiers():
            self._zoom_at(
                self._shares_at(event.position()), _ZOOM_STEP ** (event.angleDelta().y() / 120)
            )
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factors = {"+": _ZOOM_STEP, "=": _ZOOM_STEP, "-": 1 / _ZOOM_STEP, "0": 0}
        steps: dict[int, float] = {Qt.Key.Key_Left: 2**-0.25, Qt.Key.Key_Right: 2**0.25}
        if self.picture and event.text() in factors:
            self._zoom_at((0.5, 0.5), factors[event.text()])
        elif self.rows.isVisible() and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.rows.event(event)
        elif self.marker and event.key() in steps:
            self.pointed.emit(self.marker * steps[event.key()])
        else:
            event.ignore()

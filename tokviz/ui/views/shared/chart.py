"""A chart in the window, with values on hover, zoom, and a marker to drag.

matplotlib draws it in another process: importing it takes a second, and a chart a tenth.
"""

from functools import partial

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
from PySide6.QtWidgets import QToolTip, QWidget

from tokviz.present.chart_request import ChartRequest, Limits, Picture
from tokviz.present.charts import KINDS, content, draw
from tokviz.present.plots import Plot, Values
from tokviz.ui.state.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared import saving
from tokviz.ui.widgets.plain import paint_hint, tip

_NEAR = 30  # pixels
_ZOOM_STEP = 0.75
_ROOMY = QSize(420, 300)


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
        self._slot, self._saving_slot = (
            workspace.jobs.slot_for_short_jobs(),
            workspace.jobs.slot_for_short_jobs(),
        )
        self._soon = workspace.jobs.later(20, self._redraw)
        workspace.theme.changed.connect(self._soon.start)

    def show_plot(self, plot: Plot | None, numbers: tuple[int, ...] = (), hint: str = "") -> None:
        if plot is not self.plot:
            self.plot, self._numbers, self._limits, self.picture = plot, numbers, None, None
            self._slot.forget()
            self._soon.start()
        self.hint = hint
        self.update()

    def set_marker(self, x: float | None) -> None:
        self.marker = x
        self.update()

    def save(self) -> None:
        if self.plot and (target := saving.choose_target(self, "chart", " ".join(KINDS))):
            path, kind = target
            done = partial(saving.write, self._workspace, path)
            self._saving_slot.run(
                Job(content, (self._request(), kind), done, self._workspace.report)
            )

    def _request(self) -> ChartRequest:
        assert self.plot
        look = self._workspace.theme.look
        size = (round(self.width() / self._zoom), round(self.height() / self._zoom))
        ratio = self.devicePixelRatioF() * self._zoom
        return ChartRequest(self.plot, *size, ratio, look.dark, self._numbers, self._limits)

    @property
    def _zoom(self) -> float:
        """No more than leaves room for the legend and the labels."""
        room = min(self.width() / _ROOMY.width(), self.height() / _ROOMY.height())
        return min(self._workspace.theme.look.zoom, max(room, 1))

    def _redraw(self) -> None:
        if self.plot:
            self._slot.run(
                Job(draw, (self._request(),), self._show_picture, self._workspace.report)
            )

    def _show_picture(self, picture: Picture) -> None:
        self.picture, layout = picture, QImage.Format.Format_RGBA8888
        self._image = QImage(picture.rgba, picture.width, picture.height, layout).copy()
        self.update()

    # Between data and pixels

    def _frame(self) -> QRectF:
        assert self.picture
        return QRectF(*(side * self._zoom for side in self.picture.frame))

    def _shares(self, axis: int, values: Values) -> Values:
        """How far along the axis these are, from 0 to 1."""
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
        """The nearest point of any series, if one is near."""
        assert self.plot
        frame, (x, y), nearest, found = self._frame(), self._shares_at(point), float(_NEAR), ""
        for series in (each for each in self.plot.series if len(each.x)):
            across, up = self._shares(0, series.x) - x, self._shares(1, series.y) - y
            distances = np.hypot(across * frame.width(), up * frame.height())
            if distances[at := int(distances.argmin())] < nearest:
                name, *values = self.plot.describe(series, at)
                titles = (
                    self.plot.x_label.partition(" (")[0],
                    self.plot.y_label.partition(" (")[0],
                    "Token",
                )
                shown = (
                    f"{v:,.2f}" if isinstance(v, float) else f"{v:,}" if isinstance(v, int) else v
                    for v in values
                )
                found = "\n".join([str(name), *map("{}: {}".format, titles, shown)])
                nearest = distances[at]
        return found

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
                paint_hint(painter, self.rect(), hint, look.colour("muted"))
                return
            painter.drawImage(self.rect(), self._image)
            frame = self._frame()
            if self.marker and frame.left() <= (x := self.x_of(self.marker)) <= frame.right():
                painter.setPen(
                    QPen(
                        look.colour("accent" if self.hasFocus() else "text"),
                        1.5,
                        Qt.PenStyle.DashLine,
                    )
                )
                painter.drawLine(QLineF(x, frame.top(), x, frame.bottom()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture:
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
        if self.picture and not event.modifiers():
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
        elif self.marker and event.key() in steps:
            self.pointed.emit(self.marker * steps[event.key()])
        else:
            event.ignore()

"""The symbols at one step, with the rank of each pair between them. Joins are animated."""

from dataclasses import dataclass

from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from tokviz.engine.explain.walkthrough.base import Frame
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.chips import Chips, chips_for
from tokviz.ui.widgets.export_actions import offer_picture

_SIZES = (26, 20, 16, 13)  # the largest that fits is used
_PRESENTED_SIZES = (34, *_SIZES)
_LARGEST_IN_ROWS = 16  # larger symbols are used only in one row
_LONGEST_JOIN = 320  # milliseconds


@dataclass(frozen=True)
class _Layout:
    chips: Chips
    boxes: list[QRectF]
    shows_ranks: bool


class SymbolsView(QWidget):
    pair_chosen = Signal(int)  # the gap between two symbols

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Symbols")
        self.setMinimumHeight(60)
        self.setMouseTracking(True)
        self._theme = theme
        self.frame = Frame([], [])
        self.guessing = False
        self._pointed: int | None = None
        self._leaving: Frame | None = None
        self._layouts: dict[int, _Layout] = {}
        self.animation = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self.animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.animation.valueChanged.connect(lambda: self.update())
        self.animation.finished.connect(self.update)
        theme.changed.connect(self._forget_layouts)
        offer_picture(self, when=lambda: self.frame.symbols)

    def show_frame(self, frame: Frame, milliseconds: int = 0) -> None:
        """Shows a frame. Given some time, the last frame's pairs first slide together."""
        old, self.frame, self._pointed = self.frame, frame, None
        self.animation.stop()
        follows = len(old.symbols) - len(old.joins) == len(frame.symbols)
        self._leaving = old if milliseconds and old.joins and follows else None
        if self._leaving:
            self.animation.setDuration(min(milliseconds, _LONGEST_JOIN))
            self.animation.start()
        self.setAccessibleDescription(" ".join(map(str, frame.symbols[:100])))
        self._forget_layouts()

    def set_guessing(self, guessing: bool) -> None:
        self.guessing = guessing
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if guessing else Qt.FocusPolicy.NoFocus)
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if guessing else Qt.CursorShape.ArrowCursor
        )
        self.update()

    def gap_centre(self, gap: int) -> QPointF:
        left, right = self._layout(self.frame).boxes[gap : gap + 2]
        beside = right.left() if right.top() == left.top() else left.right() + 8
        return QPointF((left.right() + beside) / 2, left.center().y())

    def _forget_layouts(self) -> None:
        self._layouts.clear()
        self.update()

    def _layout(self, frame: Frame) -> _Layout:
        if id(frame) not in self._layouts:
            sizes = _PRESENTED_SIZES if self._theme.presenting else _SIZES
            for pixels, shows_ranks in [*((size, True) for size in sizes), (sizes[-1], False)]:
                chips = chips_for(self._theme.look, pixels)
                rows = self._flow(frame, chips, shows_ranks)
                spare = self.height() - len(rows) * (chips.height + 6)
                if spare >= 0 and (len(rows) == 1 or pixels <= _LARGEST_IN_ROWS):
                    break
            # What does not fit is scrolled so that the step's first symbol shows.
            active = min(frame.active, default=0)
            above = next((n for n, row in enumerate(rows) if active in row), 0) * (chips.height + 6)
            top = spare // 2 + 3 if spare >= 0 else 3 - min(above, -spare)
            boxes = []
            for number, row in enumerate(rows):
                left = (self.width() - max((box.right() for box in row.values()), default=0)) // 2
                boxes += [
                    box.translated(left, top + number * (chips.height + 6)) for box in row.values()
                ]
            self._layouts[id(frame)] = _Layout(chips, boxes, shows_ranks)
        return self._layouts[id(frame)]

    def _flow(self, frame: Frame, chips: Chips, shows_ranks: bool) -> list[dict[int, QRectF]]:
        metrics, rows, x = QFontMetricsF(self._theme.look.prose(11)), [dict[int, QRectF]()], 0.0
        for at, symbol in enumerate(frame.symbols):
            gap, width = frame.gaps[at] if at < len(frame.gaps) else None, chips.width(symbol)
            if gap is None:
                space = 5.0
            elif not gap:
                space = 22 * chips.unit  # between pieces
            else:
                space = round(metrics.horizontalAdvance(gap)) + 10 if shows_ranks else 2
            if x and x + width + 2 * space > self.width():
                rows.append({})
                x = 0
            rows[-1][at] = QRectF(x, 0, width, chips.height)
            x += width + round(space)
        return rows

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._leaving and self.animation.state() == QVariantAnimation.State.Running:
                self._paint_join(painter, self._leaving, self.animation.currentValue())
            else:
                self._paint_frame(painter)

    def _paint_join(self, painter: QPainter, old: Frame, share: float) -> None:
        before, after, joined = self._layout(old), self._layout(self.frame), 0
        for at, (symbol, box) in enumerate(zip(old.symbols, before.boxes, strict=True)):
            joined += at - 1 in old.joins
            goal = after.boxes[at - joined]
            x = goal.right() - box.width() if at - 1 in old.joins else goal.left()
            place = box.topLeft() * (1 - share) + QPointF(x, goal.top()) * share
            before.chips.paint(painter, place.x(), place.y(), symbol)

    def _paint_frame(self, painter: QPainter) -> None:
        frame, layout, look = self.frame, self._layout(self.frame), self._theme.look
        pointed = () if self._pointed is None else (self._pointed, self._pointed + 1)
        for at, (symbol, box) in enumerate(zip(frame.symbols, layout.boxes, strict=True)):
            if not -box.height() < box.top() < self.height():
                continue
            layout.chips.paint(painter, box.left(), box.top(), symbol)
            if at in (pointed if self.guessing else frame.active):
                layout.chips.outline(painter, box)
            if layout.shows_ranks and at < len(frame.gaps) and (gap := frame.gaps[at]):
                wins, font = at in frame.joins and not self.guessing, look.prose(11)
                font.setBold(wins)
                width = round(QFontMetricsF(look.prose(11)).horizontalAdvance(gap)) + 10
                painter.setFont(font)
                painter.setPen(look.colour("accent" if wins else "muted"))
                area = QRectF(box.right(), box.top(), width, box.height())
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, gap)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._forget_layouts()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        def distance(gap: int) -> float:
            offset = self.gap_centre(gap) - event.position()
            return abs(offset.x()) + 4 * abs(offset.y())

        if self.guessing and self.frame.joins:
            self._pointed = min(range(len(self.frame.gaps)), key=distance)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.guessing and self._pointed is not None:
            self.pair_chosen.emit(self._pointed)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() in steps and self.frame.joins:
            place = 0 if self._pointed is None else self._pointed + steps[event.key()]
            self._pointed = place % len(self.frame.gaps)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space) and self._pointed is not None:
            self.pair_chosen.emit(self._pointed)
        else:
            event.ignore()

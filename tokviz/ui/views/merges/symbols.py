"""The symbols at one step, with the rank of each pair between them. Joins are animated."""

from dataclasses import dataclass, field

from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from tokviz.engine.explain.walkthrough.base import Frame
from tokviz.report.style.direction import runs_right_to_left
from tokviz.report.style.split_characters import MOST_NEIGHBOURS
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.character_band import Bracket, band_for, brackets_over, needs_band
from tokviz.ui.tokens.chips import Chips, chips_for
from tokviz.ui.tokens.reading_order import Spot, spots_of
from tokviz.ui.widgets.export_actions import offer_picture

_SIZES = (26, 20, 16, 13)  # the largest that fits is used
_PRESENTED_SIZES = (34, *_SIZES)
_LARGEST_IN_ROWS = 16  # larger symbols are used only in one row
_LONGEST_JOIN = 320  # milliseconds


@dataclass(frozen=True)
class _Layout:
    chips: Chips
    shows_ranks: bool
    boxes: list[QRectF] = field(default_factory=list)
    gaps: list[QRectF] = field(default_factory=list)  # the room after each symbol
    mirrored: list[bool] = field(default_factory=list)
    bands: dict[int, list[Bracket]] = field(default_factory=dict)  # by their tops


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
        return self._layout(self.frame).gaps[gap].center()

    def _forget_layouts(self) -> None:
        self._layouts.clear()
        self.update()

    def _layout(self, frame: Frame) -> _Layout:
        if id(frame) not in self._layouts:
            self._layouts[id(frame)] = self._lay_out(frame)
        return self._layouts[id(frame)]

    def _lay_out(self, frame: Frame) -> _Layout:
        look, symbols = self._theme.look, frame.symbols
        band = band_for(look).height if needs_band(symbols) else 0
        sizes = _PRESENTED_SIZES if self._theme.presenting else _SIZES
        for pixels, shows_ranks in [*((size, True) for size in sizes), (sizes[-1], False)]:
            chips = chips_for(look, pixels)
            rows, pitch = self._flow(frame, chips, shows_ranks), band + chips.height + 6
            spare = self.height() - len(rows) * pitch
            if spare >= 0 and (len(rows) == 1 or pixels <= _LARGEST_IN_ROWS):
                break
        # What does not fit is scrolled so that the step's first symbol shows.
        active = min(frame.active, default=0)
        above = next((n for n, row in enumerate(rows) if active in row), 0) * pitch
        top = spare // 2 + 3 if spare >= 0 else 3 - min(above, -spare)
        layout, right_to_left = _Layout(chips, shows_ranks), runs_right_to_left(symbols)
        for row in filter(None, rows):
            self._place_row(layout, frame, row, top + band, right_to_left)
            first = min(row)
            spots = [Spot(layout.boxes[at].left(), layout.mirrored[at]) for at in row]
            start = max(first - MOST_NEIGHBOURS, 0)
            nearby = symbols[start : first + len(row) + MOST_NEIGHBOURS]
            layout.bands[top] = list(brackets_over(chips, nearby, spots, first - start))
            top += pitch
        return layout

    def _place_row(
        self, layout: _Layout, frame: Frame, spaces: dict[int, int], y: int, right_to_left: bool
    ) -> None:
        """Adds a centred row. The room after a symbol lies on the side where its script goes on."""
        labels, height = [frame.symbols[at] for at in spaces], layout.chips.height
        widths = list(map(layout.chips.width, labels))
        rooms = [width + space for width, space in zip(widths, spaces.values(), strict=True)]
        margin = (self.width() - sum(rooms)) // 2
        spots = spots_of(labels, rooms, right_to_left)
        for (left, mirrored), width, space in zip(spots, widths, spaces.values(), strict=True):
            x = margin + left
            layout.boxes.append(QRectF(x + space if mirrored else x, y, width, height))
            layout.gaps.append(QRectF(x if mirrored else x + width, y, space, height))
            layout.mirrored.append(mirrored)

    def _rank_font(self, chips: Chips) -> QFont:
        """Returns the ranks' font, which on a slide grows with the symbols."""
        look = self._theme.look
        return look.prose(max(11, 8 * chips.unit / look.zoom) if look.presenting else 11)

    def _flow(self, frame: Frame, chips: Chips, shows_ranks: bool) -> list[dict[int, int]]:
        """Breaks the symbols into rows, each of which maps its symbols to the room after them."""
        metrics, rows, x = QFontMetricsF(self._rank_font(chips)), [dict[int, int]()], 0.0
        for at, symbol in enumerate(frame.symbols):
            gap, width = frame.gaps[at] if at < len(frame.gaps) else None, chips.width(symbol)
            if gap is None:
                space = 5.0
            elif not gap:
                space = 22 * chips.unit  # between pieces
            else:
                space = round(metrics.horizontalAdvance(gap)) + 10 if shows_ranks else 2
            if x and x + width + space > self.width():
                rows.append({})
                x = 0
            rows[-1][at] = round(space)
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
            ends_on_right = (at - 1 in old.joins) != before.mirrored[at]
            x = goal.right() - box.width() if ends_on_right else goal.left()
            place = box.topLeft() * (1 - share) + QPointF(x, goal.top()) * share
            before.chips.paint(painter, place.x(), place.y(), symbol, mirrored=before.mirrored[at])

    def _paint_frame(self, painter: QPainter) -> None:
        frame, layout, look = self.frame, self._layout(self.frame), self._theme.look
        pointed = () if self._pointed is None else (self._pointed, self._pointed + 1)
        for top, brackets in layout.bands.items():
            band_for(look).paint(painter, top, brackets)
        for at, (symbol, box) in enumerate(zip(frame.symbols, layout.boxes, strict=True)):
            if not -box.height() < box.top() < self.height():
                continue
            layout.chips.paint(painter, box.left(), box.top(), symbol, mirrored=layout.mirrored[at])
            if at in (pointed if self.guessing else frame.active):
                layout.chips.outline(painter, box)
            if layout.shows_ranks and at < len(frame.gaps) and (gap := frame.gaps[at]):
                wins, font = at in frame.joins and not self.guessing, self._rank_font(layout.chips)
                font.setBold(wins)
                painter.setFont(font)
                painter.setPen(look.colour("accent" if wins else "muted"))
                painter.drawText(layout.gaps[at], Qt.AlignmentFlag.AlignCenter, gap)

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
            by = steps[event.key()] * (-1 if self._layout(self.frame).mirrored[0] else 1)
            place = 0 if self._pointed is None else self._pointed + by
            self._pointed = place % len(self.frame.gaps)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space) and self._pointed is not None:
            self.pair_chosen.emit(self._pointed)
        else:
            event.ignore()

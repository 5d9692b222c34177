"""Merge trees: each token above the two that it was made from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from PySide6.QtCore import QLineF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from tokviz.engine.explain.merge_tree import MergeNode, built_from
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.state.theme import Look, Theme
from tokviz.ui.tokens.character_band import band_for, brackets_over
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.reading_order import Spot, spots_of
from tokviz.ui.widgets.export_actions import offer_picture
from tokviz.ui.widgets.layout import Card
from tokviz.ui.widgets.pictures import Painting
from tokviz.ui.widgets.plain import label, paint_hint

_SMALLEST_SCALE = 0.85


@dataclass(frozen=True)
class _Placed:
    node: MergeNode
    left: float
    width: float
    depth: int
    mirrored: bool


class Drawing(Protocol):
    size: QSizeF

    def paint(self, painter: QPainter, visible: QRectF | None = None) -> None: ...


class Forest:
    """Merge trees, laid out without recursion, as one can be as deep as a piece is long."""

    def __init__(self, trees: list[MergeNode], look: Look) -> None:
        self._look, self._chips = look, chips_for(look)
        self._font = look.prose(10)
        self._level = round(self._chips.height * 1.8)
        order = list(trees)
        for node in order:
            order += node.halves
        metrics, widths = QFontMetricsF(self._font), dict[MergeNode, float]()
        for node in reversed(order):
            own = max(self._chips.width(node.label), metrics.horizontalAdvance(node.rank)) + 4
            widths[node] = max(own, sum(widths[half] for half in node.halves))
        roots = [tree.label for tree in trees]
        spots = spots_of(roots, [widths[tree] for tree in trees])
        self._placed = [
            _Placed(tree, left, widths[tree], 0, mirrored)
            for tree, (left, mirrored) in zip(trees, spots, strict=True)
        ]
        chip_spots = [Spot(self._chip_left(each), each.mirrored) for each in self._placed]
        self._brackets = list(brackets_over(self._chips, roots, chip_spots))
        self._top = 1 + band_for(look).height * bool(self._brackets)
        for parent in self._placed:  # which grows by each one's halves
            halves = parent.node.halves[::-1] if parent.mirrored else parent.node.halves
            left = parent.left + (parent.width - sum(widths[half] for half in halves)) / 2
            for half in halves:
                self._placed.append(
                    _Placed(half, left, widths[half], parent.depth + 1, parent.mirrored)
                )
                left += widths[half]
        deepest = max((placed.depth for placed in self._placed), default=0)
        height = self._top + deepest * self._level + self._chips.height + 1
        self.size = QSizeF(sum(widths[tree] for tree in trees), height)

    def _chip_left(self, placed: _Placed) -> int:
        return round(placed.left + (placed.width - self._chips.width(placed.node.label)) / 2)

    def paint(self, painter: QPainter, visible: QRectF | None = None) -> None:
        band_for(self._look).paint(painter, 0, self._brackets)
        for placed in self._placed:
            node, left, right = placed.node, placed.left, placed.left + placed.width
            if visible and (right < visible.left() or left > visible.right()):
                continue
            x, top = self._chip_left(placed), self._top + placed.depth * self._level
            bottom = self._chips.paint(
                painter, x, top, node.label, mirrored=placed.mirrored
            ).bottom()
            if node.halves:
                line = top + self._level - 3.5
                painter.setPen(self._look.colour("muted", 130))
                painter.drawLine(QLineF(left + 2, line, right - 2, line))
                painter.setPen(self._look.colour("muted"))
                painter.setFont(self._font)
                place = QRectF(left, bottom, placed.width, line - bottom)
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, node.rank)


class DrawingView(QWidget):
    """Shows a drawing, which shrinks a little to fit unless it has been zoomed."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Merge tree")
        self._theme = theme
        self._draw: Callable[[Look], Drawing] = partial(Forest, [])
        self.hint = ""  # shown while the drawing is empty
        self.zoom: float | None = None
        self.room: QSize | None = None  # the space to fit into, if not the widget's own width
        self.drawing: Drawing = Forest([], theme.look)
        theme.changed.connect(self.refit)
        offer_picture(
            self,
            lambda: Painting(self.drawing.size, self.drawing.paint),
            when=lambda: not self.drawing.size.isEmpty(),
        )

    def show_drawing(self, draw: Callable[[Look], Drawing]) -> None:
        self._draw = draw
        self.refit()

    @property
    def scale(self) -> float:
        size, room = self.drawing.size, self.room
        if self.zoom or size.isEmpty():
            return self.zoom or 1.0
        if room is None:
            return min(1.0, self.width() / size.width())
        fitting = min(room.width() / size.width(), room.height() / size.height())
        return min(1.0, max(fitting, _SMALLEST_SCALE))

    def refit(self) -> None:
        self.drawing = self._draw(self._theme.look)
        size = self.drawing.size * self.scale
        self.setMinimumSize(0 if self.room is None else int(size.width()), int(size.height()))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.room is None:  # the scale follows the width
            self.setMinimumHeight(int(self.drawing.size.height() * self.scale))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.drawing.size.width():
                paint_hint(painter, self.rect(), self.hint, self._theme.look.colour("muted"))
            painter.translate(round((self.width() - self.drawing.size.width() * self.scale) / 2), 0)
            painter.scale(self.scale, self.scale)
            self.drawing.paint(
                painter, painter.transform().inverted()[0].mapRect(QRectF(event.rect()))
            )


class TokenTree(Card):
    """What one token is built from."""

    def __init__(self, theme: Theme) -> None:
        self.view, self._remark = DrawingView(theme), label(role="muted", wraps=True)
        super().__init__("Built from", self._remark, self.view, None)

    def show_token(self, tokenizer: Tokenizer, token_id: int | None) -> None:
        trees = [] if token_id is None else built_from(tokenizer, token_id)
        remarks = {0: "This token is not made by merging.", 1: ""}
        remark = remarks.get(len(trees), "Merges stop short of this token, at these:")
        self._remark.setText("A token's merges appear here." if token_id is None else remark)
        self._remark.setVisible(len(trees) != 1)
        self.view.show_drawing(partial(Forest, trees))

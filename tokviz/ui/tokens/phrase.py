"""A sentence with tokens in it."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QPoint, QPointF, QRectF, QSize
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from tokviz.engine.tokenizer.labels import Label, Phrase, plain
from tokviz.ui.state.theme import Look, Theme
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.token_menu import add_token_actions
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.export_actions import offer_actions, workspace_of

Placed = tuple[str | Label, QRectF]
_USUAL_PIXELS = 13


def place_phrase(phrase: Phrase, look: Look, width: float, pixels: float = 14) -> list[Placed]:
    chips, metrics = chips_for(look, pixels), QFontMetricsF(look.prose(pixels))

    def words() -> Iterator[tuple[str | Label, float]]:
        for part in phrase:
            if isinstance(part, str):
                yield from (
                    (w, metrics.horizontalAdvance(w)) for w in re.findall(r"\S+\s*|\s+", part)
                )
            else:
                yield part, chips.width(part) + 2

    placed: list[Placed] = []
    x = y = 0.0
    for word, size in words():
        hangs = isinstance(word, str) and word.strip() in ("", ".", ",")
        if x and x + size > width and not hangs:
            x, y = 0, y + chips.height + 2
        placed.append((word, QRectF(x, y, size, chips.height)))
        x += size
    return placed


def paint_phrase(painter: QPainter, placed: list[Placed], look: Look, pixels: float = 14) -> None:
    chips, font = chips_for(look, pixels), look.prose(pixels)
    metrics = QFontMetricsF(font)
    for word, area in placed:
        if isinstance(word, str):
            painter.setFont(font)
            painter.setPen(look.colour("text"))
            baseline = area.center().y() + (metrics.ascent() - metrics.descent()) / 2
            painter.drawText(QPointF(area.left(), round(baseline)), word)
        else:
            chips.paint(painter, round(area.left()) + 1, area.top(), word)


class PhraseView(QWidget):
    def __init__(
        self, theme: Theme, pixels: float = _USUAL_PIXELS, *, centred: bool = False
    ) -> None:
        super().__init__()
        self._theme, self._pixels, self._centred = theme, pixels, centred
        self.phrase: Phrase = []
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        theme.changed.connect(self._claim_height)
        offer_actions(self, self._add_actions_at)

    def _add_actions_at(self, menu: QMenu, point: QPoint) -> None:
        for word, area in self._placed(self.width()):
            if isinstance(word, Label) and area.contains(QPointF(point)):
                add_token_actions(menu, workspace_of(self), word)
                menu.addSeparator()
        if len(self.phrase) > 1 or any(isinstance(part, str) for part in self.phrase):
            add_action(menu, "Copy the line", lambda: clipboard.copy(plain(self.phrase)))

    def show_phrase(self, phrase: Phrase) -> None:
        if phrase != self.phrase:
            self.phrase = phrase
            self.setAccessibleName(plain(phrase))
            self._claim_height()
            self.update()

    def _claim_height(self) -> None:
        """Sets the least height for this width, as splitters ignore height-for-width."""
        self.setMinimumHeight(self.heightForWidth(self.width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._claim_height()

    def _pixels_for(self, width: int) -> float:
        """Shrinks large type until every chip fits, since a chip cannot wrap."""
        tokens, pixels = [each for each in self.phrase if isinstance(each, Label)], self._pixels
        while pixels > _USUAL_PIXELS:
            if all(chips_for(self._theme.look, pixels).width(each) < width for each in tokens):
                break
            pixels -= 2
        return pixels

    def _placed(self, width: int) -> list[Placed]:
        placed = place_phrase(self.phrase, self._theme.look, width - 4, self._pixels_for(width))
        if self._centred:
            ends = {area.top(): area.right() for _, area in placed}
            return [(w, area.translated((width - ends[area.top()]) / 2, 0)) for w, area in placed]
        return placed

    def heightForWidth(self, width: int) -> int:
        return round(max((area.bottom() for _, area in self._placed(width)), default=0))

    def sizeHint(self) -> QSize:
        return QSize(40, self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            width = self.width()
            paint_phrase(painter, self._placed(width), self._theme.look, self._pixels_for(width))

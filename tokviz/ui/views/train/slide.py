"""Lays a frame of training out as a slide, and paints it.

Lengths are those of a slide about 1,280 wide. The painter scales them to the room that there is.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from tokviz.engine.labels import Label
from tokviz.engine.training.frames import NOT_YET_KNOWN, Candidate, Frame, Word
from tokviz.present.colours import colour_slots
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.chips import NEUTRAL, chips_for
from tokviz.ui.tokens.phrase import place_phrase
from tokviz.ui.views.train.strokes import GAP, Strokes

_MARGIN, _TOP, _HEADING = 44, 92, 44
_WORD_PIXELS, _SMALL_PIXELS, _SENTENCE_PIXELS = 32, 25, 27
_PITCH, _SMALL_PITCH = 68, 52  # of the rows of words, and of the vocabulary
_WORDS_SHARE, _ROWS_A_COLUMN = 0.52, 7
_FEWEST_BARS, _MOST_BARS = 5, 10
_MOST_TOKENS = 60  # of those learned. Unigram can start with hundreds


class Heights(NamedTuple):
    words: float
    vocabulary: float
    sentence: float

    @property
    def total(self) -> float:
        return _TOP + 2 * _HEADING + 2 * GAP + sum(self)


class Target(NamedTuple):
    """What a click can mean."""

    area: QRectF
    tokens: tuple[Label, ...]
    is_bar: bool = False


class Slide:
    """Given the heights of the largest frame, all frames of a run keep their parts in one place."""

    def __init__(
        self, frame: Frame, look: Look, size: QSizeF, least: Heights | None = None
    ) -> None:
        self._frame, self._draw = frame, Strokes(look)
        self._width = size.width() - 2 * _MARGIN
        self.paint = self._draw.paint
        self.targets: list[Target] = []
        least = least or Heights(0, 0, 0)
        self._draw.text(frame.title, _MARGIN, _TOP / 2 + 4, 32, bold=True)
        sentence = self._place_sentence(size, least.sentence)
        bottom = size.height() - max(sentence, least.sentence) - GAP
        vocabulary = self._place_vocabulary(bottom, least.vocabulary)
        top = _TOP + _HEADING
        room = bottom - max(vocabulary, least.vocabulary) - _HEADING - GAP - top
        words = self._place_words(top, min(max(room / max(least.words, 1), 1), 1.2))
        self._place_candidates(top, max(room, _PITCH))
        self.heights = Heights(max(words, _FEWEST_BARS * _PITCH), vocabulary, sentence)

    # Each part is placed, and gives the height that it needs.

    def _place_words(self, top: float, stretch: float) -> float:
        words, room = self._frame.words, self._width * _WORDS_SHARE
        self._heading(self._frame.words_title, _MARGIN, top)
        counts = max(self._draw.advance(f"{word.times:,}", 30) for word in words) + 26
        notes = max(self._draw.advance(word.note, 20) + 20 * bool(word.note) for word in words)
        widest = max(self._draw.row_width(word.tokens, _WORD_PIXELS) for word in words)
        wanted = ceil(len(words) / _ROWS_A_COLUMN)
        columns = max(min(wanted, int(room // (counts + widest + notes + 24))), 1)
        rows, width, height = ceil(len(words) / columns), room / columns, 0.0
        token_room = min(width - counts - notes - 16, widest)
        for column in range(columns):
            x, y = _MARGIN + column * width + counts, top
            for word in words[column * rows : (column + 1) * rows]:
                boxes = self._draw.flow(
                    word.tokens, _WORD_PIXELS, QPointF(x, y), token_room, _PITCH
                )
                self._place_word(word, boxes, x + token_room + 20)
                y = boxes[-1].top() + _PITCH * stretch
            height = max(height, y - top)
        return height

    def _place_word(self, word: Word, boxes: list[QRectF], note_left: float) -> None:
        count, middle = f"{word.times:,}", boxes[0].center().y()
        self._draw.text(
            count, boxes[0].left() - 26 - self._draw.advance(count, 30), middle, 30, "muted"
        )
        self._draw.text(word.note, note_left, middle, 20, "muted")
        slots = colour_slots(np.array([token.id for token in word.tokens])).tolist()
        for token, box, slot in zip(word.tokens, boxes, slots, strict=True):
            self._draw.chip(token, box, _WORD_PIXELS, slot)
        for place, box in enumerate(boxes):  # each half of a chip stands for the pair on that side
            left, right = (box.adjusted(-GAP / 2, 0, GAP / 2, 0) for _ in range(2))
            left.setRight(box.center().x())
            right.setLeft(box.center().x())
            for half, start in ((left, max(place - 1, 0)), (right, min(place, len(boxes) - 2))):
                pair = word.tokens[max(start, 0) : start + 2]
                self.targets.append(
                    Target(half, pair if self._frame.new else (word.tokens[place],))
                )
        for places in word.marked:
            first, last = boxes[places[0]], boxes[places[-1]]
            for area in [first.united(last)] if first.top() == last.top() else [first, last]:
                self._draw.box(area.adjusted(-3.5, -5, 3.5, 5), "accent", filled=False)

    def _place_candidates(self, top: float, room: float) -> None:
        frame, left = self._frame, _MARGIN + self._width * (_WORDS_SHARE + 0.02)
        # The best few pairs tell the story, but a list of merges or of costs is best seen whole.
        wanted = round(room / _PITCH) if frame.new else max(int(room // _PITCH), _MOST_BARS)
        shown = frame.leading(max(wanted, 1))
        part = f": {len(shown)} of {len(frame.candidates)}" * (len(shown) < len(frame.candidates))
        self._heading(frame.candidates_title + part, left, top)
        if not shown:
            return
        pitch = min(room / len(shown), _PITCH * 1.2)
        pixels = min(28, int(pitch / 2))
        plus = pixels * 0.9
        names = max(
            self._draw.row_width(c.tokens, pixels) + plus * (len(c.tokens) - 1) for c in shown
        )
        texts = max(self._draw.advance(f"{each.score}  {each.remark}", 22) for each in shown)
        bar_left, highest = left + names + 24, max(each.value for each in shown) or 1
        bar_room = max(_MARGIN + self._width - bar_left - max(texts, 130) - 12, 8)
        for number, candidate in enumerate(shown):
            middle = top + number * pitch + min(pitch, 55) / 2
            self._place_tokens_of(candidate, left, middle, pixels, plus)
            length = max(bar_room * candidate.value / highest, 3)
            bar = QRectF(bar_left, middle - pixels / 2, length, pixels)
            self._draw.box(bar, "accent", alpha=255 if candidate.chosen else 75)
            ink = "text" if candidate.chosen else "muted"
            self._draw.text(
                f"{candidate.score}  {candidate.remark}", bar.right() + 12, middle, 22, ink
            )
            row = QRectF(left, middle - pitch / 2, _MARGIN + self._width - left, pitch)
            self.targets.append(Target(row, candidate.tokens, is_bar=True))

    def _place_tokens_of(
        self, candidate: Candidate, x: float, middle: float, pixels: int, plus: float
    ) -> None:
        chips = chips_for(self._draw.look, pixels)
        for place, token in enumerate(candidate.tokens):
            if place:
                self._draw.text(
                    "+", x + (plus - GAP - self._draw.advance("+", 20)) / 2, middle, 20, "muted"
                )
                x += plus
            self._draw.chip(token, QRectF(x, middle - chips.height / 2, 0, 0), pixels)
            x += chips.width(token) + GAP

    def _place_vocabulary(self, bottom: float, least: float) -> float:
        frame = self._frame
        learned, title = frame.learned[-_MOST_TOKENS:], frame.vocabulary_title
        if left_out := len(frame.learned) - len(learned):
            title += f" ({left_out} more are not shown)"
        tokens = [*frame.alphabet, *learned, *([frame.new] if frame.new else [])]
        boxes = self._draw.flow(
            tokens, _SMALL_PIXELS, QPointF(_MARGIN, 0), self._width, _SMALL_PITCH
        )
        height = boxes[-1].top() + _SMALL_PITCH + GAP
        top = bottom - max(height, least)
        self._heading(title, _MARGIN, top)
        going = {each.tokens for each in frame.candidates if each.chosen}
        for place, (token, box) in enumerate(zip(tokens, boxes, strict=True)):
            box.translate(0, top)
            is_learned = place >= len(frame.alphabet) and token != NOT_YET_KNOWN
            self._draw.chip(token, box, _SMALL_PIXELS, None if is_learned else NEUTRAL)
            if (frame.new and place == len(tokens) - 1) or (token,) in going:
                self._draw.box(box.adjusted(-2, -2, 2, 2), "accent", filled=False)
            if not frame.new:
                self.targets.append(Target(box, (token,)))
        return height

    def _place_sentence(self, size: QSizeF, least: float) -> float:
        placed = place_phrase(self._frame.sentence, self._draw.look, self._width, _SENTENCE_PIXELS)
        text_height = placed[-1][1].bottom()
        band = max(height := text_height + 48, least)
        top = size.height() - band
        self._draw.box(
            QRectF(_MARGIN / 2, top, size.width() - _MARGIN, band - _MARGIN / 2), "window", 12
        )
        down = top + (band - _MARGIN / 2 - text_height) / 2
        placed = [(word, area.translated(_MARGIN, down)) for word, area in placed]
        self._draw.phrase(placed, _SENTENCE_PIXELS)
        return height

    def _heading(self, text: str, x: float, above: float) -> None:
        self._draw.text(text, x, above - _HEADING / 2 - 4, 21, "muted", bold=True)

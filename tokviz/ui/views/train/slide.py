"""Lays a frame of training out as a slide, and paints it.

Lengths are those of a slide about 1,280 wide. The painter scales them to the room that there is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from tokviz.engine.tokenizer.labels import Label, plain
from tokviz.engine.training.common.frames import NOT_YET_KNOWN, Candidate, Frame, Word
from tokviz.report.style.colours import colour_slots
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.character_band import needs_band
from tokviz.ui.tokens.chips import NEUTRAL, chips_for
from tokviz.ui.tokens.phrase import place_phrase
from tokviz.ui.views.train.slide_shapes import GAP, Shapes

_MARGIN, _TOP, _HEADING = 44, 92, 44
_WORD_PIXELS, _SMALL_PIXELS, _SENTENCE_PIXELS = 32, 25, 27
_PITCH, _SMALL_PITCH = 68, 52  # of the rows of words, and of the vocabulary
_MOST_IN_A_LIST = 7  # words. More of them run on, several in a row
_LIST_SHARE, _RUN_ON_SHARE = 0.52, 0.64  # of the width, for the words
_AFTER_COUNT, _AFTER_WORD = 22, 36
_FEWEST_BARS, _MOST_BARS = 5, 10
_LONGEST_NOTE = "p = 0.000000"
_MOST_TOKENS = 60  # of those learned. Unigram can start with hundreds


class Room(NamedTuple):
    """What the parts of a slide need: three heights, and the width of each word's tokens."""

    words: float = 0
    vocabulary: float = 0
    sentence: float = 0
    word_widths: tuple[float, ...] = ()
    has_band: bool = False  # above each row of words, for the characters that are split

    @property
    def height(self) -> float:
        return _TOP + 2 * _HEADING + 2 * GAP + self.words + self.vocabulary + self.sentence


def room_for(frames: Sequence[Frame], look: Look, size: QSizeF) -> Room:
    """Returns room enough for each frame of a run, so that no part moves between frames."""
    measure = Shapes(look).row_width
    widths = tuple(
        max(measure(cut, _WORD_PIXELS) for cut in {word.tokens for word in same_word})
        for same_word in zip(*(frame.words for frame in frames), strict=True)
    )
    largest = (
        *frames[:1],
        *frames[-2:],
        max(frames, key=lambda frame: len(plain(frame.sentence))),
        max(frames, key=lambda frame: sum(len(word.tokens) for word in frame.words)),
    )
    has_band = any(needs_band(word.tokens) for frame in largest for word in frame.words)
    least = Room(word_widths=widths, has_band=has_band)
    needed = [Slide(frame, look, size, least).needs for frame in largest]
    return Room(
        max(each.words for each in needed),
        max(each.vocabulary for each in needed),
        max(each.sentence for each in needed),
        widths,
        has_band,
    )


class Target(NamedTuple):
    """What a click can mean."""

    area: QRectF
    tokens: tuple[Label, ...]
    is_bar: bool = False


class Slide:
    def __init__(self, frame: Frame, look: Look, size: QSizeF, least: Room) -> None:
        self._frame, self._draw = frame, Shapes(look)
        self._width = size.width() - 2 * _MARGIN
        self.paint = self._draw.paint
        self.targets: list[Target] = []
        self._band = self._draw.band.height if least.has_band else 0
        self._is_list = len(frame.words) <= _MOST_IN_A_LIST
        self._words_width = self._width * (_LIST_SHARE if self._is_list else _RUN_ON_SHARE)
        self._draw.text(frame.title, _MARGIN, _TOP / 2 + 4, 32, bold=True)
        sentence = self._place_sentence(size, least.sentence)
        bottom = size.height() - max(sentence, least.sentence) - GAP
        vocabulary = self._place_vocabulary(bottom, least.vocabulary)
        top = _TOP + _HEADING
        room = bottom - max(vocabulary, least.vocabulary) - _HEADING - GAP - top
        stretch = min(max(room / least.words, 1), 1.2) if least.words else 1
        words = self._place_words(top, least.word_widths, _PITCH * stretch)
        self._place_candidates(top, max(room, _PITCH))
        self.needs = Room(max(words, _FEWEST_BARS * _PITCH), vocabulary, sentence)

    # Each part is placed, and gives the height that it needs.

    def _place_words(self, top: float, widths: Sequence[float], pitch: float) -> float:
        words, room = self._frame.words, self._words_width
        self._heading(self._frame.words_title, _MARGIN, top)
        count = max(self._draw.advance(f"{word.times:,}", 30) for word in words) + _AFTER_COUNT
        note = self._draw.advance(_LONGEST_NOTE, 20) + GAP if words[0].note else 0
        x, y, bottom = 0.0, top, top
        for word, own_width in zip(words, widths, strict=True):
            width = min(max(widths) if self._is_list else own_width, room - count - note)
            if x and (self._is_list or x + count + width + note > room):
                x, y = 0, bottom
            start = QPointF(_MARGIN + x + count, y + self._band)
            boxes = self._draw.flow(word.tokens, _WORD_PIXELS, start, width, _PITCH + self._band)
            self._place_word(word, boxes, start.x() + width + GAP)
            x += count + width + note + _AFTER_WORD
            bottom = max(bottom, boxes[-1].top() + pitch)
        return bottom - top

    def _place_word(self, word: Word, boxes: list[QRectF], note_left: float) -> None:
        count, middle = f"{word.times:,}", boxes[0].center().y()
        count_left = boxes[0].left() - _AFTER_COUNT - self._draw.advance(count, 30)
        self._draw.text(count, count_left, middle, 30, "muted")
        self._draw.text(word.note, note_left, middle, 20, "muted")
        slots = colour_slots(np.array([token.id for token in word.tokens])).tolist()
        mirrored = self._draw.order_as_read(word.tokens, boxes, _WORD_PIXELS)
        for token, box, slot, mirror in zip(word.tokens, boxes, slots, mirrored, strict=True):
            self._draw.chip(token, box, _WORD_PIXELS, slot, mirror)
        for place, box in enumerate(boxes):  # each half of a chip stands for the pair on that side
            left, right = (box.adjusted(-GAP / 2, 0, GAP / 2, 0) for _ in range(2))
            left.setRight(box.center().x())
            right.setLeft(box.center().x())
            early, late = (right, left) if mirrored[place] else (left, right)
            for half, start in ((early, max(place - 1, 0)), (late, min(place, len(boxes) - 2))):
                pair = word.tokens[max(start, 0) : start + 2]
                self.targets.append(
                    Target(half, pair if self._frame.new else (word.tokens[place],))
                )
        for places in word.marked:
            first, last = boxes[places[0]], boxes[places[-1]]
            for area in [first.united(last)] if first.top() == last.top() else [first, last]:
                self._draw.box(area.adjusted(-3.5, -5, 3.5, 5), "accent", filled=False)

    def _place_candidates(self, top: float, room: float) -> None:
        frame, left = self._frame, _MARGIN + self._words_width + 24
        # The best few pairs tell the story, but a list of merges or of costs is best seen whole.
        wanted = min(round(room / _PITCH), _MOST_BARS) if frame.new else _MOST_BARS
        shown = frame.leading(max(wanted, 1))
        total = len(frame.candidates)
        part = f": {len(shown)} of {total}" if len(shown) < total else ""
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

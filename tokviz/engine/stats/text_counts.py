"""The figures that come from a text itself, and not from its ids: characters, words and losses."""

from collections.abc import Sequence
from enum import IntFlag, auto
from functools import lru_cache, partial

import numpy as np
import regex
from numpy.typing import NDArray

from tokviz.engine.common import unicode
from tokviz.engine.common.arrays import (
    BoolArray,
    IntArray,
    code_points,
    count_within,
    edges_of,
    lengths,
    starts_of,
)
from tokviz.engine.document.losses import drops
from tokviz.engine.encoding.many_texts import encode_many
from tokviz.engine.encoding.piece_counts import distinct_parts
from tokviz.engine.encoding.segments import Segment
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\p{Javanese}\p{Balinese}\p{Tai_Tham}\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Viet}]"
)
_REMEMBERED_RUNS = 200_000
_LONGEST_WORD = 100


class _Kind(IntFlag):
    CLASSIFIED = auto()
    WHITESPACE = auto()
    LETTER = auto()  # or a mark, or a digit
    UNSPACED = auto()
    WORD_DIVIDER = auto()
    DROPPED = auto()
    LOST_WHITESPACE = auto()


@lru_cache(maxsize=256)
def _loses_gap(tokenizer: Tokenizer, gap: str) -> bool:
    """Tells whether this whitespace between two words acts as one space would, or as none."""
    pieces = tokenizer.split(f"a{gap}b").for_model
    if any(pieces == tokenizer.split(f"a{other}b").for_model for other in {"", " "} - {gap}):
        return True
    return any(map(tokenizer.model.drops_part_of, tokenizer.split(gap).for_model))


def _follows(marks: BoolArray, edges: IntArray) -> BoolArray:
    """Tells for each character whether the one before it is marked, within its segment."""
    shifted = np.append(False, marks)
    shifted[edges] = False
    return shifted[:-1]


def _having(kinds: NDArray[np.uint8], kind: _Kind) -> BoolArray:
    return kinds & kind.value > 0


class TextCounter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._kinds = np.zeros(0x110000, np.uint8)  # by code point, filled in as they are met
        self._is_whole: dict[str, bool] = {}

    def count(self, segments: Sequence[Segment]) -> dict[str, IntArray]:
        """Gives each segment's counts, by the names of a tally's fields."""
        texts = [text for _, text in segments]
        joined = "".join(texts)
        codes, edges = code_points(joined), edges_of(lengths(texts))
        kinds = self._kinds_of(codes)
        having = partial(_having, kinds)
        dropped, lost = self._losses(codes, kinds, edges)
        visible = ~having(_Kind.WHITESPACE)
        cut_words = [
            bool(context) and text[:1] not in unicode.WHITESPACE for context, text in segments
        ]
        runs, whole_runs = self._runs(joined, having(_Kind.LETTER), edges)
        return {
            "bytes": lengths([text.encode() for text in texts]),
            "characters": np.diff(edges),
            "unspaced": count_within(having(_Kind.UNSPACED), edges),
            "word_dividers": count_within(having(_Kind.WORD_DIVIDER), edges),
            "dropped": dropped,
            "lost_whitespace": lost,
            "words": count_within(visible & ~_follows(visible, edges), edges) - cut_words,
            "runs": runs,
            "whole_runs": whole_runs,
        }

    def losses(self, text: str) -> tuple[int, int]:
        """Counts dropped characters and lost whitespace. Unlike `count`, it encodes no word."""
        codes = code_points(text)
        dropped, lost = self._losses(codes, self._kinds_of(codes), edges_of(lengths([text])))
        return int(dropped[0]), int(lost[0])

    def _losses(
        self, codes: NDArray[np.uint32], kinds: NDArray[np.uint8], edges: IntArray
    ) -> tuple[IntArray, IntArray]:
        lost = count_within(_having(kinds, _Kind.LOST_WHITESPACE), edges)
        if _loses_gap(self._tokenizer, "  ") and not _loses_gap(self._tokenizer, " "):
            later_spaces = (codes == ord(" ")) & _follows(_having(kinds, _Kind.WHITESPACE), edges)
            lost += count_within(later_spaces, edges)
        return count_within(_having(kinds, _Kind.DROPPED), edges), lost

    def _kinds_of(self, codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
        kinds = self._kinds.take(codes)
        new = np.flatnonzero(kinds == 0)
        for code in np.unique(codes[new]).tolist():
            self._kinds[code] = self._kind(chr(code))
        kinds[new] = self._kinds[codes[new]]
        return kinds

    def _kind(self, char: str) -> int:
        is_space = char in unicode.WHITESPACE
        answers = {
            _Kind.CLASSIFIED: True,
            _Kind.WHITESPACE: is_space,
            _Kind.LETTER: _LETTER.match(char),
            _Kind.UNSPACED: _UNSPACED.match(char),
            _Kind.WORD_DIVIDER: char == "\N{ETHIOPIC WORDSPACE}",
            _Kind.DROPPED: not is_space and drops(self._tokenizer, char),
            _Kind.LOST_WHITESPACE: is_space and _loses_gap(self._tokenizer, char),
        }
        return sum(kind for kind, holds in answers.items() if holds)

    def _runs(self, text: str, letters: BoolArray, edges: IntArray) -> tuple[IntArray, IntArray]:
        """Counts each segment's runs of letters, and those that are one token after a space."""
        continues = letters & _follows(letters, edges)
        starts = np.flatnonzero(letters & ~continues)
        ends = np.flatnonzero(letters & ~np.append(continues[1:], False)) + 1
        runs, which = distinct_parts(text, starts, ends)
        run_edges = starts.searchsorted(edges)
        return np.diff(run_edges), count_within(self._are_whole(runs)[which], run_edges)

    def _are_whole(self, runs: list[str]) -> BoolArray:
        if len(self._is_whole) > _REMEMBERED_RUNS:
            self._is_whole = {}  # and not cleared, as another thread may be reading it
        is_whole = self._is_whole
        new = [run for run in runs if run not in is_whole and len(run) <= _LONGEST_WORD]
        is_whole.update(zip(new, self._are_one_token(new).tolist(), strict=True))
        return np.array(list(map(is_whole.get, runs)), bool)

    def _are_one_token(self, runs: list[str]) -> BoolArray:
        tokenizer, sizes = self._tokenizer, lengths(runs)
        (columns,) = encode_many(tokenizer, [" " + " ".join(runs)], "plain", locate=True)
        starts = starts_of(sizes + 1) + 1
        first = columns.offsets[:, 1].searchsorted(starts, "right")
        single: BoolArray = columns.offsets[:, 0].searchsorted(starts + sizes) - first == 1
        single[single] = columns.ids[first[single]] != tokenizer.model.unk_id
        return single

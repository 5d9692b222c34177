"""A batch of segments after the Python pipeline, and its tokens by the plain model."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tokviz.engine.common.arrays import IntArray, Integers, edges_of, lengths, runs
from tokviz.engine.encoding.segments import Segment
from tokviz.engine.kernel.strings import Strings
from tokviz.engine.pipeline.added_tokens import AddedToken, AddedTokenMatcher, Specials
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.pipeline.pieces import FoundToken, Pieces
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# No stage looks past an added token, so one that no vocabulary has can keep the texts apart.
_DIVIDER = FoundToken(AddedToken(-1, ""), "", (0, 0))


class PieceTally(NamedTuple):
    """The distinct pieces that the model is given, in the order in which they first come."""

    pieces: Strings
    times: IntArray
    added_tokens: int  # how many were found beside them
    is_compiled: bool = False  # whether the kernel found them, and so is loaded


class SplitBatch(Protocol):
    """Segments that have been cut into pieces. Their tokens lie end to end, between edges."""

    def ids(self) -> tuple[Integers, IntArray]: ...

    def columns(self) -> tuple[Columns, IntArray]:
        """Needs `locate`. Offsets count from the start of a segment's left context."""

    def tally(self) -> PieceTally: ...


def run_stages(
    tokenizer: Tokenizer,
    stages: Sequence[Stage | AddedTokenMatcher],
    segments: Sequence[Segment],
    specials: Specials,
    *,
    locate: bool,
) -> tuple[Pieces, IntArray]:
    """Takes the segments through in one pass, and after them each distinct left context alone.

    Gives the pieces, and the place of the divider that follows each text's.
    """
    texts = [context + text for context, text in segments] + _distinct_contexts(segments)
    origins = None
    if locate or tokenizer.treats_opening_apart:
        longest = Pieces.of(max(texts, key=len, default=""), track=True).origins
        assert longest is not None
        origins = np.concatenate([longest[: len(text)] for text in ("", *texts)])
    divided = [each for text in texts for each in ((text, "") if text else ("",))]
    pieces = Pieces(divided, [_DIVIDER] * len(texts), origins)
    for stage in stages:
        pieces = tokenizer.apply(stage, pieces, specials)
    places_of_found = np.flatnonzero(lengths(pieces.texts) == 0)
    return pieces, places_of_found[[each is _DIVIDER for each in pieces.found]]


def own_rows(
    segments: Sequence[Segment], starts: IntArray, ends: IntArray
) -> tuple[IntArray, IntArray]:
    """Gives where each segment's own rows begin and end, given those of `run_stages`' texts."""
    count = len(segments)
    skipped = dict(zip(_distinct_contexts(segments), (ends - starts)[count:].tolist(), strict=True))
    skips = np.array([skipped.get(context, 0) for context, _ in segments], np.int64)
    return starts[:count] + skips, ends[:count]


def _distinct_contexts(segments: Sequence[Segment]) -> list[str]:
    return [each for each in dict.fromkeys(context for context, _ in segments) if each]


class PlainSplit:
    def __init__(
        self, tokenizer: Tokenizer, segments: Sequence[Segment], specials: Specials, *, locate: bool
    ) -> None:
        self._tokenizer, self._segments = tokenizer, segments
        stages = tokenizer.stages_before_model
        self._pieces, self._dividers = run_stages(
            tokenizer, stages, segments, specials, locate=locate
        )

    def ids(self) -> tuple[Integers, IntArray]:
        columns, edges = self.columns()
        return columns.ids, edges

    def columns(self) -> tuple[Columns, IntArray]:
        whole = self._tokenizer.tokenize(self._pieces)
        rows, edges = self._own(np.flatnonzero(whole.ids == _DIVIDER.token.id))
        return whole.taken(rows), edges

    def tally(self) -> PieceTally:
        rows, _ = self._own(self._dividers)
        counts = Counter(map(self._pieces.texts.__getitem__, rows.tolist()))
        added = counts.pop("", 0)
        return PieceTally(Strings.of(counts), np.fromiter(counts.values(), np.int64), added)

    def _own(self, dividers: IntArray) -> tuple[IntArray, IntArray]:
        starts, ends = own_rows(self._segments, np.append(0, dividers + 1)[:-1], dividers)
        return runs(starts, ends - starts), edges_of(ends - starts)

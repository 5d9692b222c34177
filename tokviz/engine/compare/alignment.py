"""One text under several tokenizers, cut into segments where all of them have a boundary."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from os.path import commonprefix

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray, code_points, runs
from tokviz.engine.compare.overlap import are_numbered_alike
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

_LONGEST_SEGMENT = 16  # characters; without a shared boundary, the rows are cut all the same


@dataclass(frozen=True, eq=False)
class Alignment:
    text: str
    edges: IntArray  # in characters; one more than there are segments
    ids: list[IntArray]  # for each tokenizer
    offsets: list[IntArray]  # likewise
    firsts: list[IntArray]  # for each tokenizer, the token at each edge
    differs: BoolArray

    def __len__(self) -> int:
        return len(self.edges) - 1

    def ids_in(self, lane: int, segment: int) -> IntArray:
        return self.ids[lane][self.firsts[lane][segment] : self.firsts[lane][segment + 1]]

    def next_difference(self, after: int, *, backwards: bool = False) -> int | None:
        places = np.flatnonzero(self.differs)
        at = places.searchsorted(after) - 1 if backwards else places.searchsorted(after, "right")
        return int(places[at % len(places)]) if len(places) else None


def align(tokenizers: Sequence[Tokenizer], text: str, specials: Specials) -> Alignment:
    """Lines the tokens up by their ends, as some tokenizers leave spaces out of their starts."""
    ids, spans, ends, clean = [], [], [], []
    for tokenizer in tokenizers:
        document = whole_document(
            Encoder(tokenizer, EncodeOptions(False, specials), block_length=50_000), text
        )
        offsets = np.concatenate(
            [block.columns.offsets + at for block, at in document.placed_blocks()]
        )
        ids.append(document.ids)
        spans.append(offsets)
        ends.append(np.maximum.accumulate(offsets[:, 1]))
        clean.append(ends[-1][np.append(offsets[1:, 0], len(text))[: len(offsets)] >= ends[-1]])
    edges = np.union1d(reduce(np.intersect1d, clean), [0, len(text)]).astype(np.int64)
    extra = [
        np.arange(edges[n], edges[n + 1], _LONGEST_SEGMENT)
        for n in np.flatnonzero(np.diff(edges) > 2 * _LONGEST_SEGMENT)
    ]
    # Where one lane has ".\n" and another drops the line feed, they share no boundary near it.
    line_starts = np.flatnonzero(code_points(text) == ord("\n")) + 1
    extra += [np.intersect1d(each, line_starts) for each in clean]
    edges = np.unique(np.concatenate([edges, *extra]))
    firsts = [np.append(0, each.searchsorted(edges[1:], "right")) for each in ends]
    differs = np.zeros(len(edges) - 1, bool)
    for lane in range(1, len(tokenizers)):
        differs |= np.diff(firsts[lane]) != np.diff(firsts[0])
        odd = np.setxor1d(ends[lane], ends[0])
        differs[edges.searchsorted(odd[odd > 0]) - 1] = True
    for one, other in combinations(range(len(tokenizers)), 2):
        if are_numbered_alike(tokenizers[one], tokenizers[other]):
            _mark_other_ids(differs, (ids[one], ids[other]), (firsts[one], firsts[other]))
    return Alignment(text, edges, ids, spans, firsts, differs)


def _mark_other_ids(
    differs: BoolArray, ids: tuple[IntArray, IntArray], firsts: tuple[IntArray, IntArray]
) -> None:
    """Marks segments that differ only in their ids, as `▁[` and `[` do.

    Unmarked segments have as many tokens in each lane.
    """
    segments = np.flatnonzero(~differs)
    counts = np.diff(firsts[0])[segments]
    ours, theirs = (ids[lane][runs(firsts[lane][segments], counts)] for lane in (0, 1))
    differs[np.repeat(segments, counts)[ours != theirs]] = True


def changed_parts(before: list[int], after: list[int]) -> tuple[range, range]:
    """Gives what is left of each list without the start and the end that they share."""
    start = len(commonprefix([before, after]))  # noqa: RUF071 - not paths
    end = len(commonprefix([before[start:][::-1], after[start:][::-1]]))  # noqa: RUF071 - not paths
    return range(start, len(before) - end), range(start, len(after) - end)

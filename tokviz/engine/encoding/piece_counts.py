"""Counts the distinct pieces of a corpus, in memory that follows their number."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, repeat

import numpy as np

from tokviz.engine.common.arrays import IntArray, Integers, distinct
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.plain_split import PieceTally
from tokviz.engine.encoding.segments import Segment, in_batches
from tokviz.engine.kernel import compiling
from tokviz.engine.kernel.piece_table import PieceTable
from tokviz.engine.kernel.splitting import Spans
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_BATCH_LENGTH = 2**21  # characters


@dataclass
class PieceCounts:
    pieces: Counter[str] = field(default_factory=Counter)  # in the order in which they first come
    bytes: int = 0  # of the text
    added_tokens: int = 0  # that were cut out of it

    def update(self, other: "PieceCounts") -> None:
        self.pieces.update(other.pieces)
        self.bytes += other.bytes
        self.added_tokens += other.added_tokens


def count_pieces(
    tokenizer: Tokenizer, segments: Iterable[Segment], report: Report = silent
) -> PieceCounts:
    """Counts how often the model is given each piece."""
    batches, opening, work = in_batches(segments, _BATCH_LENGTH), [], 0
    while work < tiers.LARGE_JOB and (batch := next(batches, None)):
        opening.append(batch)
        work += tiers.work_in(text for _, text in batch)
    splitter = tiers.splitter_for(tokenizer, work, report)

    def count(batch: list[Segment]) -> tuple[PieceTally, int]:
        with splitter.split(tokenizer, batch, "parse", locate=False) as split:
            return split.tally(), sum(len(text.encode()) for _, text in batch)

    total = PieceCounts()
    for tally, size in splitter.map(count, chain(opening, batches)):
        pieces = tally.pieces.texts()
        times = tally.times + np.fromiter(map(total.pieces.get, pieces, repeat(0)), np.int64)
        dict.update(total.pieces, zip(pieces, times.tolist(), strict=True))  # which sets the counts
        total.bytes += size
        total.added_tokens += tally.added_tokens
    return total


def distinct_parts(text: str, starts: IntArray, ends: IntArray) -> tuple[list[str], Integers]:
    """Gives each distinct one among these parts of a text, and every part's place in that list."""
    if not compiling.is_loaded():
        return distinct(list(map(text.__getitem__, map(slice, starts.tolist(), ends.tolist()))))
    data = np.frombuffer(text.encode(), np.uint8)
    if len(data) > len(text):
        byte_at = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
        starts, ends = byte_at[starts], byte_at[ends]
    table = PieceTable()
    numbers = table.numbers_of(data, Spans(starts, ends))
    return table.strings(np.arange(table.count, dtype=np.int32)).texts(), numbers

"""A batch of segments as numbers of distinct pieces, whose tokens are worked out only once.

Python runs a pipeline's earlier steps, and the kernel its last cuts and its model. Where those
earlier steps are slow, `word_table.py` first finds the distinct words, and only those go through.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokviz.engine.common.arrays import IntArray, Integers, edges_of, lengths, runs, starts_of
from tokviz.engine.encoding.compiled_cuts import CompiledCuts
from tokviz.engine.encoding.compiled_models import compiled_tokens
from tokviz.engine.encoding.plain_split import PieceTally, own_rows, run_stages
from tokviz.engine.encoding.segments import Segment
from tokviz.engine.kernel.array_types import Ints32, Utf8
from tokviz.engine.kernel.piece_table import PieceTable, Runs
from tokviz.engine.kernel.splitting import Spans
from tokviz.engine.kernel.strings import Strings
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.pipeline.columns import ADDED, CONTINUES, OPENS, Columns
from tokviz.engine.pipeline.pieces import Pieces, spans_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


class KnownPieces:
    """The pieces that one thread has met, and their tokens. The first are the added tokens."""

    def __init__(self, tokenizer: Tokenizer, cuts: CompiledCuts) -> None:
        self.model, self.cuts = tokenizer.model, cuts
        added_ids = list(tokenizer.added_by_id)
        self.added_numbers = {token_id: number for number, token_id in enumerate(added_ids)}
        self.table = PieceTable(reserved=len(added_ids))
        self.ids, self.starts, self.ends = Runs(), Runs(), Runs()
        for column in (self.ids, self.starts, self.ends):
            column.extend(np.array(added_ids, np.int32), np.ones(len(added_ids), np.int64))

    def strings(self, numbers: Ints32) -> Strings:
        return self.table.strings(numbers, self.cuts.alphabet)

    def tokenize_new(self) -> None:
        """Runs the model on the pieces that it has not seen yet."""
        new = np.arange(self.ids.count, self.table.count, dtype=np.int32)
        *columns, counts = compiled_tokens(self.model, self.strings(new))
        for known, column in zip((self.ids, self.starts, self.ends), columns, strict=True):
            known.extend(column, counts)


@dataclass(frozen=True, eq=False)
class _Places:
    """Says where the pieces of a batch came from."""

    pieces: Pieces  # as the earlier steps left them
    text: Utf8  # those, end to end
    starts: IntArray  # of each piece among those bytes; for an added token, its place in `found`


@dataclass(frozen=True, eq=False)
class CompiledSplit:
    known: KnownPieces
    numbers: Ints32  # of the pieces
    edges: IntArray  # where each segment's pieces begin, and where the last one's end
    places: _Places | None = None

    def ids(self) -> tuple[Integers, IntArray]:
        self.known.tokenize_new()
        return self.known.ids.expand(self.numbers, self.edges)

    def tally(self) -> PieceTally:
        numbers, times = self.known.table.tally(self.numbers)
        is_text = numbers >= len(self.known.added_numbers)
        pieces, added = self.known.strings(numbers[is_text]), int(times[~is_text].sum())
        return PieceTally(pieces, times[is_text], added, is_compiled=True)

    def columns(self) -> tuple[Columns, IntArray]:
        assert self.places and self.places.pieces.origins is not None
        known, (pieces, origins) = self.known, (self.places.pieces, self.places.pieces.origins)
        ids, edges = self.ids()
        counts, is_added = known.ids.sizes(self.numbers), self.numbers < len(known.added_numbers)
        firsts = starts_of(counts)
        added = firsts[is_added]
        opens = np.full(len(ids), CONTINUES)
        opens[firsts[counts > 0]], opens[added] = OPENS, ADDED
        found = [pieces.found[at] for at in self.places.starts[is_added].tolist()]

        offsets = np.empty((len(ids), 2), np.int64)
        surfaces = dict(zip(added.tolist(), (each.text for each in found), strict=True))
        if len(origins):
            first, last = self._characters(counts, added)
            offsets[:, 0], offsets[:, 1] = origins[:, 0][first], origins[:, 1][last]
            if known.model.unknowns_keep_their_text:
                surfaces |= self._unknown_texts(
                    np.flatnonzero((ids == known.model.unk_id) & (opens != ADDED)), firsts
                )
        offsets[added] = spans_of(found)
        return Columns(
            ids.astype(np.int64), np.zeros(len(ids), np.int64), offsets, opens, [], surfaces
        ), edges

    def _characters(self, counts: IntArray, added: IntArray) -> tuple[Integers, Integers]:
        """Gives each token's first and last character, among those that the earlier steps left."""
        assert self.places
        known, text, piece_starts = self.known, self.places.text, self.places.starts
        starts, ends = (
            each.expand(self.numbers, self.edges)[0] for each in (known.starts, known.ends)
        )
        continuing_bytes = text & 0xC0 == 0x80
        is_ascii, spans_count_bytes = not continuing_bytes.any(), len(known.cuts.alphabet) > 0
        character_at = None if is_ascii else np.cumsum(~continuing_bytes) - 1
        if character_at is not None and not spans_count_bytes:
            piece_starts = character_at.take(piece_starts, mode="clip")
        base = piece_starts.repeat(counts)
        first, last = base + starts, base + ends - 1
        first[added] = last[added] = 0
        if character_at is not None and spans_count_bytes:
            return character_at[first], character_at[last]
        return first, last

    def _unknown_texts(self, tokens: IntArray, firsts: IntArray) -> dict[int, str]:
        """Gives the text that each of these tokens stands for. `firsts` has each piece's first."""
        owners = firsts.searchsorted(tokens, "right") - 1
        numbers = self.numbers[owners]
        each_alone = np.arange(len(numbers) + 1)
        (starts, edges), (ends, _) = (
            column.expand(numbers, each_alone) for column in (self.known.starts, self.known.ends)
        )
        rows = edges[:-1] + tokens - firsts[owners]
        texts = self.known.strings(numbers).texts()
        spans = map(slice, starts[rows].tolist(), ends[rows].tolist())
        return dict(zip(tokens.tolist(), map(str.__getitem__, texts, spans), strict=True))


def split_directly(
    tokenizer: Tokenizer,
    known: KnownPieces,
    segments: Sequence[Segment],
    specials: Specials,
    *,
    locate: bool = False,
) -> CompiledSplit:
    """Puts all of the text through the earlier steps."""
    pieces, dividers = run_stages(
        tokenizer, known.cuts.earlier_steps, segments, specials, locate=locate
    )
    text, parts = packed(pieces.texts)
    spans, part_edges = known.cuts.split(text, parts)
    numbers = known.table.numbers_of(text, spans)

    # An added token holds its place as an empty piece, and so does a divider.
    of_found = part_edges[:-1][parts.starts == parts.ends]
    numbers[of_found] = [known.added_numbers.get(each.token.id, 0) for each in pieces.found]
    ends = part_edges[dividers]
    starts, ends = own_rows(segments, np.append(0, ends + 1)[:-1], ends)
    rows = slice(starts[0], ends[0]) if len(segments) == 1 else runs(starts, ends - starts)
    places = None
    if locate:
        spans.starts[of_found] = np.arange(len(of_found))
        places = _Places(pieces, text, spans.starts[rows])
    return CompiledSplit(known, numbers[rows], edges_of(ends - starts), places)


def packed(texts: Sequence[str]) -> tuple[Utf8, Spans]:
    """Lays the texts end to end as UTF-8, and gives the span of each."""
    encoded = [text.encode() for text in texts]
    edges = edges_of(lengths(encoded))
    return np.frombuffer(b"".join(encoded), np.uint8), Spans(edges[:-1].copy(), edges[1:])

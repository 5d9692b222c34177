"""BPE on many pieces at once, in numpy. Tests hold it equal to the plain loop in `bpe.py`.

In each round, every piece that is not finished makes its one best merge.
"""

from collections.abc import Sequence
from itertools import chain, compress, repeat

import numpy as np

from tokviz.engine.arrays import IntArray, code_points, lengths, runs, starts_of
from tokviz.engine.models.base import Model
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import NO_RANK, Ranking
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE

FEWEST_PIECES = 1000  # below this, the plain loop and its cache are quicker
_LONGEST_PIECE = 200  # a piece takes a round for each merge
_PLACE_BITS = 31

Table = tuple[IntArray, IntArray]  # rows of (id, start, end), and how many each piece has


def tokenize_all(model: Model, pieces: Sequence[str]) -> Table:
    """An empty piece gets one row of zeros, as a place for an added token."""
    if len(pieces) < FEWEST_PIECES or not isinstance(model, BPE) or not _is_simple(model):
        return _one_by_one(model, pieces)
    sizes = lengths(pieces)
    whole = np.full(len(pieces), -1)
    if model.ignore_merges:
        whole = np.fromiter(map(model.vocab.ids.get, pieces, repeat(-1)), np.int64, len(pieces))
    merging = (whole < 0) & (sizes > 0) & (sizes <= _LONGEST_PIECE)
    symbols = _symbols(model, "".join(compress(pieces, merging.tolist())))
    owners = np.repeat(np.flatnonzero(merging), sizes[merging])
    merging[owners[symbols < 0]] = False  # an unknown character needs the plain loop
    found = (whole >= 0) & (sizes > 0)
    rest = ~merging & ~found
    parts = (
        (merging, _merge_all(model.ranking, symbols[merging[owners]], sizes[merging])),
        (
            found,
            (np.column_stack([whole, 0 * whole, sizes])[found], np.ones(found.sum(), np.int64)),
        ),
        (rest, _one_by_one(model, list(compress(pieces, rest.tolist())))),
    )
    counts = np.zeros(len(pieces), np.int64)
    for chosen, (_, own_counts) in parts:
        counts[chosen] = own_counts
    table = np.empty((counts.sum(), 3), np.int64)
    for chosen, (rows, own_counts) in parts:
        table[runs(starts_of(counts)[chosen], own_counts)] = rows
    return table, counts


def _is_simple(model: BPE) -> bool:
    if isinstance(model, SentencePieceBPE) and (model.user_defined or model.unused):
        return False
    return not (model.continuing_subword_prefix or model.end_of_word_suffix or model.alphabet)


def _one_by_one(model: Model, pieces: Sequence[str]) -> Table:
    results = [model.cached(piece) if piece else [(0, 0, 0)] for piece in pieces]
    rows = np.fromiter(chain.from_iterable(chain.from_iterable(results)), np.int64)
    return rows.reshape(-1, 3), lengths(results)


def _symbols(model: BPE, text: str) -> IntArray:
    """Each character's id, or -1."""
    codes = code_points(text)
    ids = np.full(int(codes.max(initial=0)) + 1, -1)
    barred = model.reserved if isinstance(model, SentencePieceBPE) else ()
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        if (token_id := model.vocab.ids.get(chr(code), -1)) not in barred:
            ids[code] = token_id
    return ids[codes]


def _look_up(ranking: Ranking, lefts: IntArray, rights: IntArray) -> tuple[IntArray, IntArray]:
    """Each distinct pair is asked about once."""
    pairs, which = np.unique(lefts << 32 | rights, return_inverse=True)
    ranks, results = ranking.join_all(pairs >> 32, pairs & 0xFFFFFFFF)
    return ranks[which], results[which]


def _merge_all(ranking: Ranking, symbols: IntArray, sizes: IntArray) -> Table:
    """`ranks[i]` and `results[i]` are for the pair that begins at symbol i."""
    total, piece_starts = len(symbols), starts_of(sizes)
    places = np.arange(total)  # of each symbol's first character
    final = np.full(total, -1)
    ranks, results = _look_up(ranking, symbols, np.roll(symbols, -1))
    left = sizes
    ranks[piece_starts + sizes - 1] = NO_RANK
    while len(left):
        starts = starts_of(left)
        # The place is in the low bits, so the leftmost of equal ranks wins.
        best = np.minimum.reduceat(ranks << _PLACE_BITS | np.arange(len(ranks)), starts)
        going = best >> _PLACE_BITS != NO_RANK
        at, first = best[going] & (1 << _PLACE_BITS) - 1, starts[going]
        keep = np.repeat(going, left)
        final[places[~keep]] = symbols[~keep]
        left = left[going] - 1
        symbols[at], ranks[at], keep[at + 1] = results[at], NO_RANK, False
        before, after = at[at > first] - 1, at[at + 1 < first + left]
        changed = np.concatenate([before, after])
        partners = np.concatenate([before + 1, after + 2])
        ranks[changed], results[changed] = _look_up(ranking, symbols[changed], symbols[partners])
        kept = np.flatnonzero(keep)
        symbols, ranks, results, places = symbols[kept], ranks[kept], results[kept], places[kept]
    begins = np.flatnonzero(final >= 0)
    counts = np.diff(begins.searchsorted(np.append(piece_starts, total)))
    base = np.repeat(piece_starts, counts)
    return np.column_stack(
        [final[begins], begins - base, np.append(begins[1:], total)[: len(begins)] - base]
    ), counts

"""BPE on many pieces at once, in numpy. Tests hold it equal to the plain loop in `bpe.py`.

In each round, every piece that is not finished makes its one best merge.
"""

from collections.abc import Sequence
from itertools import chain, compress, pairwise, repeat

import numpy as np

from tokviz.engine.arrays import HASH_MULTIPLIER, IntArray, code_points, lengths, runs, starts_of
from tokviz.engine.models.base import Model
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import NO_RANK, Ranking
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE

FEWEST_PIECES = 1000  # below this, the plain loop and its cache are quicker
_LONGEST_PIECE = 200  # a piece takes a round for each merge
_LOW_BITS = 31  # hold an id or a place, below a rank
_LOW = 2**_LOW_BITS - 1
_NO_JOIN = NO_RANK << _LOW_BITS
_CACHE_BITS = 19
_SYMBOLS_AT_ONCE = 2**17  # so that a round's arrays stay in the processor's cache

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
        token_id = model.vocab.ids.get(chr(code), -1)
        # As a line feed is in Llama 2. SentencePiece itself falls back only after merging.
        if token_id < 0 and code < 128 and model.byte_fallback and type(model) is BPE:
            token_id = (model.vocab.fallback_ids(chr(code)) or [-1])[0]
        if token_id not in barred:
            ids[code] = token_id
    return ids[codes]


class _Pairs:
    """The ranks and results of pairs, behind a cache with one slot for each hash."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._keys, self._answers = np.full(2**_CACHE_BITS, -1), np.zeros(2**_CACHE_BITS, np.int64)

    def look_up(self, lefts: IntArray, rights: IntArray) -> IntArray:
        """Each pair's rank in the high bits, and its result in the low ones."""
        keys = lefts << 32 | rights
        slots = (keys.view(np.uint64) * HASH_MULTIPLIER >> 64 - _CACHE_BITS).view(np.int64)
        answers, missed = self._answers[slots], np.flatnonzero(self._keys[slots] != keys)
        new, which = np.unique(keys[missed], return_inverse=True)
        ranks, results = self._ranking.join_all(new >> 32, new & _LOW)
        answers[missed] = (ranks << _LOW_BITS | results & _LOW)[which]
        self._keys[slots[missed]], self._answers[slots[missed]] = keys[missed], answers[missed]
        return answers


def _merge_all(ranking: Ranking, symbols: IntArray, sizes: IntArray) -> Table:
    pairs, edges = _Pairs(ranking), np.append(starts_of(sizes), len(symbols))
    cuts = np.unique([0, *edges.searchsorted(range(0, len(symbols), _SYMBOLS_AT_ONCE)), len(sizes)])
    final = np.concatenate(
        [
            symbols[:0],
            *(_run(pairs, symbols[edges[a] : edges[b]], sizes[a:b]) for a, b in pairwise(cuts)),
        ]
    )
    begins = np.flatnonzero(final >= 0)
    counts = np.diff(begins.searchsorted(edges))
    base, ends = np.repeat(edges[:-1], counts), np.append(begins, len(final))[1:]
    return np.column_stack([final[begins], begins - base, ends - base]), counts


def _run(pairs: _Pairs, symbols: IntArray, sizes: IntArray) -> IntArray:
    """Each token's id at the place of its first character, and -1 at the others."""
    final, places = np.full(len(symbols), -1), np.arange(len(symbols))
    joins = pairs.look_up(symbols, np.roll(symbols, -1))  # of the pair that begins at each symbol
    joins[np.cumsum(sizes) - 1] = _NO_JOIN
    while len(sizes):
        starts = starts_of(sizes)
        # With the place in the low bits, the leftmost of equal ranks wins.
        best = np.minimum.reduceat(joins & ~_LOW | np.arange(len(joins)), starts)
        going = best < _NO_JOIN
        done = runs(starts[~going], sizes[~going])
        final[places[done]] = symbols[done]
        at, first, sizes = best[going] & _LOW, starts[going], sizes[going] - 1
        symbols[at], joins[at] = joins[at] & _LOW, _NO_JOIN
        before, after = at[at > first] - 1, at[at + 1 < first + sizes]
        changed, partners = np.append(before, after), np.append(before + 1, after + 2)
        joins[changed] = pairs.look_up(symbols[changed], symbols[partners])
        keep = np.ones(len(symbols), bool)
        keep[done] = keep[at + 1] = False
        kept = np.flatnonzero(keep)
        symbols, joins, places = symbols[kept], joins[kept], places[kept]
    return final

"""BPE on many pieces at once. In each round, every unfinished piece makes its one best merge."""

from itertools import pairwise

import numpy as np

from tokviz.engine.common.arrays import HASH_MULTIPLIER, IntArray, runs, starts_of
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import NO_RANK, Ranking
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE

_LOW_BITS = 31  # hold an id or a place, below a rank
_LOW = 2**_LOW_BITS - 1
_NO_JOIN = NO_RANK << _LOW_BITS
_CACHE_BITS = 19
_SYMBOLS_AT_ONCE = 2**17  # so that a round's arrays stay in the processor's cache


def suits(model: BPE) -> bool:
    if isinstance(model, SentencePieceBPE) and (model.user_defined or model.unused):
        return False
    return not (model.continuing_subword_prefix or model.end_of_word_suffix or model.alphabet)


def symbol(model: BPE, char: str) -> int:
    token_id = model.vocab.ids.get(char, -1)
    if isinstance(model, SentencePieceBPE):  # it falls back to bytes only after merging
        return -1 if token_id in model.reserved else token_id
    if token_id < 0 and char.isascii() and model.byte_fallback:  # as a line feed does in Llama 2
        return (model.vocab.fallback_ids(char) or [-1])[0]
    return token_id


def merge_all(model: BPE, symbols: IntArray, sizes: IntArray) -> IntArray:
    """Works in place."""
    pairs, edges = _Pairs(model.ranking), np.append(starts_of(sizes), len(symbols))
    cuts = np.unique([0, *edges.searchsorted(range(0, len(symbols), _SYMBOLS_AT_ONCE)), len(sizes)])
    for first, stop in pairwise(cuts):
        batch = slice(edges[first], edges[stop])
        symbols[batch] = _run(pairs, symbols[batch], sizes[first:stop])
    return symbols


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

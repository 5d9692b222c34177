"""Runs the kernel's BPE trainer, which takes the place of `Trainer` on a large corpus."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from tokviz.engine.common.arrays import lengths, runs, starts_of
from tokviz.engine.kernel import int_map, pair_counts
from tokviz.engine.kernel.pair_counts import NOTHING, PAIRS, PairCounts
from tokviz.engine.training.common.options import Pair

_SLOTS_AT_ONCE = 2**16


class CompiledTrainer:
    """It makes the same merges as `Trainer` does where a tie goes to the lowest ids."""

    def __init__(self, pieces: Sequence[tuple[Sequence[int], int]]) -> None:
        """Counts the pairs of each distinct piece, given as ids with how often it occurs."""
        sizes = lengths([ids for ids, _ in pieces])
        symbols = np.fromiter(chain.from_iterable(ids for ids, _ in pieces), np.int32, sizes.sum())
        size = len(symbols) + len(pieces) + 1
        slots = np.full((size, 4), NOTHING, np.int32)
        slots[runs(starts_of(sizes + 1) + 1, sizes), pair_counts.SYMBOL] = symbols
        slots[:, pair_counts.BEFORE] = np.arange(-1, size - 1)
        slots[:, pair_counts.AFTER] = np.arange(1, size + 1)
        weights = np.array([times for _, times in pieces], np.int64)
        self._state = PairCounts(
            slots,
            np.append(0, weights.repeat(sizes + 1)),
            int_map.new_map(0),
            pairs=np.empty((0, 5), np.int64),
            places=np.empty((3 * size, 2), np.int32),  # each merge empties a slot, and adds two
            candidates=np.empty((0, 2), np.int64),
            used=np.zeros(3, np.int64),
        )
        self._symbol_count = len(np.unique(symbols))
        self._leader_counts: dict[Pair, int] = {}
        self._leaders = np.empty((0, 4), np.int64)
        for first in range(0, size - 1, _SLOTS_AT_ONCE):
            self._make_room(_SLOTS_AT_ONCE)
            pair_counts.count_pairs(self._state, first, min(first + _SLOTS_AT_ONCE, size - 1))
        pair_counts.enter_all(self._state)

    def _make_room(self, new_pairs: int) -> None:
        state, room = self._state, self._state.used.item(PAIRS) + new_pairs
        if room > len(state.pairs):
            numbers = int_map.with_room(state.numbers, room)
            more = ((0, len(numbers.rows) // 2 - len(state.pairs)), (0, 0))
            self._state = state._replace(
                numbers=numbers,
                pairs=np.pad(state.pairs, more),
                candidates=np.pad(state.candidates, more),
            )

    def count(self, pair: Pair) -> int:
        """Tells how often the pair occurs now."""
        if pair in self._leader_counts:
            return self._leader_counts[pair]
        number = pair_counts.find_pair(self._state.numbers, *pair)
        return 0 if number == NOTHING else int(self._state.pairs[number, pair_counts.COUNT])

    def best(self, number: int, allowed: Callable[[Pair], bool]) -> list[tuple[Pair, int]]:
        """Gives the most frequent pairs and their counts. One that is refused never comes again."""
        if len(self._leaders) != number:
            self._leaders = np.empty((number, 4), np.int64)
            self._note_leaders(pair_counts.best(self._state, self._leaders))
        while not all(map(allowed, self._leader_counts)):
            for pair, row in zip(self._leader_counts, self._leaders[:, 3], strict=False):
                self._state.pairs[row, pair_counts.IS_REFUSED] = not allowed(pair)
            self._note_leaders(pair_counts.best(self._state, self._leaders))
        return list(self._leader_counts.items())

    def _note_leaders(self, found: int) -> None:
        rows = self._leaders.tolist()[:found]
        self._leader_counts = {(left, right): count for left, right, count, _ in rows}

    def divisor(self, pair: Pair) -> int:
        """Gives what a pair's count is divided by to make its score."""
        return 1

    def merge(self, pair: Pair, new_id: int) -> int:
        """Replaces the pair everywhere, and gives the number of tokens saved."""
        if not self.count(pair):
            return 0
        self._symbol_count += 1
        self._make_room(2 * self._symbol_count)  # the new token, before and after each symbol
        saved, found = pair_counts.merge(self._state, *pair, new_id, self._leaders)
        self._note_leaders(found)
        return saved

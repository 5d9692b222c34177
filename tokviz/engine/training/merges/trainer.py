"""The BPE trainer: count the pairs of neighbours, merge the most frequent, and repeat.

Counting again after every merge would read the whole corpus each time. But a merge changes only
the pairs that touch it: in `x a b y`, making `ab` turns (x, a) and (b, y) into (x, ab) and (ab, y).
So the trainer remembers where each pair stands, and corrects the counts there.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import pairwise

from tokviz.engine.training.common.options import Pair

_NOTHING = -1  # stands between pieces, and in the slot of a symbol that was merged away


class Trainer:
    def __init__(
        self, pieces: Iterable[tuple[Sequence[int], int]], *, first_seen: bool = False
    ) -> None:
        """Counts the pairs of each distinct piece, given as ids with how often it occurs.

        A tie goes to the lowest (left, right) ids, or with `first_seen` to the pair that is first.
        """
        self._first_seen = first_seen
        self._symbols, self._weights = [_NOTHING], [0]
        for ids, weight in pieces:
            self._symbols += ids
            self._symbols.append(_NOTHING)
            self._weights += [weight] * (len(ids) + 1)
        size = len(self._symbols)
        # Arrays, as lists of so many different numbers take ten times the memory.
        self._before, self._after = array("i", range(-1, size)), array("i", range(1, size + 1))
        self._slots: dict[Pair, array[int]] = defaultdict(partial(array, "i"))
        for slot, pair in enumerate(pairwise(self._symbols)):
            self._slots[pair].append(slot)
        # Overlaps count: `aaa` holds (a, a) twice.
        self.counts: defaultdict[Pair, int] = defaultdict(int)
        for pair, slots in self._slots.items():
            if _NOTHING not in pair:
                self.counts[pair] = sum(map(self._weights.__getitem__, slots))
        self._heap = [(-count, self._place(pair), *pair) for pair, count in self.counts.items()]
        heapify(self._heap)

    def best(self, number: int, allowed: Callable[[Pair], bool]) -> list[tuple[Pair, int]]:
        """Gives the most frequent pairs and their counts."""
        found: list[tuple[Pair, int]] = []
        while self._heap and len(found) < number:
            stored, _, left, right = heappop(self._heap)
            count = self.counts[left, right]
            if count == -stored and allowed((left, right)):
                found.append(((left, right), count))
            elif 0 < count < -stored:
                # Once made, a pair only gets rarer. So its entry can wait until it reaches the top.
                self._enter((left, right))
        for pair, _ in found:
            self._enter(pair)
        return found

    def count(self, pair: Pair) -> int:
        """Tells how often the pair occurs now."""
        return self.counts[pair]

    def divisor(self, pair: Pair) -> int:
        """Gives what a pair's count is divided by to make its score."""
        return 1

    def merge(self, pair: Pair, new_id: int) -> int:
        """Replaces the pair everywhere, from left to right, and gives the tokens saved."""
        if pair not in self._slots:  # as in a text that is only measured
            return 0
        symbols, before, after, counts = self._symbols, self._before, self._after, self.counts
        left, right = pair
        made: defaultdict[Pair, list[int]] = defaultdict(list)
        saved = 0
        for slot in sorted(self._slots.pop(pair)):
            partner = after[slot]
            if symbols[slot] != left or symbols[partner] != right:
                continue  # an earlier merge has taken one of the halves
            weight, previous, following = self._weights[slot], before[slot], after[partner]
            if (x := symbols[previous]) != _NOTHING:
                counts[x, left] -= weight
                counts[x, new_id] += weight
                made[x, new_id].append(previous)
            if (y := symbols[following]) != _NOTHING:
                counts[right, y] -= weight
                counts[new_id, y] += weight
                made[new_id, y].append(slot)
            symbols[slot], symbols[partner] = new_id, _NOTHING
            after[slot], before[following] = following, slot
            saved += weight
        counts[pair] = 0
        for new_pair, slots in made.items():
            if counts[new_pair]:
                self._slots[new_pair] = array("i", slots)
                self._enter(new_pair)
        return saved

    def _enter(self, pair: Pair) -> None:
        heappush(self._heap, (-self.counts[pair], self._place(pair), *pair))

    def _place(self, pair: Pair) -> int:
        """Gives where the pair first stands now, if that settles ties."""
        if not self._first_seen:
            return 0
        symbols, after = self._symbols, self._after
        return next(at for at in self._slots[pair] if (symbols[at], symbols[after[at]]) == pair)

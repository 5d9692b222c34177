"""The BPE trainer: count the pairs of neighbours, merge the most frequent, and repeat.

Counting again after every merge would read the whole corpus each time. But a merge changes only
the pairs that touch it: in `x a b y`, making `ab` turns (x, a) and (b, y) into (x, ab) and (ab, y).
So the trainer remembers where each pair stands, and corrects the counts there.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush

Pair = tuple[int, int]
_NOTHING = -1  # stands between pieces, and in the slot of a symbol that was merged away


class Trainer:
    def __init__(self, pieces: Iterable[tuple[Sequence[int], int]]) -> None:
        """`pieces` gives each distinct piece once, as ids, with the number of times it occurs."""
        self._symbols, self._weights = [_NOTHING], [0]
        for ids, weight in pieces:
            self._symbols += (*ids, _NOTHING)
            self._weights += [weight] * (len(ids) + 1)
        size = len(self._symbols)
        self._before, self._after = list(range(-1, size)), list(range(1, size + 1))
        # Overlaps count: `aaa` holds (a, a) twice.
        self.counts: defaultdict[Pair, int] = defaultdict(int)
        self._slots: defaultdict[Pair, list[int]] = defaultdict(list)
        for slot, pair in enumerate(zip(self._symbols, self._symbols[1:], strict=False)):
            if _NOTHING not in pair:
                self.counts[pair] += self._weights[slot]
                self._slots[pair].append(slot)
        self._heap = [(-count, pair) for pair, count in self.counts.items()]
        heapify(self._heap)

    def best_pair(self) -> Pair | None:
        """The most frequent pair. A tie goes to the lowest (left id, right id)."""
        while self._heap:
            stored, pair = self._heap[0]
            count = self.counts[pair]
            if count == -stored:
                return pair
            # Once made, a pair only gets rarer. So its entry can wait until it reaches the top.
            heappop(self._heap)
            if count:
                heappush(self._heap, (-count, pair))
        return None

    def merge(self, pair: Pair, new_id: int) -> int:
        """Replace the pair everywhere, from left to right. Returns the number of tokens saved."""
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
                self._slots[new_pair] += slots
                heappush(self._heap, (-counts[new_pair], new_pair))
        return saved

"""WordPiece as the Hugging Face course trains it: merge the pair that is most rarely apart.

    score = count(a b) / (count(a) × count(b))

In "hug" 10, "pug" 5, "pun" 12, "bun" 4 and "hugs" 5, the commonest pair is ##u + ##g. But ##u is
in every word, so it scores 20 / (36 × 20) = 1/36. ##s only ever follows ##g, and that pair wins
with 5 / (20 × 5) = 1/20.

A merge makes its halves rarer, which raises the score of every other pair that they are in. So
those pairs are scored again after each merge.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush

from tokviz.engine.training.common.options import Pair
from tokviz.engine.training.merges.trainer import Trainer

# Floats can break a tie wrongly. Scaled by this and rounded down, fractions keep their exact order.
_SCALE = 2**200


class LikelihoodTrainer(Trainer):
    def __init__(
        self, pieces: Sequence[tuple[Sequence[int], int]], *, first_seen: bool = False
    ) -> None:
        super().__init__(pieces, first_seen=first_seen)
        self._symbol_counts: Counter[int] = Counter()
        for ids, weight in pieces:
            for symbol in ids:
                self._symbol_counts[symbol] += weight
        self._pairs_with: defaultdict[int, set[Pair]] = defaultdict(set)
        for pair in self.counts:
            self._enter(pair)
        self._score_all()

    def divisor(self, pair: Pair) -> int:
        left, right = pair
        return self._symbol_counts[left] * self._symbol_counts[right]

    def best(self, number: int, allowed: Callable[[Pair], bool]) -> list[tuple[Pair, int]]:
        """Gives the pairs with the highest scores, and their counts."""
        found: dict[Pair, int] = {}
        while self._heap and len(found) < number:
            entry = heappop(self._heap)
            pair = entry[2:]
            if self.counts[pair] and entry == self._entry(pair) and allowed(pair):
                found[pair] = self.counts[pair]
        for pair in found:
            heappush(self._heap, self._entry(pair))
        return list(found.items())

    def merge(self, pair: Pair, new_id: int) -> int:
        times = super().merge(pair, new_id)
        self._symbol_counts[new_id] = times
        for half in pair:
            self._symbol_counts[half] -= times
        for symbol in {*pair, new_id}:
            self._pairs_with[symbol] = set(filter(self.counts.get, self._pairs_with[symbol]))
            for changed in self._pairs_with[symbol]:
                heappush(self._heap, self._entry(changed))
        if len(self._heap) > 4 * len(self.counts):  # most of its entries are out of date
            self._score_all()
        return times

    def _enter(self, pair: Pair) -> None:
        """Notes a new pair, which is scored once the merge that made it has been counted."""
        for half in pair:
            self._pairs_with[half].add(pair)

    def _entry(self, pair: Pair) -> tuple[int, int, int, int]:
        return (-(self.counts[pair] * _SCALE // self.divisor(pair)), self._place(pair), *pair)

    def _score_all(self) -> None:
        self._heap = [self._entry(pair) for pair, count in self.counts.items() if count]
        heapify(self._heap)

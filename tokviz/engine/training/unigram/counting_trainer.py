"""Unigram as the Hugging Face course works it by hand, with no EM.

It starts from every strict substring of the words, and a token's probability is its share of all
their counts. In "hug" 10, "pug" 5, "pun" 12, "bun" 4 and "hugs" 5 there are 15, whose counts sum
to 210, so "ug" has 20/210. What a token costs to lose is found by cutting the corpus without it.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from tokviz.engine.training.unigram.lattice import FloatArray
from tokviz.engine.training.unigram.unigram_trainer import UnigramTrainer, log_shares


def strict_substrings(words: Mapping[str, int], longest: int) -> dict[str, int]:
    """Counts each character, and each part of a word that is not the whole, wherever it occurs."""
    counts: Counter[str] = Counter()
    strict: set[str] = set()
    for word, times in words.items():
        for start in range(len(word)):
            for end in range(start + 1, min(start + longest, len(word)) + 1):
                counts[part := word[start:end]] += times
                if part != word or len(part) == 1:
                    strict.add(part)
    return {part: times for part, times in counts.items() if part in strict}


class CountingTrainer(UnigramTrainer):
    kept_share = 0.9

    def __init__(self, words: Mapping[str, int], seeds: Mapping[str, int]) -> None:
        super().__init__(words, seeds)
        self._counts = np.fromiter(seeds.values(), float)

    def estimate(self) -> None:
        self.scores = log_shares(self._counts[self.kept])

    def costs(self, uses: FloatArray) -> FloatArray:
        is_character = np.array([len(self._seeds[place]) == 1 for place in self.kept])
        costs = np.where(is_character, np.inf, 0.0)
        totals, _ = self._lattice.best_cuts(self.scores)
        for place in np.flatnonzero((uses > 0) & ~is_character):
            scores = self.scores.copy()
            scores[place] = -np.inf
            without, _ = self._lattice.best_cuts(scores)
            # Rounded, so that another cut which is just as probable costs exactly nothing.
            costs[place] = (totals - without).round(7) @ self._lattice.counts
        return costs

    def size_after(self, costs: FloatArray) -> int:
        """Drops a tenth, and at least one. Two that cost nothing may each replace the other."""
        return len(costs) - max(len(costs) // 10, 1)

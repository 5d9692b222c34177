"""The Unigram trainer: start with too many tokens, and drop those that the corpus misses least.

Each token has a probability, and its score is the logarithm of that. A word is cut in the way whose
scores sum highest, and the loss is minus that sum, over the whole corpus. A round has two parts:

1. It drops the quarter of the tokens that cost least to lose. Say that "hug" scores -2.64 and is
   used 10 times, and that the next best cut of it, "hu" + "g", scores -4.99. Then losing it adds
   10 × 2.35 = 23.5 to the loss. Single characters always stay, so that every word can be cut.
2. It estimates the probabilities again. Every way to cut a word counts towards its tokens, as much
   as that way is probable, and the new probabilities follow those counts. This is the EM algorithm.

The sums over all words at once are in `lattice.py`.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray, lengths
from tokviz.engine.training.unigram.compiled_lattice import CompiledLattice
from tokviz.engine.training.unigram.lattice import FloatArray, Lattice

_ESTIMATES_A_ROUND = 2
# Taken off every count, so that a token which is barely used fades away. SentencePiece's digamma
# function has nearly the same effect.
_DISCOUNT = 0.5
_LEAST_COUNT = 0.01


class Dropped(NamedTuple):
    """The tokens that a round dropped, from the one that cost most."""

    tokens: IntArray  # their places among the seeds
    uses: IntArray  # in the best cuts of the corpus
    costs: FloatArray  # what losing each one alone would add to the loss
    every_cost: FloatArray  # the same for all the tokens that there were, in their order


NOTHING_DROPPED = Dropped(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0))


class UnigramTrainer:
    kept_share = 0.75

    def __init__(
        self,
        words: Mapping[str, int],
        seeds: Mapping[str, int],
        lattice: type[Lattice | CompiledLattice] = Lattice,
        mean_weight: float = 1,
    ) -> None:
        """Starts from the `seeds`, which are tokens with counts and include every character.

        `mean_weight` is what one occurrence adds to the words' counts, if sources have weights.
        """
        self._mean_weight = mean_weight
        self._seeds = list(seeds)
        self._lattice = lattice(words, self._seeds)
        self.kept = np.arange(len(seeds))  # the places among the seeds of the tokens that are left
        self.scores = log_shares(np.fromiter(seeds.values(), float))

    def loss_and_uses(self) -> tuple[float, FloatArray]:
        """Gives the loss and each token's uses, with every word cut in its best way."""
        totals, uses = self._lattice.best_cuts(self.scores)
        return float(-totals @ self._lattice.counts), uses

    def estimate(self) -> None:
        for _ in range(_ESTIMATES_A_ROUND):
            counts = self._lattice.expected_uses(self.scores) / self._mean_weight
            self.scores = log_shares(np.maximum(counts - _DISCOUNT, _LEAST_COUNT))

    def costs(self, uses: FloatArray) -> FloatArray:
        """Gives what losing each token adds to the loss, if its next best cut takes its place."""
        tokens = [self._seeds[place] for place in self.kept]
        is_character = lengths(tokens) == 1
        needed = np.flatnonzero((uses > 0) & ~is_character)
        words = {tokens[place]: 1 for place in needed}
        inside = type(self._lattice)(words, tokens, whole_words=False)
        next_best, _ = inside.best_cuts(self.scores)
        costs = np.where(is_character, np.inf, 0.0)
        costs[needed] = uses[needed] * (self.scores[needed] - next_best)
        return costs

    def size_after(self, costs: FloatArray) -> int:
        """Drops a quarter of the tokens, or all the unused ones if those are more."""
        return min(int(self.kept_share * len(costs)), int(np.count_nonzero(costs)))

    def drop(self, smallest_size: int) -> Dropped:
        _, uses = self.loss_and_uses()
        costs = self.costs(uses)
        size = max(self.size_after(costs), smallest_size)
        going = np.lexsort((-self.scores, -costs))[size:]  # in a tie, the less probable goes
        dropped = Dropped(self.kept[going], uses[going].astype(np.int64), costs[going], costs)
        self._keep(~np.isin(np.arange(len(costs)), going))
        return dropped

    def _keep(self, stays: BoolArray) -> None:
        self.kept, self.scores = self.kept[stays], self.scores[stays]
        self._lattice.keep(stays)


def log_shares(counts: FloatArray) -> FloatArray:
    """Gives log probabilities, rounded since tokenizers misreads the last of 17 digits.

    It would then settle ties in another way.
    """
    return np.array(np.log(counts / counts.sum()).round(9))

"""Runs the kernel's sums for Unigram, which take the place of `Lattice` on a large corpus."""

from collections.abc import Mapping, Sequence

import numpy as np

from tokviz.engine.common.arrays import BoolArray
from tokviz.engine.kernel import lattice, trie
from tokviz.engine.kernel.strings import Strings
from tokviz.engine.training.unigram.lattice import FloatArray

_USUAL_EDGES_A_NODE = 8  # where there are more, they are listed a second time


class CompiledLattice:
    def __init__(
        self, words: Mapping[str, int], tokens: Sequence[str], *, whole_words: bool = True
    ) -> None:
        """Finds the tokens in the words. Without `whole_words`, no word is a token of itself."""
        strings, vocabulary = Strings.of(words), trie.new_trie(Strings.of(tokens))
        self.counts = np.fromiter(words.values(), float)
        self._first_nodes = strings.edges[:-1] + np.arange(len(words))
        self._last_nodes = self._first_nodes + strings.sizes
        self._node_count = len(strings.codes) + len(words)
        size, room = _USUAL_EDGES_A_NODE * self._node_count, -1
        while size > room:
            room, edges = size, np.empty((3, size), np.int32)
            size = lattice.find_edges(strings, vocabulary, whole_words, lattice.Edges(*edges))
        self._edges = lattice.Edges(*edges[:, :size])

    def keep(self, stays: BoolArray) -> None:
        """Keeps only these tokens, and numbers them again from 0."""
        kept, new_ids = stays[self._edges.tokens], np.cumsum(stays, dtype=np.int32) - 1
        starts, ends, tokens = (column[kept] for column in self._edges)
        self._edges = lattice.Edges(starts, ends, new_ids[tokens])

    def expected_uses(self, scores: FloatArray) -> FloatArray:
        """Counts each token, where every cut of a word counts as much as it is probable."""
        uses = np.zeros(len(scores))
        lattice.add_expected_uses(self._edges, scores, *self._totals_and_flow(), uses)
        return uses

    def best_cuts(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Gives the score of each word's best cut, and how often those cuts use each token."""
        totals, flow = self._totals_and_flow()
        uses, best = np.zeros(len(scores)), np.full(self._node_count, -1, np.int32)
        lattice.add_best_uses(self._edges, scores, totals, flow, uses, best)
        return totals[self._last_nodes], uses

    def _totals_and_flow(self) -> tuple[FloatArray, FloatArray]:
        totals, flow = np.full(self._node_count, -np.inf), np.zeros(self._node_count)
        totals[self._first_nodes], flow[self._last_nodes] = 0, self.counts
        return totals, flow

"""Every way to cut each of many words into tokens, with the sums over them in numpy.

A word of n characters has n + 1 nodes, and each token that occurs in it is an edge from the node
before the token to the node after. A cut is a path from the first node to the last. The edges are
kept in layers, by how far into its word each one ends, so one step serves all words at once.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.common.arrays import BoolArray, IntArray, lengths, starts_of
from tokviz.engine.training.common.substrings import Level, levels

FloatArray = NDArray[np.float64]


class Lattice:
    def __init__(
        self, words: Mapping[str, int], tokens: Sequence[str], *, whole_words: bool = True
    ) -> None:
        """Finds the tokens in the words. Without `whole_words`, no word is a token of itself."""
        sizes = lengths(words)
        self.counts = np.fromiter(words.values(), float)
        self._last_nodes = np.cumsum(sizes + 1) - 1
        self._node_count = int(sizes.sum()) + len(sizes)
        places, spans, ids = _occurrences(list(words), tokens)
        word = np.repeat(np.arange(len(sizes)), sizes)[places]
        starts, depths = places + word, places + spans - starts_of(sizes)[word]
        # Of the edges into one node the longest comes first, as it wins a tie when encoding.
        order = np.lexsort((starts, word, depths))
        if not whole_words:
            order = order[(spans < sizes[word])[order]]
        self._set_edges(starts[order], (starts + spans)[order], ids[order], depths[order])

    def keep(self, stays: BoolArray) -> None:
        """Keeps only these tokens, and numbers them again from 0."""
        edges, new_ids = stays[self._ids], np.cumsum(stays) - 1
        ids = new_ids[self._ids[edges]]
        self._set_edges(self._starts[edges], self._ends[edges], ids, self._depths[edges])

    def expected_uses(self, scores: FloatArray) -> FloatArray:
        """Counts each token, where every cut of a word counts as much as it is probable."""
        totals, arriving = self._forward(scores, np.logaddexp)
        return self._backward(np.exp(arriving - totals[self._ends]), len(scores))

    def best_cuts(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Gives the score of each word's best cut, and how often those cuts use each token."""
        totals, arriving = self._forward(scores, np.maximum)
        best = np.flatnonzero(arriving == totals[self._ends])
        shares = np.zeros(len(arriving))
        shares[best[_first_of_each(self._ends[best])]] = 1
        return totals[self._last_nodes], self._backward(shares, len(scores))

    def _forward(self, scores: FloatArray, combine: np.ufunc) -> tuple[FloatArray, FloatArray]:
        """Scores all paths to each node, combined, and those that end in each edge."""
        totals, arriving = np.zeros(self._node_count), scores[self._ids]
        for layer, firsts in self._layers:
            arriving[layer] += totals[self._starts[layer]]
            totals[self._ends[layer][firsts]] = combine.reduceat(arriving[layer], firsts)
        return totals, arriving

    def _backward(self, shares: FloatArray, token_count: int) -> FloatArray:
        """Sends each word's count back from its last node, shared out among the edges."""
        at_node, on_edge = np.zeros(self._node_count), np.zeros(len(shares))
        at_node[self._last_nodes] = self.counts
        for layer, _ in reversed(self._layers):
            on_edge[layer] = at_node[self._ends[layer]] * shares[layer]
            np.add.at(at_node, self._starts[layer], on_edge[layer])
        return np.bincount(self._ids, on_edge, token_count).astype(float)

    def _set_edges(self, starts: IntArray, ends: IntArray, ids: IntArray, depths: IntArray) -> None:
        self._starts, self._ends, self._ids, self._depths = starts, ends, ids, depths
        layers = [slice(*span) for span in pairwise([*_first_of_each(depths), len(depths)])]
        self._layers = [(layer, _first_of_each(ends[layer])) for layer in layers]


def _first_of_each(values: IntArray) -> IntArray:
    """Gives where each run of equal values begins."""
    return np.flatnonzero(np.diff(values, prepend=-1))


def _occurrences(words: list[str], tokens: Sequence[str]) -> IntArray:
    """Gives three rows: the place, the length and the id of each occurrence of a token."""
    ids = {token: token_id for token_id, token in enumerate(tokens)}
    beginnings = {token[:size] for token in tokens for size in range(1, len(token))}

    def grows(level: Level) -> BoolArray:
        return np.fromiter(map(beginnings.__contains__, level.texts), bool)

    found = [np.zeros((3, 0), np.int64)]
    for level in levels(words, grows):
        level_ids = np.fromiter(map(ids.get, level.texts, repeat(-1)), np.int64)[level.which]
        rows = np.stack([level.places, np.full(len(level_ids), level.length), level_ids])
        found.append(rows[:, level_ids >= 0])
    return np.concatenate(found, axis=1)

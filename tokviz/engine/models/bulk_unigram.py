"""Unigram's Viterbi on many pieces at once. Round n weighs the tokens that start at character n."""

from functools import lru_cache

import numpy as np

from tokviz.engine.common.arrays import IntArray, starts_of
from tokviz.engine.models.unigram import Unigram

_CODE_BITS = 21


def symbol(model: Unigram, char: str) -> int:
    return ord(char) if model.beginnings.get(char) else -1


class _Trie:
    """Node 0 is the root, and each beginning of a token has another."""

    def __init__(self, model: Unigram) -> None:
        beginnings = {text: token for text, token in model.beginnings.items() if text}
        nodes = {text: number for number, text in enumerate(["", *beginnings])}
        keys = np.array([nodes[text[:-1]] << _CODE_BITS | ord(text[-1]) for text in beginnings])
        order = np.argsort(keys)
        self._keys, self._children = keys[order], order + 1
        tokens = [token or (-1, 0.0) for token in ((), *beginnings.values())]
        self.ids = np.array([token_id for token_id, _ in tokens])
        self.scores = np.array([score for _, score in tokens])

    def step(self, nodes: IntArray, codes: IntArray) -> IntArray:
        """Each node's child by that character, or 0."""
        keys = nodes << _CODE_BITS | codes
        places = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._children[places], 0)


_trie_of = lru_cache(maxsize=2)(_Trie)


def best_paths(model: Unigram, codes: IntArray, sizes: IntArray) -> IntArray:
    trie, firsts = _trie_of(model), starts_of(sizes)
    # By a token's last character: the best total up to there, and that path's last token.
    totals = np.full(len(codes), -np.inf)
    ids, starts = np.zeros((2, len(codes)), np.int64)
    for offset in range(sizes.max(initial=0)):
        going = sizes > offset
        last, stop = firsts[going] + offset, (firsts + sizes)[going]
        before = totals[last - 1] if offset else np.zeros(len(last))
        nodes, length = np.zeros(len(last), np.int64), 1
        while len(last):
            nodes = trie.step(nodes, codes[last])
            total = before + trie.scores[nodes]
            best = (trie.ids[nodes] >= 0) & (total > totals[last])
            won = last[best]
            totals[won] = total[best]
            ids[won] = trie.ids[nodes[best]]
            starts[won] = won - length + 1
            longer = (nodes > 0) & (last + 1 < stop)
            last = last[longer] + 1
            stop = stop[longer]
            before = before[longer]
            nodes = nodes[longer]
            length += 1
    return _walk_back(ids, starts, firsts, firsts + sizes - 1)


def _walk_back(ids: IntArray, starts: IntArray, firsts: IntArray, lasts: IntArray) -> IntArray:
    placed = np.full(len(ids), -1)
    while len(lasts):
        begins = starts[lasts]
        placed[begins] = ids[lasts]
        firsts, lasts = firsts[begins > firsts], begins[begins > firsts] - 1
    return placed

"""The sums that train Unigram, on arrays: the twin of `training/unigram/lattice.py`.

A word of n characters has n + 1 nodes, numbered on from those of the word before. Each token that
occurs in it is an edge from the node before the token to the node after. Edges are listed in the
order of their first nodes, so all the ways into a node come before any way out of it:

    "hug", with "ug" a token    starts: 0 1 1 2    ends: 1 2 3 3    tokens: h u ug g

One pass forward scores the nodes. One pass back shares each word's count out among its edges.
"""

import math
from typing import NamedTuple

from tokviz.engine.kernel import trie
from tokviz.engine.kernel.array_types import Floats, Ints32
from tokviz.engine.kernel.compiling import compiled, helper
from tokviz.engine.kernel.strings import Strings


class Edges(NamedTuple):
    starts: Ints32
    ends: Ints32
    tokens: Ints32


@compiled
def find_edges(words: Strings, vocabulary: trie.Trie, whole_words: bool, out: Edges) -> int:
    """Lists as many edges as `out` has room for, and gives the number of them all."""
    count = 0
    for word in range(len(words.edges) - 1):
        codes = words.codes[words.edges[word] : words.edges[word + 1]]
        first_node = words.edges[word] + word
        for start in range(len(codes)):
            node = trie.ROOT
            for end in range(start + 1, len(codes) + 1):
                node = trie.child(vocabulary, node, codes[end - 1])
                if node == trie.NONE:
                    break
                token = vocabulary.tokens[node]
                if token != trie.NONE and (whole_words or end - start < len(codes)):
                    if count < len(out.tokens):
                        out.starts[count], out.ends[count] = first_node + start, first_node + end
                        out.tokens[count] = token
                    count += 1
    return count


@helper
def _log_of_sum(first: float, second: float) -> float:
    """Adds two probabilities that are given as logarithms."""
    high, low = max(first, second), min(first, second)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@compiled
def add_expected_uses(
    edges: Edges, scores: Floats, totals: Floats, flow: Floats, uses: Floats
) -> None:
    """Counts every cut of a word as much as it is probable.

    `totals` starts as 0 at each word's first node and -inf elsewhere. `flow` starts as each word's
    count at its last node and 0 elsewhere.
    """
    for edge in range(len(edges.tokens)):
        arriving = totals[edges.starts[edge]] + scores[edges.tokens[edge]]
        totals[edges.ends[edge]] = _log_of_sum(totals[edges.ends[edge]], arriving)
    for edge in range(len(edges.tokens) - 1, -1, -1):
        start, end, token = edges.starts[edge], edges.ends[edge], edges.tokens[edge]
        share = flow[end] * math.exp(totals[start] + scores[token] - totals[end])
        flow[start] += share
        uses[token] += share


@compiled
def add_best_uses(
    edges: Edges, scores: Floats, totals: Floats, flow: Floats, uses: Floats, best: Ints32
) -> None:
    """Counts only each word's best cut. Of equal edges into a node, the longest wins.

    The arrays start as for `add_expected_uses`. `best` gets the winning edge of each node.
    """
    for edge in range(len(edges.tokens)):
        arriving = totals[edges.starts[edge]] + scores[edges.tokens[edge]]
        if arriving > totals[edges.ends[edge]]:
            totals[edges.ends[edge]], best[edges.ends[edge]] = arriving, edge
    for edge in range(len(edges.tokens) - 1, -1, -1):
        if best[edges.ends[edge]] == edge:
            flow[edges.starts[edge]] += flow[edges.ends[edge]]
            uses[edges.tokens[edge]] += flow[edges.ends[edge]]

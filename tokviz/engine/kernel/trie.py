"""A vocabulary as a trie, so that all the tokens that begin at one place are found in one walk.

There is a node for each beginning of a token, and node 0 is the empty one. A node and the next
character together are a key of `children`. Tokens are numbered by their place in the list:

    ["a", "an", "at"]    children: (0, a) -> 1, (1, n) -> 2, (1, t) -> 3    tokens: -1 0 1 2
"""

from typing import NamedTuple

import numpy as np

from tokviz.engine.kernel import int_map
from tokviz.engine.kernel.array_types import Ints32
from tokviz.engine.kernel.compiling import compiled, helper
from tokviz.engine.kernel.strings import Strings

ROOT = 0
NONE = -1  # no such node, or no such token
_CODE_BITS = 21
_TOKENS_AT_ONCE = 4096  # tokens share their beginnings, so the table grows only as needed


class Trie(NamedTuple):
    children: int_map.IntMap
    tokens: Ints32  # for each node, the token that ends there


def new_trie(strings: Strings) -> Trie:
    """Makes the trie of these tokens."""
    trie = Trie(int_map.new_map(0), np.full(len(strings.codes) + 1, NONE, np.int32))
    nodes, count = 1, len(strings.edges) - 1
    for first in range(0, count, _TOKENS_AT_ONCE):
        stop = min(first + _TOKENS_AT_ONCE, count)
        characters = int(strings.edges[stop] - strings.edges[first])
        trie = trie._replace(children=int_map.with_room(trie.children, nodes + characters))
        nodes = _insert(trie, nodes, strings, first, stop)
    return trie._replace(tokens=trie.tokens[:nodes].copy())


@helper
def _key(node: int, code: int) -> int:
    return (node + 1) << _CODE_BITS | code


@compiled
def _insert(trie: Trie, nodes: int, strings: Strings, first: int, stop: int) -> int:
    for token in range(first, stop):
        node = ROOT
        for code in strings.codes[strings.edges[token] : strings.edges[token + 1]]:
            node = int_map.set_default(trie.children, _key(node, code), nodes)
            if node == nodes:
                nodes += 1
        trie.tokens[node] = token
    return nodes


@helper
def child(trie: Trie, node: int, code: int) -> int:
    return int_map.get(trie.children, _key(node, code), NONE)


@helper
def descend(trie: Trie, node: int, codes: Ints32) -> int:
    """Follows these characters from a node, and gives the node that they lead to."""
    for code in codes:
        node = child(trie, node, code)
        if node == NONE:
            break
    return node


@helper
def find(trie: Trie, codes: Ints32) -> int:
    """Gives the token that is spelled just so."""
    node = descend(trie, ROOT, codes)
    return NONE if node == NONE else trie.tokens[node]


@helper
def longest_match(trie: Trie, node: int, codes: Ints32, start: int) -> tuple[int, int]:
    """Walks on from a node by the characters from `start`. Gives the last token, and its end."""
    token, end = NONE, start
    for at in range(start, len(codes)):
        node = child(trie, node, codes[at])
        if node == NONE:
            break
        if trie.tokens[node] != NONE:
            token, end = trie.tokens[node], at + 1
    return token, end

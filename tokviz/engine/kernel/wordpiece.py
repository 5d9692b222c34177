"""WordPiece on arrays: the twin of `models/wordpiece.py`.

Each token is the longest that fits. After a word's first token, the walk through the trie begins
at the node for `##` and not at the root.
"""

from typing import NamedTuple

from tokviz.engine.kernel import trie
from tokviz.engine.kernel.array_types import Ints, Ints32
from tokviz.engine.kernel.compiling import compiled, helper
from tokviz.engine.kernel.strings import Strings
from tokviz.engine.kernel.tokens import DECLINED, MISSING, Row, put


class WordPiece(NamedTuple):
    vocabulary: trie.Trie
    ids: Ints32  # of the trie's tokens
    prefix: Ints32  # the code points of `##`
    unk_id: int
    longest_word: int


@helper
def _append_matches(model: WordPiece, continuing: int, codes: Ints32, out: Row, first: int) -> int:
    """Gives the number of tokens, which is 0 if some part of the word has none."""
    slot, start, node = first, 0, trie.ROOT
    while start < len(codes):
        if node == trie.NONE:
            return 0
        token, end = trie.longest_match(model.vocabulary, node, codes, start)
        if token == trie.NONE:
            return 0
        slot = put(out, slot, model.ids[token], start, end)
        start, node = end, continuing
    return slot - first


@compiled
def tokenize(model: WordPiece, pieces: Strings, out: Row, counts: Ints) -> None:
    """Appends each piece's tokens to `out`, and notes their number in `counts`."""
    used, continuing = 0, trie.descend(model.vocabulary, trie.ROOT, model.prefix)
    for piece in range(len(counts)):
        codes = pieces.codes[pieces.edges[piece] : pieces.edges[piece + 1]]
        count = 0
        if len(codes) <= model.longest_word:
            count = _append_matches(model, continuing, codes, out, used)
        if count == 0:  # one miss spoils the whole word
            put(out, used, model.unk_id, 0, len(codes))
            count = DECLINED if model.unk_id == MISSING else 1
        counts[piece] = count
        used += max(count, 0)

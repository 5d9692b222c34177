"""How many tokens a text takes at every size of a BPE vocabulary, from one pass over it.

Cut down to its first k tokens, a vocabulary runs a piece as usual until the first merge that
needs a later token, and stops there. So each merge saves one token at every size from the
largest that it, or any merge before it in its piece, needs.
"""

from bisect import bisect_right
from itertools import accumulate

import numpy as np

from tokviz.engine.arrays import IntArray
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.models.base import Token
from tokviz.engine.models.merge_loop import MergeStep, merge
from tokviz.engine.models.sentencepiece_bpe import resolve_unknowns
from tokviz.engine.tokenizer import Tokenizer


class SizeLevels:
    """Level n is the vocabulary with the tokens of the n lowest ranks that make any.

    Levels are not merges: Llama 3 has over two merges a token. Tokens of equal score share one.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._truncation = truncation = Truncation(tokenizer)
        ranks, new_tokens = np.unique(list(truncation.ranks.values()), return_counts=True)
        self._ranks: list[int] = ranks.tolist()
        self.sizes: IntArray = truncation.smallest + np.cumsum([0, *new_tokens], dtype=np.int64)

    def savings(self, piece: str) -> list[int]:
        """For each token that merging saves in this piece, the level from which it does."""
        model, steps = self._truncation.model, list[MergeStep]()
        left = len(merge(model.symbols(piece), model.join, steps))
        needed_ranks = accumulate((step.rank for step in steps), max)
        levels = [bisect_right(self._ranks, rank) for rank in needed_ranks]
        for level, step in zip(list(levels), steps, strict=True):
            for half in (step.left, step.right):
                if half < 0:  # it has no token, so unmerged it would fall back to bytes
                    fallback = resolve_unknowns(model, chr(~half), [Token(half, 0, 1)], None)
                    levels += [level] * (len(fallback) - 1)
        whole = model.vocab.ids.get(piece) if model.ignore_merges else None
        if whole is None:
            return levels
        # Once the piece itself is a token, the look-up saves all the rest.
        found_from = bisect_right(self._ranks, self._truncation.ranks.get(whole, -1))
        return [min(level, found_from) for level in levels] + [found_from] * (left - 1)

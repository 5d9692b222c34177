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
from tokviz.engine.models.bpe import merge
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
        model, steps = self._truncation.model, list[tuple[int, ...]]()
        symbols = model.symbols(piece)
        left = len(merge(symbols, model.join, lambda *step: steps.append(step)))
        levels = [
            bisect_right(self._ranks, rank) for rank in accumulate((s[3] for s in steps), max)
        ]
        for level, (_, *halves, _, _) in zip(list(levels), steps, strict=True):
            for symbol in (half for half in halves if half < 0):  # unmerged, it falls back to bytes
                levels += [level] * (
                    len(resolve_unknowns(model, chr(~symbol), [(symbol, 0, 1)], None)) - 1
                )
        whole = model.vocab.ids.get(piece) if model.ignore_merges else None
        if whole is None:
            return levels
        # Once the piece itself is a token, the look-up saves all the rest.
        found_from = bisect_right(self._ranks, self._truncation.ranks.get(whole, -1))
        return [min(level, found_from) for level in levels] + [found_from] * (left - 1)

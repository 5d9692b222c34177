"""Works out how many tokens a text takes at every size of a BPE vocabulary, from one encoding.

Cut down to its first k tokens, a vocabulary runs a piece as usual until the first merge that
needs a later token, and stops there. So each merge saves one token at every size from the
largest that it, or any merge before it, needs. If "lower" is merged by ranks 0, 7 and 2, it takes
five tokens at first, four from rank 0 on, and two from rank 7 on.
"""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np

from tokviz.engine.common.arrays import IntArray, edges_of, lengths
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.encoding.plain_split import PieceTally
from tokviz.engine.encoding.savings import MergeSavings
from tokviz.engine.models.base import Token
from tokviz.engine.models.merge_loop import MergeStep, merge
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE, resolve_unknowns
from tokviz.engine.stats.histogram import Histogram
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Savings = tuple[int, ...]  # for each token that merging saves, the level from which it does
_REMEMBERED_PIECES = 100_000


class SizeLevels:
    """Level n is the vocabulary with the tokens of the n lowest ranks that make any.

    Levels are not merges: Llama 3 has over two merges a token. Tokens of equal score share one.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        truncation = Truncation(tokenizer)
        self._model, self._learned = truncation.model, truncation.ranks
        self._rank_array, new_tokens = np.unique(list(self._learned.values()), return_counts=True)
        self._ranks: list[int] = self._rank_array.tolist()
        self.sizes: IntArray = truncation.smallest + edges_of(new_tokens)
        self._in_bulk = MergeSavings(self._model, self._learned)
        self._of_piece = lru_cache(_REMEMBERED_PIECES)(self._piece_savings)

    def savings(self, tally: PieceTally) -> Histogram:
        """Gives the tokens that merging saves in these pieces, by level."""
        ranks, saved, rest = self._in_bulk.by_rank(tally)
        groups = list(map(self._of_piece, rest))
        levels = np.fromiter(chain.from_iterable(groups), np.int64)
        times = np.fromiter(rest.values(), np.int64).repeat(lengths(groups))
        return Histogram.weighted(
            np.append(self._rank_array.searchsorted(ranks, "right"), levels),
            np.append(saved, times),
        )

    def _piece_savings(self, piece: str) -> Savings:
        model = self._model
        if isinstance(model, SentencePieceBPE) and model.unused:  # some of its merges are undone
            spans = dict.fromkeys((start, end) for _, start, end in model.tokenize(piece))
            return tuple(level for a, b in spans for level in self._merged(piece[a:b])[1])
        token_count, levels = self._merged(piece)
        whole = model.vocab.ids.get(piece) if model.ignore_merges else None
        if whole is None:
            return levels
        # Once the piece itself is a token, the look-up saves all the rest.
        found_from = bisect_right(self._ranks, self._learned.get(whole, -1))
        return (*(min(level, found_from) for level in levels), *[found_from] * (token_count - 1))

    def _merged(self, piece: str) -> tuple[int, Savings]:
        """Gives the number of tokens that the merges alone lead to, and what they save."""
        model, steps = self._model, list[MergeStep]()
        tokens = merge(model.symbols(piece), model.join, steps)
        needed_ranks = accumulate((step.rank for step in steps), max)
        levels = [bisect_right(self._ranks, rank) for rank in needed_ranks]
        for level, step in zip(list(levels), steps, strict=True):
            for half in (step.left, step.right):
                if half < 0:  # it has no token, so unmerged it would fall back to bytes
                    fallback = resolve_unknowns(model, chr(~half), [Token(half, 0, 1)], None)
                    levels += [level] * (len(fallback) - 1)
        return len(tokens), tuple(levels)

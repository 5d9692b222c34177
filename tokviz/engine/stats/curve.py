"""How many tokens a text takes at every size of a BPE vocabulary, from the histogram of its ids.

Cut down to its first k tokens, a vocabulary runs a piece as usual until the first merge that
needs a later token, and stops there. So each merge saves one token at every size from the
largest that it, or any merge before it, needs. No merge crosses the edge of a final token, so a
token's savings follow from its own spelling, and are worked out once.

A few tokens can come about in several ways that save differently. Llama 3's " глаз" is looked up as
a whole piece, but inside a longer one it is merged from tokens that were learned after it. For
those, the pieces are looked at.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, compress

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray, count_within, edges_of, lengths
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.encoding.counting import PieceCounter
from tokviz.engine.encoding.words import Stretch
from tokviz.engine.models.base import Token
from tokviz.engine.models.bulk import tokenize_all
from tokviz.engine.models.merge_loop import MergeStep, merge
from tokviz.engine.models.sentencepiece_bpe import resolve_unknowns
from tokviz.engine.stats.histogram import Histogram
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Savings = tuple[int, ...]  # for each token that merging saves, the level from which it does
_REMEMBERED_PIECES = 200_000


class SizeLevels:
    """Level n is the vocabulary with the tokens of the n lowest ranks that make any.

    Levels are not merges: Llama 3 has over two merges a token. Tokens of equal score share one.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        truncation = Truncation(tokenizer)
        self._tokenizer, self._model, self._learned = tokenizer, truncation.model, truncation.ranks
        ranks, new_tokens = np.unique(list(self._learned.values()), return_counts=True)
        self._ranks: list[int] = ranks.tolist()
        self.sizes: IntArray = truncation.smallest + edges_of(new_tokens)
        self._of_token = cache(self._token_savings)
        self._of_piece = lru_cache(_REMEMBERED_PIECES)(self._piece_savings)

    def savings(
        self, histogram: Histogram, stretches: Sequence[Stretch], ids: Sequence[IntArray]
    ) -> Histogram:
        """The tokens saved, by level, in stretches that have these ids and this histogram."""
        by_token = list(map(self._of_token, histogram.values.tolist()))
        counts = histogram.counts
        ambiguous = histogram.values[[own is None for own in by_token]]
        if len(ambiguous):
            holders = _hold_any(np.concatenate(ids), lengths(ids), ambiguous)
            pieces, times, their_ids = self._pieces_with(ambiguous, compress(stretches, holders))
            counts[histogram.values.searchsorted(their_ids.values)] -= their_ids.counts
            by_token += map(self._of_piece, pieces)
            counts = np.append(counts, times)
        groups = [own or () for own in by_token]
        levels = np.fromiter(chain.from_iterable(groups), np.int64)
        return Histogram.weighted(levels, counts.repeat(lengths(groups)))

    def _pieces_with(
        self, wanted: IntArray, stretches: Iterable[Stretch]
    ) -> tuple[list[str], IntArray, Histogram]:
        """The pieces that have one of these ids, how often each occurs, and all of their ids."""
        counter = PieceCounter(self._tokenizer)
        for lead, text in stretches:
            counter.add_stretch(lead, text)
        pieces = counter.pieces()
        tokens = tokenize_all(self._model, list(pieces), locate=False)
        chosen = _hold_any(tokens.ids, tokens.counts, wanted)
        times = np.fromiter(pieces.values(), np.int64) * chosen
        their_ids = Histogram.weighted(tokens.ids, times.repeat(tokens.counts))
        return list(compress(pieces, chosen)), times[chosen], their_ids

    def _token_savings(self, token_id: int) -> Savings | None:
        """None if they depend on how the token came about."""
        model = self._model
        if token_id not in self._learned:
            is_fixed = token_id in self._tokenizer.added_by_id or token_id == model.unk_id
            return None if is_fixed and model.ranking.ranks_making(token_id) else ()
        spelling = model.vocab.spellings[token_id]
        has_marks = model.continuing_subword_prefix or model.end_of_word_suffix
        if has_marks or model.has_id_collisions or (model.byte_fallback and "<0x" in spelling):
            return None  # the spelling does not tell which text the token stands for
        tokens, levels = self._merged(spelling)
        is_looked_up_sooner = model.ignore_merges and max(levels, default=0) > self._level(token_id)
        return None if tokens != [token_id] or is_looked_up_sooner else levels

    def _piece_savings(self, piece: str) -> Savings:
        tokens, levels = self._merged(piece)
        whole = self._model.vocab.ids.get(piece) if self._model.ignore_merges else None
        if whole is None:
            return levels
        # Once the piece itself is a token, the look-up saves all the rest.
        found_from = self._level(whole)
        return (*(min(level, found_from) for level in levels), *[found_from] * (len(tokens) - 1))

    def _level(self, token_id: int) -> int:
        return bisect_right(self._ranks, self._learned.get(token_id, -1))

    def _merged(self, piece: str) -> tuple[list[int], Savings]:
        """The ids that the merges alone lead to, and what they save."""
        model, steps = self._model, list[MergeStep]()
        tokens = merge(model.symbols(piece), model.join, steps)
        needed_ranks = accumulate((step.rank for step in steps), max)
        levels = [bisect_right(self._ranks, rank) for rank in needed_ranks]
        for level, step in zip(list(levels), steps, strict=True):
            for half in (step.left, step.right):
                if half < 0:  # it has no token, so unmerged it would fall back to bytes
                    fallback = resolve_unknowns(model, chr(~half), [Token(half, 0, 1)], None)
                    levels += [level] * (len(fallback) - 1)
        return [token.id for token in tokens], tuple(levels)


def _hold_any(ids: IntArray, sizes: IntArray, wanted: IntArray) -> BoolArray:
    """For runs of ids of these sizes, whether each has one of the wanted."""
    return count_within(np.isin(ids, wanted), edges_of(sizes)) > 0

"""A BPE vocabulary cut down to its first-learned tokens."""

import numpy as np

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.editing import renumbering
from tokviz.engine.models.merge_loop import merge
from tokviz.engine.models.sentencepiece_bpe import resolve_unknowns
from tokviz.engine.tokenizer.tokenizer import Tokenizer


class Truncation:
    """Cuts a BPE vocabulary down to any size.

    Tokens go by the first merge that makes each, which need not be the order of their ids.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        if (model := tokenizer.bpe) is None:
            raise TokvizError(
                f"{tokenizer.meta.name} is {tokenizer.model.kind}, which has no order of "
                "learning. Only BPE can be cut down."
            )
        self.tokenizer, self.model = tokenizer, model
        fixed = {*tokenizer.added_by_id, *model.unmergeable_ids}
        ranks = model.ranking.first_ranks()
        self.ranks = {
            i: ranks[i] for i in sorted(ranks.keys() - fixed, key=lambda i: (ranks[i], i))
        }
        self.learned = list(self.ranks)
        self.smallest = tokenizer.vocab_size - len(self.learned)

    def _cutoff(self, size: int) -> float:
        """Returns the rank of the first token that goes."""
        kept = max(size - self.smallest, 0)
        return self.ranks[self.learned[kept]] if kept < len(self.learned) else float("inf")

    def preview(self, text: str, size: int) -> list[int]:
        """Encodes the text as at that size, with the present ids and no new tokenizer."""
        cutoff, model = self._cutoff(size), self.model

        def join(left: int, right: int) -> tuple[int, int] | None:
            if (found := model.join(left, right)) is None:
                return None
            rank, _ = found
            return found if rank < cutoff else None

        def ids_of(piece: str) -> list[int]:
            whole = model.vocab.ids.get(piece) if model.ignore_merges else None
            if whole is not None and self.ranks.get(whole, -1) < cutoff:
                return [whole]
            tokens = resolve_unknowns(model, piece, merge(model.symbols(piece), join), None)
            return [token.id for token in tokens]

        return self.tokenizer.split(text).ids(ids_of)

    def truncated(self, size: int) -> Tokenizer:
        tokenizer, model, name = self.tokenizer, self.model, self.tokenizer.meta.name
        if (
            not isinstance(size, int | np.integer)
            or not self.smallest <= size <= tokenizer.vocab_size
        ):
            raise TokvizError(
                f"{name} cannot be cut to {quoted(size)} tokens. Choose a whole number from "
                f"{self.smallest}, its alphabet and added tokens, to {tokenizer.vocab_size}."
            )
        renumbering.require_distinct_ids(tokenizer)
        new = renumbering.new_ids_without(tokenizer, set(self.learned[size - self.smallest :]))
        smaller = model.renumbered(new, self._cutoff(size))
        return renumbering.renumbered(tokenizer, smaller, new, f"{name}-{size}")

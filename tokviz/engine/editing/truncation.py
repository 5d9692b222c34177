"""A BPE vocabulary cut down to its first-learned tokens."""

from dataclasses import replace

import numpy as np

from tokviz.engine.errors import TokvizError, quoted
from tokviz.engine.metadata import Metadata, Role
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE, merge
from tokviz.engine.models.ranking import JoinedRanks, MergeList, Ranking, Scores
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE, resolve_unknowns
from tokviz.engine.pipeline.post_processors import renumbered
from tokviz.engine.tokenizer import Tokenizer


class Truncation:
    """Tokens go by the first merge that makes each, which need not be the order of their ids."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        model = tokenizer.model
        if not isinstance(model, BPE):
            raise TokvizError(
                f"{tokenizer.meta.name} is {model.kind}, which has no order of learning. Only BPE "
                "can be cut down."
            )
        self.tokenizer, self.model = tokenizer, model
        whole = model.user_defined if isinstance(model, SentencePieceBPE) else ()
        fixed = {*tokenizer.added_by_id, model.unk_id, *map(model.vocab.ids.get, whole)}
        ranks = model.ranking.first_ranks()
        self.ranks = {
            i: ranks[i] for i in sorted(ranks.keys() - fixed, key=lambda i: (ranks[i], i))
        }
        self.learned = list(self.ranks)
        self.smallest = tokenizer.vocab_size - len(self.learned)

    def _cutoff(self, size: int) -> float:
        """The rank of the first token that goes."""
        kept = max(size - self.smallest, 0)
        return self.ranks[self.learned[kept]] if kept < len(self.learned) else float("inf")

    def preview(self, text: str, size: int) -> list[int]:
        """The text's tokens at that size, under their present ids. Nothing has to be built."""
        cutoff, model, ids = self._cutoff(size), self.model, []

        def join(left: int, right: int) -> tuple[int, int] | None:
            found = model.join(left, right)
            return found if found and found[0] < cutoff else None

        pieces = self.tokenizer.split(text)
        added = iter(pieces.found)
        for piece in pieces.texts:
            whole = model.vocab.ids.get(piece) if model.ignore_merges else None
            if not piece:
                ids.append(next(added).token.id)
            elif whole is not None and self.ranks.get(whole, -1) < cutoff:
                ids.append(whole)
            else:
                tokens = resolve_unknowns(model, piece, merge(model.symbols(piece), join), None)
                ids += [token[0] for token in tokens]
        return ids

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
        if model.alphabet:
            raise TokvizError(
                f"{name} has ids that collide. Renumber it first, in the Specials view."
            )
        kept = sorted(tokenizer.spellings.keys() - set(self.learned[size - self.smallest :]))
        new = {old: number for number, old in enumerate(kept)}
        vocab = Vocabulary(
            {text: new[i] for text, i in model.vocab.ids.items() if i in new},
            {new[i]: text for i, text in model.vocab.spellings.items() if i in new},
        )
        model = replace(model, vocab=vocab, ranking=self._ranking(vocab, new, self._cutoff(size)))
        if isinstance(model, SentencePieceBPE):
            unused, reserved = (
                frozenset(new[i] for i in ids if i in new) for ids in (model.unused, model.reserved)
            )
            model = replace(model, unused=unused, reserved=reserved)
        meta = tokenizer.meta
        return replace(
            tokenizer,
            model=model,
            added_tokens=tuple(
                replace(token, id=new[token.id]) for token in tokenizer.added_tokens
            ),
            post_processors=tuple(renumbered(each, new) for each in tokenizer.post_processors),
            meta=Metadata(
                f"{name}-{size}",
                roles={
                    key: Role(new[r.id], r.source) for key, r in meta.roles.items() if r.id in new
                },
                chat_templates=meta.chat_templates,
                stop_ids=tuple(new[i] for i in meta.stop_ids if i in new),
            ),
        )

    def _ranking(self, vocab: Vocabulary, new: dict[int, int], cutoff: float) -> Ranking:
        old = self.model.ranking
        if isinstance(old, Scores):
            return Scores(
                vocab, {new[i]: old.scores_by_rank[r] for i, r in old.ranks.items() if i in new}
            )
        if isinstance(old, JoinedRanks):
            return JoinedRanks(vocab, {new[i]: new[i] for i in old.ranks if i in new})
        assert isinstance(old, MergeList)
        rows = old.merges[: int(min(cutoff, len(old.merges)))].tolist()
        return MergeList(
            np.array(
                [[new[i] for i in row] for row in rows if all(i in new for i in row)], np.int64
            )
        )

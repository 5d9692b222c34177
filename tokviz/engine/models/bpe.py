"""The BPE model: from a piece to its first symbols, and through the merge loop to tokens."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.wording import first_few
from tokviz.engine.models.base import Derivation, Model, Symbol, Token, Vocabulary
from tokviz.engine.models.merge_loop import MergeStep, merge
from tokviz.engine.models.ranking import Join, Ranking
from tokviz.engine.models.trace import Fallback, LookUp, Merge, Trace


@dataclass(frozen=True, eq=False)
class BPE(Model):
    vocab: Vocabulary
    ranking: Ranking
    unk_token: str | None = None
    continuing_subword_prefix: str = ""
    end_of_word_suffix: str = ""
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False  # look the whole piece up before merging
    dropout: float | None = None  # shown to the user, and never applied
    alphabet: dict[str, int] | None = None  # the starting ids, where they are not the vocabulary's
    separate_suffix: bool = False  # the suffix starts as a symbol of its own, as in the textbooks

    kind = "BPE"

    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        if self.ignore_merges and (whole := self.vocab.ids.get(piece)) is not None:
            if trace:
                trace.steps.append(LookUp(piece, whole))
            return [Token(whole, 0, len(piece))]
        return self.run(self.symbols(piece, trace), trace)

    def run(self, symbols: list[Symbol], trace: Trace | None = None) -> list[Token]:
        if trace is None:
            return merge(symbols, self.join)
        steps: list[MergeStep] = []
        tokens = merge(symbols, self.join, steps)
        trace.symbols = [symbol for symbol, _, _ in symbols]
        filled_slots, spell = list(range(len(symbols))), self.vocab.spelling
        for step in steps:  # a trace counts places in the row as it shrinks, and not slots
            right_position = bisect_left(filled_slots, step.right_slot)
            del filled_slots[right_position]
            left, right = spell(step.left), spell(step.right)
            trace.steps.append(Merge(right_position - 1, left, right, step.rank, step.joined))
        return tokens

    def symbols(self, piece: str, trace: Trace | None = None) -> list[Symbol]:
        """Makes one symbol for each character. A separate suffix shares the place of the last."""
        alphabet = self.alphabet or self.vocab.ids
        spellings = self.symbol_spellings(piece)
        try:
            symbols = [(alphabet[text], at, at + 1) for at, text in enumerate(spellings)]
        except KeyError:
            symbols = self._symbols_with_unknowns(piece, spellings, trace)
        if self.separate_suffix and self.end_of_word_suffix in alphabet:
            symbols.append((alphabet[self.end_of_word_suffix], len(piece) - 1, len(piece)))
        return symbols

    def symbol_spellings(self, piece: str) -> list[str]:
        """Spells each character with the marks of its place in the word."""
        spellings = list(piece)
        if prefix := self.continuing_subword_prefix:
            spellings[1:] = [prefix + char for char in piece[1:]]
        if not self.separate_suffix:
            spellings[-1] += self.end_of_word_suffix
        return spellings

    def symbols_of_token(self, spelling: str) -> list[Symbol]:
        """Gives a token's symbols, for the place in a word that its marks imply."""
        prefix, suffix = self.continuing_subword_prefix, self.end_of_word_suffix
        core = spelling.removeprefix(prefix).removesuffix(suffix)
        if self.separate_suffix:
            texts = [*core, suffix] if spelling.endswith(suffix) else [*core]
        elif not (prefix or suffix) or not core:
            return self.symbols(spelling)
        else:
            texts = [prefix + char for char in core]
            texts[0] = texts[0] if spelling.startswith(prefix) else core[0]
            texts[-1] += suffix if spelling.endswith(suffix) else ""
        ids = self.vocab.ids
        return [(ids[text], at, at + 1) for at, text in enumerate(texts) if text in ids]

    @property
    def join(self) -> Join:
        return self.ranking.join

    def join_short_of(self, token: int) -> Join:
        """Allows every merge but those that make this token, so that its halves are left."""
        join = self.join

        def held_back(left: int, right: int) -> tuple[int, int] | None:
            if (found := join(left, right)) is None:
                return None
            _, joined = found
            return None if joined == token else found

        return held_back

    @property
    def ordered_by(self) -> str:
        return self.ranking.ordered_by

    def ranks_or_scores(self) -> Mapping[int, float]:
        return self.ranking.ranks_or_scores()

    def rank_or_score(self, token_id: int) -> str:
        """Lists the token's first few ranks, since several merges may lead to it."""
        return first_few(list(map(self.ranking.label, self.ranking.ranks_of(token_id))), 3)

    def derivation(self, token_id: int) -> Derivation:
        spelling, steps = self.vocab.spellings[token_id], list[MergeStep]()
        tokens = merge(self.symbols_of_token(spelling), self.join, steps)
        if [token.id for token in tokens] == [token_id]:
            return Derivation(True, (steps[-1].left, steps[-1].right) if steps else None)
        looked_up = self.ignore_merges and self.vocab.ids[spelling] == token_id
        return Derivation(looked_up, unmerged=True)

    @property
    def merge_count(self) -> int | None:
        return self.ranking.merge_count

    @property
    def has_id_collisions(self) -> bool:
        return bool(self.alphabet)

    @property
    def can_drop_text(self) -> bool:
        return self.unk_id is None

    @property
    def can_refuse_text(self) -> bool:
        return self.unk_id is None and self.unk_token is not None

    def drops_part_of(self, piece: str) -> bool:
        trace = Trace()
        self.symbols(piece, trace)
        return any(isinstance(step, Fallback) and not step.ids for step in trace.steps)

    def renumbered(self, new_ids: Mapping[int, int], rank_limit: float) -> Self:
        """Keeps only the tokens that `new_ids` maps, and the merges ranked before the limit."""
        vocab = self.vocab.renumbered(new_ids)
        return replace(
            self, vocab=vocab, ranking=self.ranking.renumbered(vocab, new_ids, rank_limit)
        )

    def with_only(self, new_ids: Mapping[int, int]) -> Self:
        return self.renumbered(new_ids, float("inf"))

    def extended(self, new: Mapping[int, str], merges: IntArray) -> Self:
        vocab = self.vocab.extended(new)
        return replace(self, vocab=vocab, ranking=self.ranking.extended(vocab, merges))

    @cached_property
    def word_mark(self) -> str | None:
        """Gives `▁` if no token runs on into the next one, as in Llama 2, which has no cuts."""
        marks_ends = self.continuing_subword_prefix or self.end_of_word_suffix
        if "▁" not in self.vocab.ids or marks_ends or self.ignore_merges or self.unk_id is None:
            return None
        return None if any("▁" in token.lstrip("▁") for token in self.vocab.ids) else "▁"

    def warm_up(self) -> Iterator[object]:
        yield from super().warm_up()
        yield from self.ranking.warm_up()

    def _symbols_with_unknowns(
        self, piece: str, spellings: list[str], trace: Trace | None
    ) -> list[Symbol]:
        """Follows tokenizers, where an unknown token waits for the next known character."""
        sized: list[tuple[int, int]] = []  # each id, and how many bytes it covers
        waiting: list[tuple[int, int]] = []
        for char, text in zip(piece, spellings, strict=True):
            size = len(char.encode())
            if text in self.vocab.ids:
                sized += [*waiting, (self.vocab.ids[text], size)]
                waiting = []
                continue
            ids = self.vocab.fallback_ids(text) if self.byte_fallback else None
            if ids:
                sized += [(byte_id, 1) for byte_id in ids]
            elif self.unk_token is not None:
                ids = [self.require_unk(char)]
                if self.fuse_unk and waiting:
                    size += waiting.pop()[1]
                sized += waiting
                waiting = [(ids[0], size)]
            if trace:
                trace.steps.append(Fallback(char, tuple(ids or ())))
        # A dropped character takes up no bytes here, so later offsets slip as they do there.
        owners = [at for at, char in enumerate(piece) for _ in char.encode()]
        symbols, done = [], 0
        for symbol, size in sized + waiting:
            first, last = (owners[min(at, len(owners) - 1)] for at in (done, done + size - 1))
            symbols.append((symbol, first, last + 1))
            done += size
        return symbols

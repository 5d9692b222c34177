"""BPE as SentencePiece runs it: unknown characters are dealt with after the merges."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from tokviz.engine.models.base import Derivation, Model, Symbol, Token
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.merge_loop import merge
from tokviz.engine.models.ranking import Join
from tokviz.engine.models.trace import Fallback, Trace


def resolve_unknowns(
    model: Model, piece: str, tokens: list[Token], trace: Trace | None
) -> list[Token]:
    """Turns tokens with a negative id into bytes, or each run of them into one unknown token."""
    result: list[Token] = []
    after_unknown = False
    for symbol, start, end in tokens:
        if symbol >= 0:
            result.append(Token(symbol, start, end))
        else:
            text = piece[start:end]
            as_bytes = model.vocab.fallback_ids(text) if model.byte_fallback else None
            ids = as_bytes or [model.require_unk(text)]
            if after_unknown and not as_bytes:
                start = result.pop().start
            result += [Token(token_id, start, end) for token_id in ids]
            if trace:
                trace.steps.append(Fallback(text, tuple(ids)))
        after_unknown = symbol < 0 and not as_bytes
    return result


@dataclass(frozen=True, eq=False)
class SentencePieceBPE(BPE):
    user_defined: tuple[str, ...] = ()  # matched whole, and never merged further
    unused: frozenset[int] = frozenset()  # may be merged through, and are never the result
    reserved: frozenset[int] = frozenset()  # control pieces, which text never spells

    @cached_property
    def _symbol(self) -> re.Pattern[str]:
        whole = sorted(self.user_defined, key=len, reverse=True)
        return re.compile("|".join([*map(re.escape, whole), "."]), re.DOTALL)

    @cached_property
    def _frozen(self) -> frozenset[int]:
        return frozenset(self.vocab.ids[text] for text in self.user_defined)

    def symbols(self, piece: str, trace: Trace | None = None) -> list[Symbol]:
        symbols = []
        for match in self._symbol.finditer(piece):
            symbol = self.vocab.ids.get(match[0])
            if symbol is None or symbol in self.reserved:
                symbol = ~ord(match[0])
            symbols.append((symbol, *match.span()))
        return symbols

    @property
    def join(self) -> Join:
        return self._join_unless_frozen if self.user_defined else self.ranking.join

    def _join_unless_frozen(self, left: int, right: int) -> tuple[int, int] | None:
        frozen = left in self._frozen or right in self._frozen
        return None if frozen else self.ranking.join(left, right)

    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        tokens = self.run(self.symbols(piece), trace)
        if self.unused:
            tokens = [part for token in tokens for part in self._used_parts(piece, token)]
        return resolve_unknowns(self, piece, tokens, trace)

    @property
    def can_refuse_text(self) -> bool:
        return self.unk_id is None

    @property
    def unmergeable_ids(self) -> frozenset[int]:
        return super().unmergeable_ids | self._frozen

    def derivation(self, token_id: int) -> Derivation:
        found = super().derivation(token_id)
        return found._replace(reached=False, unmerged=True) if token_id in self.unused else found

    def renumbered(self, new_ids: Mapping[int, int], rank_limit: float) -> Self:
        unused, reserved = (
            frozenset(new_ids[i] for i in ids if i in new_ids)
            for ids in (self.unused, self.reserved)
        )
        return replace(super().renumbered(new_ids, rank_limit), unused=unused, reserved=reserved)

    def _used_parts(self, piece: str, token: Token) -> Iterator[Token]:
        """Undoes the merges that ended in an unused token."""
        symbol, start, end = token
        if symbol not in self.unused:
            yield token
        elif end - start == 1:
            yield Token(-1, start, end)
        else:
            halves = merge(self.symbols(piece[start:end]), self.join_short_of(symbol))
            for part, first, last in halves:
                yield from self._used_parts(piece, Token(part, start + first, start + last))

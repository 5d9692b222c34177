"""Unigram: of all the ways to cover a piece with tokens, take the one whose scores sum highest."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from struct import Struct
from typing import Self

from tokviz.engine.models.base import Derivation, Model, Token, Vocabulary
from tokviz.engine.models.sentencepiece_bpe import resolve_unknowns
from tokviz.engine.models.trace import Edge, Trace

Beginning = tuple[int, float] | tuple[()]

_UNKNOWN = -1
_TOKENS_A_TURN = 10_000
_UNKNOWN_PENALTY = 10.0
_FLOAT32 = Struct("f")
REBASE_BEYOND = 100_000.0


@dataclass(frozen=True, eq=False)
class Unigram(Model):
    """As tokenizers runs it, in 64-bit floats."""

    vocab: Vocabulary
    scores: dict[int, float]  # of the tokens that text can match
    unk_token: str | None = None
    byte_fallback: bool = False

    kind = "Unigram"
    narrow_floats = False
    unknowns_keep_their_text = True
    tables = ("scores",)
    caches = ("_cache", "beginnings")

    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        path, unknown_ids = self.best_path(piece, trace), {_UNKNOWN, self.unk_id}
        if unknown_ids.isdisjoint([token.id for token in path]):
            return path
        tokens: list[Token] = []
        for unknown, group in groupby(path, lambda token: token.id in unknown_ids):
            run = list(group)
            if unknown:
                start, end = run[0].start, run[-1].end
                self.require_unk(piece[start:end])
                run = [Token(self.vocab.ids.get(piece[start:end], _UNKNOWN), start, end)]
            tokens += run
        return resolve_unknowns(self, piece, tokens, trace)

    def best_path(self, piece: str, trace: Trace | None) -> list[Token]:
        """Finds the best path by Viterbi. A tie goes to the one whose last token is the longer."""
        totals = [0.0] * (len(piece) + 1)
        # For each place, the id and the start of the last token on the best path to there.
        arrivals: list[tuple[int, int] | None] = [None] * (len(piece) + 1)
        narrow, beginnings = self.narrow_floats, self.beginnings
        for start in range(len(piece)):
            if narrow:
                self._rebase(totals, start)
            for end in range(start + 1, len(piece) + 1):
                token = beginnings.get(piece[start:end])
                if not token and end == start + 1:
                    token_id, score = _UNKNOWN, self.unknown_score
                elif token:
                    token_id, score = token
                elif token is None:
                    break
                else:
                    continue
                total = self._rounded(totals[start] + score) if narrow else totals[start] + score
                best = arrivals[end] is None or total > totals[end]
                if best:
                    totals[end], arrivals[end] = total, (token_id, start)
                if trace:
                    trace.steps.append(Edge(start, end, token_id, score, total, best))
        path: list[Token] = []
        end = len(piece)
        while arrival := arrivals[end]:
            token_id, start = arrival
            path.append(Token(token_id, start, end))
            end = start
        return path[::-1]

    @property
    def ordered_by(self) -> str:
        return "Score"

    def ranks_or_scores(self) -> Mapping[int, float]:
        return self.scores

    def derivation(self, token_id: int) -> Derivation:
        path = self.best_path(self.vocab.spellings[token_id], None)
        return Derivation([token.id for token in path] == [token_id])

    def with_only(self, new_ids: Mapping[int, int]) -> Self:
        scores = {new_ids[i]: score for i, score in self.scores.items() if i in new_ids}
        return replace(super().with_only(new_ids), scores=scores)

    @cached_property
    def beginnings(self) -> dict[str, Beginning]:
        """Gives every beginning of a token, with its id and score where it is a token itself."""
        deque(self.warm_up(), maxlen=0)
        return self.beginnings

    def warm_up(self) -> Iterator[object]:
        yield from super().warm_up()
        beginnings: dict[str, Beginning] = {}
        for done, (text, token_id) in enumerate(self.vocab.ids.items()):
            if token_id in self.scores:
                beginnings[text] = (token_id, self.scores[token_id])
                while (text := text[:-1]) and text not in beginnings:
                    beginnings[text] = ()
            if done % _TOKENS_A_TURN == 0:
                yield done
        vars(self)["beginnings"] = beginnings

    @cached_property
    def unknown_score(self) -> float:
        return self._rounded(min(self.scores.values(), default=0.0) - _UNKNOWN_PENALTY)

    def _rounded(self, total: float) -> float:
        return total

    def _rebase(self, totals: list[float], start: int) -> None:
        """Does nothing, since wide floats need no help to keep their precision."""


@dataclass(frozen=True, eq=False)
class SentencePieceUnigram(Unigram):
    """As SentencePiece runs it. Its 32-bit sums settle near-ties such as `nooooo` differently."""

    narrow_floats = True

    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        return resolve_unknowns(self, piece, self.best_path(piece, trace), trace)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.beginnings), default=0)

    def _rounded(self, total: float) -> float:
        rounded: float = _FLOAT32.unpack(_FLOAT32.pack(total))[0]
        return rounded

    def _rebase(self, totals: list[float], start: int) -> None:
        offset = totals[start]
        if abs(offset) > REBASE_BEYOND:
            for at in range(start, min(len(totals), start + self._longest + 1)):
                totals[at] = self._rounded(totals[at] - offset)

"""Models that look text up directly: WordPiece by longest match, WordLevel by whole piece."""

from dataclasses import dataclass
from functools import cached_property

from tokviz.engine.models.base import Model, Token, Vocabulary
from tokviz.engine.models.trace import Attempt, Fallback, LookUp, Trace


@dataclass(frozen=True, eq=False)
class WordPiece(Model):
    vocab: Vocabulary
    unk_token: str = "[UNK]"
    continuing_subword_prefix: str = "##"
    max_input_chars_per_word: int = 100

    kind = "WordPiece"

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.vocab.ids), default=0)

    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        tokens: list[Token] = []
        start = 0
        while start < len(piece):
            token = None if self.gives_up_on(piece) else self._longest_match(piece, start, trace)
            if token is None:  # one miss spoils the whole word
                unknown = self.require_unk(piece)
                if trace:
                    trace.steps.append(Fallback(piece, (unknown,)))
                return [Token(unknown, 0, len(piece))]
            tokens.append(token)
            start = token.end
        return tokens

    def gives_up_on(self, piece: str) -> bool:
        return len(piece) > self.max_input_chars_per_word

    def _longest_match(self, piece: str, start: int, trace: Trace | None) -> Token | None:
        prefix = self.continuing_subword_prefix if start else ""
        for end in range(min(len(piece), start + self._longest), start, -1):
            text = prefix + piece[start:end]
            token_id = self.vocab.ids.get(text)
            if trace:
                trace.steps.append(Attempt(start, end, text, token_id))
            if token_id is not None:
                return Token(token_id, start, end)
        return None


@dataclass(frozen=True, eq=False)
class WordLevel(Model):
    vocab: Vocabulary
    unk_token: str = "<unk>"

    kind = "WordLevel"

    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        token_id = self.vocab.ids.get(piece)
        if trace:
            trace.steps.append(LookUp(piece, token_id))
        return [Token(self.require_unk(piece) if token_id is None else token_id, 0, len(piece))]

"""What all models share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar

from tokviz.engine.errors import TokvizError, quoted
from tokviz.engine.models.lazy_tables import LazyTables
from tokviz.engine.models.trace import Trace

Token = tuple[int, int, int]  # an id, and its span among the piece's characters

_CACHED_PIECES = 200_000
_CACHED_LENGTH = 256


class Vocabulary(LazyTables):
    """Spellings and ids. Some files give two ids one spelling, so neither map is the other's."""

    tables = ("ids", "spellings")

    def __init__(self, ids: dict[str, int], spellings: dict[int, str] | None = None) -> None:
        self.ids = ids
        self.spellings = spellings or dict(zip(ids.values(), ids, strict=True))

    @staticmethod
    def numbered(spellings: Iterable[str]) -> "Vocabulary":
        by_id = dict(enumerate(spellings))
        return Vocabulary(dict(zip(by_id.values(), by_id, strict=True)), by_id)

    def __len__(self) -> int:
        return max(len(self.ids), len(self.spellings))

    def spelling(self, symbol: int) -> str:
        """A negative symbol is a character with no token, which may still be part of one."""
        return self.spellings[symbol] if symbol >= 0 else chr(~symbol)

    def fallback_ids(self, text: str) -> list[int] | None:
        """The tokens `<0x..>` for the text's bytes, if they all exist."""
        try:
            return [self.ids[f"<0x{byte:02X}>"] for byte in text.encode()]
        except KeyError:
            return None


class Model(LazyTables, ABC):
    vocab: Vocabulary
    kind: str
    unk_token: str | None = None
    byte_fallback = False
    continuing_subword_prefix = ""
    end_of_word_suffix = ""
    caches: ClassVar[tuple[str, ...]] = ("_cache",)

    @abstractmethod
    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        """The piece's tokens. The steps that lead to them go into `trace`."""

    @cached_property
    def _cache(self) -> dict[str, list[Token]]:
        return {}

    def warm_up(self) -> Iterator[object]:
        yield from self.vocab.warm_up()
        yield from super().warm_up()

    def cached(self, piece: str) -> list[Token]:
        tokens = self._cache.get(piece)
        if tokens is None:
            tokens = self.tokenize(piece)
            if len(self._cache) >= _CACHED_PIECES:
                self._cache.clear()
            if len(piece) <= _CACHED_LENGTH:
                self._cache[piece] = tokens
        return tokens

    @property
    def word_mark(self) -> str | None:
        """A character before whose runs a piece can be cut with no change to its tokens."""
        return None

    @property
    def unk_id(self) -> int | None:
        return None if self.unk_token is None else self.vocab.ids.get(self.unk_token)

    def require_unk(self, text: str) -> int:
        if self.unk_id is None:
            raise TokvizError(
                f"The vocabulary has no token for {quoted(text)}, and no token for unknown text "
                "either. Add its unknown token to the file, or leave that text out."
            )
        return self.unk_id

"""What all models share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import ClassVar, NamedTuple, Self

import numpy as np

from tokviz.engine.common.arrays import IntArray, Integers, lengths
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.models.lazy_tables import LazyTables
from tokviz.engine.models.trace import Trace


class Token(NamedTuple):
    """An id, and its span among the characters of its piece."""

    id: int
    start: int
    end: int


Symbol = tuple[int, int, int]  # the same before any merge, as a plain tuple is far quicker to make


class PieceTokens(NamedTuple):
    """The tokens of several pieces, one after another. Spans count within each piece."""

    ids: Integers
    starts: Integers
    ends: Integers
    counts: IntArray  # of tokens, for each piece


class Derivation(NamedTuple):
    """What a model makes of one token's own text."""

    reached: bool  # it gives that token
    halves: tuple[int, int] | None = None  # of the last merge, if merges lead to the token
    unmerged: bool = False  # the model merges, and its merges stop short of the token


_CACHED_PIECES = 200_000
_CACHED_LENGTH = 256


class Vocabulary(LazyTables):
    """Spellings and ids. Some files give two ids one spelling, so neither map is the other's."""

    tables = ("ids", "spellings")

    def __init__(self, ids: dict[str, int], spellings: dict[int, str] | None = None) -> None:
        self.ids = ids
        self.spellings = spellings or dict(zip(ids.values(), ids, strict=True))

    def __getstate__(self) -> Mapping[str, object]:
        """Leaves out spellings that only mirror the ids. Made again, the two share their items."""
        state = dict(super().__getstate__())
        ids, spellings = self.ids, self.spellings
        if list(ids) == list(spellings.values()) and list(ids.values()) == list(spellings):
            state.pop("_packed_spellings", None)
        return state

    def _unpack(self, name: str) -> Iterator[object]:
        yield from super()._unpack(name)
        if name == "spellings" and name not in vars(self):
            self.spellings = dict(zip(self.ids.values(), self.ids, strict=True))
            yield name

    @staticmethod
    def numbered(spellings: Iterable[str]) -> "Vocabulary":
        by_id = dict(enumerate(spellings))
        return Vocabulary(dict(zip(by_id.values(), by_id, strict=True)), by_id)

    def __len__(self) -> int:
        return max(len(self.ids), len(self.spellings))

    def spelling(self, symbol: int) -> str:
        """Spells a symbol. A negative one is a character with no token of its own."""
        return self.spellings[symbol] if symbol >= 0 else chr(~symbol)

    def renumbered(self, new_ids: Mapping[int, int]) -> "Vocabulary":
        """Keeps only the tokens that `new_ids` maps, under those ids."""
        return Vocabulary(
            {text: new_ids[i] for text, i in self.ids.items() if i in new_ids},
            {new_ids[i]: text for i, text in self.spellings.items() if i in new_ids},
        )

    def extended(self, new: Mapping[int, str]) -> "Vocabulary":
        ids = self.ids | {spelling: token_id for token_id, spelling in new.items()}
        return Vocabulary(ids, {**self.spellings, **new})

    def fallback_ids(self, text: str) -> list[int] | None:
        """Gives the tokens `<0x..>` for the text's bytes, if they all exist."""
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
    unknowns_keep_their_text = False  # when a post-processor trims their offsets
    caches: ClassVar[tuple[str, ...]] = ("_cache",)

    @abstractmethod
    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        """Gives the piece's tokens. The steps that lead to them go into `trace`."""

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

    def ids(self, piece: str) -> list[int]:
        return [token.id for token in self.cached(piece)]

    def tokenize_all(self, pieces: Iterable[str]) -> PieceTokens:
        """Runs on each piece. An empty one gets a row of zeros, as a place for an added token."""
        results = [self.cached(piece) if piece else [Token(0, 0, 0)] for piece in pieces]
        rows = np.fromiter(chain.from_iterable(chain.from_iterable(results)), np.int64)
        return PieceTokens(rows[0::3], rows[1::3], rows[2::3], lengths(results))

    @property
    def ordered_by(self) -> str:
        """Gives the heading for `rank_or_score`."""
        return "Rank"

    def ranks_or_scores(self) -> Mapping[int, float]:
        """Gives the rank or score of each id that has one."""
        return {}

    def rank_or_score(self, token_id: int) -> str:
        """Gives one of those as text, without the cost of them all.

        It is empty if there is none.
        """
        score = self.ranks_or_scores().get(token_id)
        return "" if score is None else f"{score:g}"

    def derivation(self, token_id: int) -> Derivation:
        return Derivation(self.vocab.ids[self.vocab.spellings[token_id]] == token_id)

    def with_only(self, new_ids: Mapping[int, int]) -> Self:
        """Keeps only the tokens that `new_ids` maps, under those ids."""
        return replace(self, vocab=self.vocab.renumbered(new_ids))  # type: ignore[type-var]

    def extended(self, new: Mapping[int, str], merges: IntArray) -> Self:
        """Adds these tokens. `merges` has the left, right and result of those made by merging."""
        return replace(self, vocab=self.vocab.extended(new))  # type: ignore[type-var]

    def gives_up_on(self, piece: str) -> bool:
        """Tells whether the piece is one unknown token for its length alone."""
        return False

    @property
    def merge_count(self) -> int | None:
        """Gives the length of the list of merges, or None if the model has none."""
        return None

    @property
    def unmergeable_ids(self) -> frozenset[int]:
        """Gives the tokens that are neither made by a merge nor part of one."""
        return frozenset(() if self.unk_id is None else (self.unk_id,))

    @property
    def has_id_collisions(self) -> bool:
        """Tells whether some ids stand for both a byte and a merge."""
        return False

    @property
    def can_drop_text(self) -> bool:
        return False

    @property
    def can_refuse_text(self) -> bool:
        """Tells whether text with no token raises an error, for want of an unknown token."""
        return self.unk_id is None

    def drops_part_of(self, piece: str) -> bool:
        return False

    @property
    def word_mark(self) -> str | None:
        """Gives a character before whose runs a piece can be cut with no change to its tokens."""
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

"""The three ways in which BPE vocabularies rank a pair. The lowest rank joins first."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.lazy_tables import LazyTables

Join = Callable[[int, int], tuple[int, int] | None]  # a pair's rank and the id that it makes


_RANK_BITS = 31


class Ranking(LazyTables, ABC):
    ordered_by: ClassVar[str]  # a heading: what the number of a token is called
    why_first: ClassVar[str]  # what is true of the pair that joins next
    why_later: ClassVar[str] = "a lower number, and so comes first"  # what a better pair has

    @abstractmethod
    def join(self, left: int, right: int) -> tuple[int, int] | None: ...

    @abstractmethod
    def first_ranks(self) -> dict[int, int]:
        """Gives for each learned token the lowest rank that makes it."""

    @abstractmethod
    def ranks_making(self, token: int) -> list[int]:
        """Gives the ranks of the merges whose result is this token, from the lowest."""

    @abstractmethod
    def extended(self, vocab: Vocabulary, merges: IntArray) -> "Ranking":
        """Ranks these merges after all others. `vocab` has their tokens already."""

    @abstractmethod
    def renumbered(
        self, vocab: Vocabulary, new_ids: Mapping[int, int], rank_limit: float
    ) -> "Ranking":
        """Keeps the ranks before the limit, for a `vocab` of the tokens that `new_ids` maps."""

    def ranks_or_scores(self) -> Mapping[int, float]:
        return self.first_ranks()

    def ranks_of(self, token: int) -> list[int]:
        """Gives the ranks to show for a token."""
        return self.ranks_making(token)

    @property
    def merge_count(self) -> int | None:
        return None

    def label(self, rank: int) -> str:
        return f"#{rank}"


class MergeList(Ranking):
    """A pair's rank is its place in a list, as in `tokenizer.json`."""

    ordered_by, why_first = "Merge", "was learned first"

    def __init__(self, merges: IntArray) -> None:
        self.merges = merges.astype(np.int64, copy=False).reshape(-1, 3)  # left, right, result

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles the ids narrowly, since the window keeps the pickle for its workers."""
        return MergeList, (self.merges.astype(np.min_scalar_type(self.merges.max(initial=0))),)

    def warm_up(self) -> Iterator[object]:
        yield self._sorted

    @cached_property
    def _sorted(self) -> IntArray:
        """Gives each merge's left half in the high bits and its rank in the low, in order."""
        return np.sort(self.merges[:, 0] << _RANK_BITS | np.arange(len(self.merges)))

    @cached_property
    def _by_left(self) -> dict[int, dict[int, tuple[int, int]]]:
        """Holds what `join` gives, for the left halves met so far. All would take 50 MB."""
        return {}

    def _joins_after(self, left: int) -> dict[int, tuple[int, int]]:
        first, stop = self._sorted.searchsorted([left << _RANK_BITS, left + 1 << _RANK_BITS])
        own = self._sorted[first:stop] & (2**_RANK_BITS - 1)
        rows = zip(own.tolist(), self.merges.take(own, axis=0).tolist(), strict=True)
        # A repeated pair keeps its last rank.
        joins = self._by_left[left] = {right: (rank, result) for rank, (_, right, result) in rows}
        return joins

    def join(self, left: int, right: int) -> tuple[int, int] | None:
        joins = self._by_left.get(left)
        if joins is None:
            joins = self._joins_after(left)
        return joins.get(right)

    def first_ranks(self) -> dict[int, int]:
        pairs = self.merges[:, 0] << 32 | self.merges[:, 1]
        _, from_the_end = np.unique(pairs[::-1], return_index=True)
        ranks = np.sort(len(self.merges) - 1 - from_the_end)
        tokens, firsts = np.unique(self.merges[ranks, 2], return_index=True)
        return dict(zip(tokens.tolist(), ranks[firsts].tolist(), strict=True))

    def ranks_making(self, token: int) -> list[int]:
        rows = self.merges[self.merges[:, 2] == token].tolist()
        joins = (self.join(left, right) for left, right, _ in rows)
        return sorted({join[0] for join in joins if join})

    def extended(self, vocab: Vocabulary, merges: IntArray) -> Ranking:
        return MergeList(np.concatenate([self.merges, merges]))

    def renumbered(
        self, vocab: Vocabulary, new_ids: Mapping[int, int], rank_limit: float
    ) -> Ranking:
        rows = self.merges[: int(min(rank_limit, len(self.merges)))].tolist()
        kept = [[new_ids[i] for i in row] for row in rows if all(i in new_ids for i in row)]
        return MergeList(np.array(kept, np.int64))

    @property
    def merge_count(self) -> int:
        return len(self.merges)


class JoinedRanks(Ranking):
    """A pair has the rank of the token that its joined text spells, as in tiktoken."""

    ordered_by, why_first = "Rank", "spells the token with the lowest rank"
    tables = ("ranks",)

    def __init__(self, vocab: Vocabulary, ranks: dict[int, int]) -> None:
        self.vocab, self.ranks = vocab, ranks

    def join(self, left: int, right: int) -> tuple[int, int] | None:
        vocab = self.vocab
        joined = vocab.ids.get(vocab.spelling(left) + vocab.spelling(right), -1)
        rank = self.ranks.get(joined)
        return None if rank is None else (rank, joined)

    def first_ranks(self) -> dict[int, int]:
        spellings = self.vocab.spellings
        return {token: rank for token, rank in self.ranks.items() if len(spellings[token]) > 1}

    def ranks_making(self, token: int) -> list[int]:
        learned = token in self.ranks and len(self.vocab.spellings[token]) > 1
        return [self.ranks[token]] if learned else []

    def extended(self, vocab: Vocabulary, merges: IntArray) -> Ranking:
        # No rank is above its token's id, so the new ids can serve as ranks.
        return JoinedRanks(vocab, self.ranks | {token: token for token in merges[:, 2].tolist()})

    def renumbered(
        self, vocab: Vocabulary, new_ids: Mapping[int, int], rank_limit: float
    ) -> Ranking:
        return JoinedRanks(vocab, {new_ids[i]: new_ids[i] for i in self.ranks if i in new_ids})


class Scores(JoinedRanks):
    """The joined token with the highest score goes first, as in SentencePiece."""

    ordered_by, why_first = "Score", "spells the token with the highest score"
    why_later = "a higher score"

    def __init__(self, vocab: Vocabulary, scores: dict[int, float]) -> None:
        levels, ranks = np.unique(-np.array(list(scores.values())), return_inverse=True)
        super().__init__(vocab, dict(zip(scores, ranks.tolist(), strict=True)))
        self.scores_by_rank: list[float] = (0 - levels).tolist()

    def label(self, rank: int) -> str:
        return f"{self.scores_by_rank[rank]:.10g}"

    def extended(self, vocab: Vocabulary, merges: IntArray) -> Ranking:
        scores = self.ranks_or_scores()
        lowest = min(scores.values(), default=0.0)
        new = {token: lowest - place for place, token in enumerate(merges[:, 2].tolist(), 1)}
        return Scores(vocab, scores | new)

    def renumbered(
        self, vocab: Vocabulary, new_ids: Mapping[int, int], rank_limit: float
    ) -> Ranking:
        scores = self.ranks_or_scores().items()
        return Scores(vocab, {new_ids[i]: score for i, score in scores if i in new_ids})

    def ranks_or_scores(self) -> dict[int, float]:
        return {token: self.scores_by_rank[rank] for token, rank in self.ranks.items()}

    def ranks_of(self, token: int) -> list[int]:
        """Gives the token's rank, even for a single character, since those have scores too."""
        return [self.ranks[token]] if token in self.ranks else []

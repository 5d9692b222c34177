"""The three ways in which BPE vocabularies rank a pair. The lowest rank joins first."""

from abc import ABC, abstractmethod
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, repeat
from operator import add
from typing import ClassVar

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.lazy_tables import LazyTables

Join = Callable[[int, int], tuple[int, int] | None]  # a pair's rank and the id that it makes


NO_RANK = 2**31
_MERGES_A_TURN = 40_000


class Ranking(LazyTables, ABC):
    ordered_by: ClassVar[str]  # a heading: what the number of a token is called
    why_first: ClassVar[str]  # what is true of the pair that joins next
    why_later: ClassVar[str] = "a lower number, and so comes first"  # what a better pair has

    @abstractmethod
    def join_all(self, lefts: IntArray, rights: IntArray) -> tuple[IntArray, IntArray]:
        """`join` for many pairs: their ranks or NO_RANK, and their results."""

    @abstractmethod
    def join(self, left: int, right: int) -> tuple[int, int] | None: ...

    @abstractmethod
    def first_ranks(self) -> dict[int, int]:
        """For each learned token, the lowest rank that makes it."""

    @abstractmethod
    def ranks_making(self, token: int) -> list[int]:
        """The ranks of the merges whose result is this token, from the lowest."""

    @abstractmethod
    def extended(self, vocab: Vocabulary, merges: IntArray) -> "Ranking":
        """With these merges ranked after all others. `vocab` has their tokens already."""

    @abstractmethod
    def renumbered(
        self, vocab: Vocabulary, new_ids: Mapping[int, int], rank_limit: float
    ) -> "Ranking":
        """For `vocab`, which has the tokens that `new_ids` maps. Ranks from the limit on go."""

    def ranks_or_scores(self) -> Mapping[int, float]:
        return self.first_ranks()

    def ranks_of(self, token: int) -> list[int]:
        """The ranks to show for a token."""
        return self.ranks_making(token)

    @property
    def merge_count(self) -> int | None:
        return None

    def label(self, rank: int) -> str:
        return f"#{rank}"


class MergeList(Ranking):
    """A pair's rank is its place in a list, as in `tokenizer.json`."""

    ordered_by, why_first = "Merge", "was learned first"
    caches = ("_table",)

    def __init__(self, merges: IntArray) -> None:
        self.merges = merges.astype(np.int64, copy=False).reshape(-1, 3)  # left, right, result

    def warm_up(self) -> Iterator[object]:
        ranks: dict[int, int] = {}
        keys = self.merges[:, 0] << 32 | self.merges[:, 1]
        for start in range(0, len(keys), _MERGES_A_TURN):
            # A repeated pair keeps its last rank.
            ranks.update(zip(keys[start : start + _MERGES_A_TURN].tolist(), count(start)))
            yield start
        self._table = ranks, array("q", self.merges[:, 2].tobytes())

    @cached_property
    def _table(self) -> tuple[dict[int, int], Sequence[int]]:
        """The rank of each pair, and the result of each rank."""
        deque(self.warm_up(), maxlen=0)
        return self._table

    def join(self, left: int, right: int) -> tuple[int, int] | None:
        ranks, results = self._table
        rank = ranks.get(left << 32 | right)
        return None if rank is None else (rank, results[rank])

    def join_all(self, lefts: IntArray, rights: IntArray) -> tuple[IntArray, IntArray]:
        found = map(self._table[0].get, (lefts << 32 | rights).tolist(), repeat(NO_RANK))
        ranks = np.fromiter(found, np.int64, len(lefts))
        return ranks, self.merges[:, 2].take(ranks, mode="clip") if len(self.merges) else ranks

    def first_ranks(self) -> dict[int, int]:
        ranks = np.sort(np.fromiter(self._table[0].values(), np.int64))
        tokens, firsts = np.unique(self.merges[ranks, 2], return_index=True)
        return dict(zip(tokens.tolist(), ranks[firsts].tolist(), strict=True))

    def ranks_making(self, token: int) -> list[int]:
        left, right, _ = self.merges[self.merges[:, 2] == token].T
        return sorted(set(self.join_all(left, right)[0].tolist()))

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

    def join_all(self, lefts: IntArray, rights: IntArray) -> tuple[IntArray, IntArray]:
        spell = self.vocab.spellings.__getitem__
        texts = map(add, map(spell, lefts.tolist()), map(spell, rights.tolist()))
        results = list(map(self.vocab.ids.get, texts, repeat(-1)))
        ranks = np.fromiter(map(self.ranks.get, results, repeat(NO_RANK)), np.int64, len(results))
        return ranks, np.array(results, np.int64)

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
        """Single characters have scores too."""
        return [self.ranks[token]] if token in self.ranks else []

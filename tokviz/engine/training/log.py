"""The record of a training run, from which the vocabulary at any step can be built."""

from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.arrays import BoolArray, IntArray
from tokviz.engine.formats import roles
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.merge_loop import merge
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.trainer import Pair


class LearnedMerge(NamedTuple):
    left: int
    right: int
    spelling: str
    times: int  # that the pair occurs
    saved: int  # tokens of the corpus; fewer than `times` where the pair overlaps itself
    held_out_saved: int = 0
    # Left, right and count of each of the `leaders`. Nested tuples would burden the collector.
    leader_numbers: tuple[int, ...] = ()

    @property
    def leaders(self) -> list[tuple[Pair, int]]:
        """The commonest pairs before this merge, if they were recorded."""
        lefts, rights, counts = (self.leader_numbers[start::3] for start in range(3))
        return list(zip(zip(lefts, rights, strict=True), counts, strict=True))


def _column(merges: list[LearnedMerge], name: str) -> IntArray:
    return np.fromiter(map(attrgetter(name), merges), np.int64)


class CorpusSize(NamedTuple):
    bytes: int = 0
    tokens: int = 0


@dataclass(frozen=True, eq=False)
class TrainingCurve:
    """Bytes per token before the first merge, and after each."""

    vocab_sizes: IntArray
    training: NDArray[np.float64]
    held_out: NDArray[np.float64] | None


@dataclass
class TrainingLog:
    start: Tokenizer
    continues_a_base: bool
    special_tokens: tuple[str, ...]
    corpus: CorpusSize
    held_out: CorpusSize
    sample: str  # the beginning of the corpus
    merges: list[LearnedMerge] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.first_id = self.start.highest_id + 1
        new = (text for text in self.special_tokens if self.start.token_to_id(text) is None)
        self.first_size = self.start.vocab_size + len(list(new))

    def tokenizer(self, steps: int | None = None) -> Tokenizer:
        """The finished vocabulary after so many merges, or after all."""
        model, merges = self.start.bpe, self.merges[:steps]
        assert model
        new = dict(enumerate((each.spelling for each in merges), self.first_id))
        ids = model.vocab.ids | {spelling: token_id for token_id, spelling in new.items()}
        vocab = Vocabulary(ids, model.vocab.spellings | new)
        rows = np.c_[_column(merges, "left"), _column(merges, "right"), np.fromiter(new, np.int64)]
        ranking = model.ranking.extended(vocab, rows)
        grown = replace(self.start, model=replace(model, vocab=vocab, ranking=ranking))
        grown = grown.with_special_tokens(self.special_tokens)
        finished = roles.guess(grown, declared=self.continues_a_base)
        return finished.with_notes(*self.notes) if steps is None else finished

    def curve(self) -> "TrainingCurve":
        return TrainingCurve(
            self.first_size + np.arange(len(self.merges) + 1),
            self.bytes_per_token(),
            self.bytes_per_token(held_out=True) if self.held_out.bytes else None,
        )

    def bytes_per_token(self, *, held_out: bool = False) -> NDArray[np.float64]:
        """Before the first merge, and after each."""
        size = self.held_out if held_out else self.corpus
        saved = _column(self.merges, "held_out_saved" if held_out else "saved")
        return np.array(size.bytes / np.maximum(size.tokens - np.r_[0, saved.cumsum()], 1))

    def unused(self) -> BoolArray:
        """For each merge, whether later merges used up every occurrence of its token."""
        left, right, saved = (_column(self.merges, name) for name in ("left", "right", "saved"))
        remaining = saved.copy()
        for halves in (left, right):
            new = halves >= self.first_id
            np.subtract.at(remaining, halves[new] - self.first_id, saved[new])
        return np.array(remaining == 0)


class Replay:
    """The sample at any step, at the cost of the sample alone."""

    def __init__(self, log: TrainingLog) -> None:
        self._log = log
        self._ranks: dict[Pair, int] = {}
        self._pieces = log.start.split(log.sample)

    def sample_ids(self, steps: int) -> list[int]:
        known = len(self._ranks)  # the log grows while a run goes on
        self._ranks |= {(m.left, m.right): n for n, m in enumerate(self._log.merges[known:], known)}

        def join(left: int, right: int) -> tuple[int, int] | None:
            rank = self._ranks.get((left, right), steps)
            return (rank, self._log.first_id + rank) if rank < steps else None

        model = self._log.start.model
        return self._pieces.ids(lambda text: (t.id for t in merge(model.cached(text), join)))

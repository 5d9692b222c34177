"""The record of a run that learns by merging: BPE or WordPiece."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.common.wording import counted
from tokviz.engine.models.base import Model
from tokviz.engine.models.merge_loop import merge
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.common.options import Pair
from tokviz.engine.training.common.untrained import untrained


class LearnedMerge(NamedTuple):
    left: int
    right: int
    spelling: str
    times: int  # that the pair occurs
    saved: int  # tokens of the corpus; fewer than `times` where the pair overlaps itself
    held_out_saved: int = 0
    # Left, right and count of each of the `leaders`. Nested tuples would burden the collector.
    leader_numbers: tuple[int, ...] = ()
    divisors: tuple[int, ...] = ()  # a leader's score is its count divided by this
    saved_by_source: tuple[int, ...] = ()  # of the held-out text
    source: str = ""  # that it was for, where the costs are to be equal
    is_superword: bool = False  # whether it was free to cross a space

    @property
    def leaders(self) -> list[tuple[Pair, int]]:
        """Gives the best pairs before this merge and their counts, if they were recorded."""
        lefts, rights, counts = (self.leader_numbers[start::3] for start in range(3))
        return list(zip(zip(lefts, rights, strict=True), counts, strict=True))

    @property
    def pair(self) -> Pair:
        return self.left, self.right

    @property
    def scores(self) -> dict[Pair, Fraction]:
        """Gives the leaders' scores, from the best."""
        return dict(zip((pair for pair, _ in self.leaders), self.leader_scores, strict=True))

    @property
    def is_picked(self) -> bool:
        """Tells whether the user chose it in place of the best."""
        return self.leader_numbers[:2] not in ((), self.pair)

    @property
    def ties(self) -> list[Pair]:
        """Gives the other leaders that score the same."""
        scores = self.scores
        own = scores.pop(self.pair, None)
        return [pair for pair, score in scores.items() if score == own]

    @property
    def leader_scores(self) -> list[Fraction]:
        return list(map(Fraction, self.leader_numbers[2::3], self.divisors))


def _column(merges: list[LearnedMerge], name: str) -> IntArray:
    return np.fromiter(map(attrgetter(name), merges), np.int64)


@dataclass(eq=False)
class MergeLog(TrainingLog):
    new_characters: int = 0  # that `start` has and its base lacked
    merges: list[LearnedMerge] = field(default_factory=list)
    _labels: dict[int, Label] = field(default_factory=dict, init=False)
    _ranks: dict[Pair, int] = field(default_factory=dict, init=False)

    step_name = "merge"

    @property
    def step_count(self) -> int:
        return len(self.merges)

    @property
    def outcome(self) -> str:
        merges = counted(len(self.merges), "merge")
        characters = counted(self.new_characters, "character")
        return f"{characters} and {merges}" if self.new_characters else merges

    @property
    def stopped_note(self) -> str:
        return "Training was stopped, and the merges so far are kept."

    @property
    def is_empty(self) -> bool:
        return not (self.merges or self.new_characters)

    @property
    def first_rank(self) -> int:
        """Gives the number of the first merge.

        A rank file has no list of merges, and goes by ids.
        """
        if not self.start.bpe:
            return 0
        return self.first_id if self.start.bpe.merge_count is None else self.start.bpe.merge_count

    def write_end_mark(self, *, as_underscore: bool) -> None:
        super().write_end_mark(as_underscore=as_underscore)
        self._labels.clear()

    def add_steps(self, steps: list[LearnedMerge]) -> None:
        self.merges += steps

    def model(self, steps: int) -> Model:
        merges = self.merges[:steps]
        new = dict(enumerate((each.spelling for each in merges), self.first_id))
        rows = np.c_[_column(merges, "left"), _column(merges, "right"), np.fromiter(new, np.int64)]
        return self.start.model.extended(new, rows)

    def vocab_sizes(self) -> IntArray:
        return self.first_size + np.arange(len(self.merges) + 1)

    def token_counts(self, *, held_out: bool) -> IntArray:
        size = self.held_out if held_out else self.corpus
        saved = _column(self.merges, "held_out_saved" if held_out else "saved")
        return np.array(size.tokens - np.r_[0, saved.cumsum()])

    def held_out_counts(self) -> IntArray:
        first = [size.tokens for size in self.held_out_sources.values()]
        saved = np.array([[0] * len(first), *(each.saved_by_source for each in self.merges)])
        return np.array(first - saved.cumsum(axis=0))

    def pipeline(self, steps: int) -> Tokenizer:
        has_superwords = steps > 0 and self.merges[steps - 1].is_superword
        return self._superword_pipeline if has_superwords else self.start

    @cached_property
    def _superword_pipeline(self) -> Tokenizer:
        stages = untrained(self.options.for_superwords).pre_tokenizers
        return replace(self.start, pre_tokenizers=stages)

    def unused(self) -> BoolArray:
        """Tells for each merge of BPE whether later merges used up all of its token."""
        left, right, saved = (_column(self.merges, name) for name in ("left", "right", "saved"))
        remaining = saved.copy()
        for halves in (left, right):
            new = halves >= self.first_id
            np.subtract.at(remaining, halves[new] - self.first_id, saved[new])
        return np.array(remaining == 0)

    def label(self, token_id: int) -> Label:
        labels, place = labels_of(self.start), token_id - self.first_id
        if place >= 0 and token_id not in self._labels:
            self._labels[token_id] = labels.of_token(self.merges[place].spelling, token_id)
        return self._labels[token_id] if place >= 0 else labels[token_id]

    def sample_tokens(self, steps: int) -> list[Label]:
        """Cuts the sample. For BPE, that needs no vocabulary to be built."""
        if not self.start.bpe:  # WordPiece keeps the tokens, and forgets the merges
            ids_of = self.model(steps).ids
            return self._split_sample(steps).tokens(lambda word: map(self.label, ids_of(word)))
        known = len(self._ranks)  # the log grows while a run goes on
        self._ranks |= {each.pair: rank for rank, each in enumerate(self.merges[known:], known)}

        def join(left: int, right: int) -> tuple[int, int] | None:
            rank = self._ranks.get((left, right), steps)
            return (rank, self.first_id + rank) if rank < steps else None

        def cut(word: str) -> list[Label]:
            return [self.label(token.id) for token in merge(self.start.model.cached(word), join)]

        return self._split_sample(steps).tokens(cut)

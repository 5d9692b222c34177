"""The record of a training run, from which the vocabulary at any step can be built."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.progress import Progress
from tokviz.engine.formats.read import roles
from tokviz.engine.models.base import Model
from tokviz.engine.pipeline.post_processors import BertProcessing
from tokviz.engine.tokenizer.labels import Label
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.common.sample import Sample


class CorpusSize(NamedTuple):
    bytes: int = 0
    tokens: int = 0  # before the first step


@dataclass(frozen=True, eq=False)
class TrainingCurve:
    """Bytes per token before the first merge or round, and after each."""

    vocab_sizes: IntArray
    training: NDArray[np.float64]
    held_out: NDArray[np.float64] | None


@dataclass(eq=False)
class TrainingLog(ABC):
    start: Tokenizer
    options: TrainingOptions  # without the base, which would double what is sent to the window
    continues_a_base: bool
    corpus: CorpusSize
    held_out: CorpusSize
    sample: str  # the beginning of the corpus
    notes: list[str] = field(default_factory=list)
    # With their counts: every word of a small corpus, and a few frequent ones of any other.
    words: dict[str, int] = field(default_factory=dict, kw_only=True)
    distinct_words: int = field(default=0, kw_only=True)

    step_name: ClassVar[str]

    def __post_init__(self) -> None:
        self.first_id = self.start.highest_id + 1
        self.first_size = size_with_special_tokens(self.start, self.options)

    @property
    @abstractmethod
    def step_count(self) -> int: ...

    @property
    @abstractmethod
    def outcome(self) -> str:
        """Says what has been learned, as in "743 merges"."""

    @property
    @abstractmethod
    def stopped_note(self) -> str:
        """Says what a run leaves, if it is stopped here."""

    @property
    def is_small(self) -> bool:
        """Tells whether the whole run can be set out as in a textbook."""
        return len(self.words) == self.distinct_words and not self.continues_a_base

    @property
    def is_empty(self) -> bool:
        """Tells whether the vocabulary is still the one that the run was given."""
        return False

    @abstractmethod
    def add_steps(self, steps: list[Any]) -> None: ...

    @abstractmethod
    def model(self, steps: int) -> Model: ...

    @abstractmethod
    def vocab_sizes(self) -> IntArray:
        """Gives the vocabulary's size before the first step, and after each."""

    @abstractmethod
    def token_counts(self, *, held_out: bool) -> IntArray:
        """Gives what the corpus takes before the first step, and after each."""

    @abstractmethod
    def sample_tokens(self, steps: int) -> list[Label]:
        """Gives the sample, as the vocabulary after so many steps cuts it."""

    @cached_property
    def _split_sample(self) -> Sample:
        return Sample(self.start.with_special_tokens(self.options.special_tokens), self.sample)

    def tokenizer(self, steps: int | None = None) -> Tokenizer:
        """Gives the finished vocabulary after so many steps, or after all."""
        grown = replace(self.start, model=self.model(self.step_count if steps is None else steps))
        grown = grown.with_special_tokens(self.options.special_tokens)
        if self.options.model == "wordpiece":
            grown = _with_bert_ends(grown)
        finished = roles.guess(grown, declared=self.continues_a_base)
        return finished.with_notes(*self.notes) if steps is None else finished

    def write_end_mark(self, *, as_underscore: bool) -> None:
        """Chooses between </w> and _ for the run's labels, and for the tokenizers that it gives."""
        is_wanted = as_underscore and self.is_small and self.start.model.end_of_word_suffix
        if (mark := "_" if is_wanted else "") != self.start.meta.end_mark:
            self.start = self.start.with_metadata(end_mark=mark)

    def curve(self) -> TrainingCurve:
        held_out = self.bytes_per_token(held_out=True) if self.held_out.bytes else None
        return TrainingCurve(self.vocab_sizes(), self.bytes_per_token(), held_out)

    def bytes_per_token(self, *, held_out: bool = False) -> NDArray[np.float64]:
        size = self.held_out if held_out else self.corpus
        return np.array(size.bytes / np.maximum(self.token_counts(held_out=held_out), 1))


@dataclass(frozen=True, kw_only=True)
class TrainingStarted(Progress):
    log: TrainingLog  # with no steps yet


@dataclass(frozen=True, kw_only=True)
class StepsTaken(Progress):
    steps: list[Any]  # the merges or rounds since the last report


def size_with_special_tokens(start: Tokenizer, options: TrainingOptions) -> int:
    return start.vocab_size + sum(start.token_to_id(t) is None for t in options.special_tokens)


def _with_bert_ends(tokenizer: Tokenizer) -> Tokenizer:
    """Puts [CLS] and [SEP] around each text, if both are special tokens."""
    ids = {token.content: token.id for token in tokenizer.added_tokens}
    if not {"[CLS]", "[SEP]"} <= ids.keys():
        return tokenizer
    ends = BertProcessing(sep=("[SEP]", ids["[SEP]"]), cls=("[CLS]", ids["[CLS]"]))
    return replace(tokenizer, post_processors=(ends,))

"""The record of a training run, from which the vocabulary at any step can be built."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.progress import Progress
from tokviz.engine.formats.read import roles
from tokviz.engine.models.base import Model
from tokviz.engine.pipeline.post_processors import BertProcessing
from tokviz.engine.stats.metrics import METRICS
from tokviz.engine.tokenizer.labels import Label
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.common.sample import Sample

TRAINING, HELD_OUT = "training text", "held out"


class CorpusSize(NamedTuple):
    bytes: int = 0
    tokens: int = 0  # before the first step
    loss: str = ""  # says if text is lost, which makes its figures look better than they are


@dataclass(frozen=True, eq=False)
class TrainingCurve:
    """Bytes per token before the first merge or round, and after each."""

    vocab_sizes: IntArray
    training: NDArray[np.float64]
    held_out: NDArray[np.float64] | None
    held_out_by_source: dict[str, NDArray[np.float64]]  # if there are several
    losses: dict[str, str]  # what is lost of each text, by its name in `by_text`

    @property
    def by_text(self) -> dict[str, NDArray[np.float64]]:
        """Gives all the curves, each under a name for a legend."""
        curves = {TRAINING: self.training}
        if self.held_out is not None:
            curves[HELD_OUT] = self.held_out
        return curves | {f"{HELD_OUT}: {name}": y for name, y in self.held_out_by_source.items()}

    @property
    def last_figures(self) -> dict[str, str]:
        """Gives where each curve ends, in brackets if lost text makes that look better."""
        show = METRICS["bytes_per_token"].show
        return {name: show(y[-1], loses=name in self.losses) for name, y in self.by_text.items()}


@dataclass(eq=False)
class TrainingLog(ABC):
    start: Tokenizer
    options: TrainingOptions  # without the base and the parallel text, which the window has
    recipe: dict[str, object]  # the options, as a saved folder records them
    corpus: CorpusSize
    held_out_sources: dict[str, CorpusSize]
    sample: str  # the beginning of the corpus
    notes: list[str] = field(default_factory=list)
    # With their counts: every word of a small corpus, and a few frequent ones of any other.
    words: dict[str, int] = field(default_factory=dict, kw_only=True)
    distinct_words: int = field(default=0, kw_only=True)

    step_name: ClassVar[str]

    def __post_init__(self) -> None:
        self.first_id = self.start.highest_id + 1
        self.first_size = size_with_special_tokens(self.start, self.options)
        self._samples: dict[Tokenizer, Sample] = {}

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
    def continues_a_base(self) -> bool:
        return "base" in self.recipe

    @property
    def held_out(self) -> CorpusSize:
        sizes = self.held_out_sources.values()
        loss = min((each.loss for each in sizes if each.loss), default="")  # "text" goes first
        return CorpusSize(sum(e.bytes for e in sizes), sum(e.tokens for e in sizes), loss)

    @property
    def is_small(self) -> bool:
        """Tells whether the whole run can be set out as in a textbook."""
        is_plain = self.recipe.keys().isdisjoint(("base", "parity", "superwords"))
        return len(self.words) == self.distinct_words and is_plain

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
    def held_out_counts(self) -> IntArray:
        """Gives the same for each held-out source, in a column of its own."""

    def pipeline(self, steps: int) -> Tokenizer:
        """Gives the start, with the stages that the vocabulary has after so many steps."""
        return self.start

    @abstractmethod
    def sample_tokens(self, steps: int) -> list[Label]:
        """Gives the sample, as the vocabulary after so many steps cuts it."""

    def _split_sample(self, steps: int) -> Sample:
        pipeline = self.pipeline(steps)
        if pipeline not in self._samples:
            splitter = pipeline.with_special_tokens(self.options.special_tokens)
            self._samples[pipeline] = Sample(splitter, self.sample)
        return self._samples[pipeline]

    def tokenizer(self, steps: int | None = None) -> Tokenizer:
        """Gives the finished vocabulary after so many steps, or after all."""
        taken = self.step_count if steps is None else steps
        grown = replace(self.pipeline(taken), model=self.model(taken))
        stopped = {"stopped_at_step": taken} if taken < self.step_count else {}
        grown = grown.with_metadata(training=self.recipe | stopped)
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

    def curve(self, *, by_source: bool = True) -> TrainingCurve:
        held_out = self.bytes_per_token(held_out=True) if self.held_out.bytes else None
        losses = {TRAINING: self.corpus.loss, HELD_OUT: self.held_out.loss}
        curves = {}
        if by_source and len(self.held_out_sources) > 1:
            columns = np.maximum(self.held_out_counts(), 1).T
            for (name, size), tokens in zip(self.held_out_sources.items(), columns, strict=True):
                curves[name], losses[f"{HELD_OUT}: {name}"] = size.bytes / tokens, size.loss
        losses = {name: loss for name, loss in losses.items() if loss}
        return TrainingCurve(self.vocab_sizes(), self.bytes_per_token(), held_out, curves, losses)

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

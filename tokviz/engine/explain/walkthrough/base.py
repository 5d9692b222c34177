"""What the walkthroughs of all models share: frames, look-ups and fallbacks."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import ClassVar

from tokviz.engine.common.wording import counted
from tokviz.engine.explain.causes import Reason
from tokviz.engine.explain.merge_tree import MergeNode
from tokviz.engine.models.trace import Attempt, Fallback, LookUp, Trace
from tokviz.engine.tokenizer.labels import Label, Phrase, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class Frame:
    symbols: list[Label]
    sentence: Phrase
    active: Collection[int] = ()  # the symbols that the step is about
    gaps: list[str] = field(default_factory=list)  # for BPE, each pair's rank; empty between pieces
    joins: Collection[int] = ()  # the gaps that this step closes
    rivals: Phrase = field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    """Neighbouring symbols that the model joined, or considered as one token."""

    start: int
    end: int
    label: Label
    note: str
    chosen: bool
    current: bool


@dataclass(frozen=True)
class Exercise:
    """What someone needs to take the model's steps on paper."""

    task: str
    given: list[tuple[Phrase, str]]  # entries of the vocabulary, each with its rank or score
    lines: int  # how many the answer takes


class Walkthrough:
    """A model's steps on one piece.

    Frame n shows the piece as step n finds it. One more frame shows the result.

    By itself it serves a model that only looks pieces up.
    """

    after_look_up: ClassVar[str] = ""  # what follows from finding the whole piece

    def __init__(self, tokenizer: Tokenizer, piece: str, *, merges_anyway: bool = False) -> None:
        """Tokenizes the piece. With `merges_anyway`, BPE also merges one that it found whole."""
        self.tokenizer, self.piece = tokenizer, piece
        self.model, self.labels = tokenizer.model, labels_of(tokenizer)
        self.trace = Trace()
        self.tokens = self.model.tokenize(piece, self.trace)
        self.steps = self.trace.steps
        self.merges_anyway = merges_anyway and self.skips_merges
        if self.merges_anyway and (model := tokenizer.bpe):
            model.run(model.symbols(piece, self.trace), self.trace)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def skips_merges(self) -> bool:
        """True if the piece was found whole, where it would otherwise have been merged."""
        return False

    @property
    def first_symbols(self) -> list[Label]:
        """What the `start` and `end` of candidates count."""
        return list(map(self.labels.of_spelling, self.piece))

    def exercise(self) -> Exercise | None:
        """Returns the steps as a task on paper, or None if there is nothing to work out."""
        return None

    def summary(self, index: int) -> tuple[Phrase, str]:
        """Returns a step in brief, and its rank or outcome."""
        step = self.steps[index]
        if isinstance(step, Fallback):
            result: Phrase = [self.labels[i] for i in step.ids[:8]] or ["dropped"]
            return [self.labels.of_spelling(step.text), " → ", *result], ""
        assert isinstance(step, LookUp | Attempt)
        if step.id is None:
            return [self.labels.of_spelling(step.text)], "no token"
        return [self.labels[step.id]], f"id {step.id}"

    def frame(self, index: int) -> Frame:
        if index == len(self.steps):
            return self._last_frame()
        step = self.steps[index]
        if isinstance(step, LookUp | Fallback):
            return Frame([self.labels.of_spelling(step.text)], self._why_replaced(step), range(1))
        return self._step_frame(index)

    def candidates(self, index: int) -> list[Candidate]:
        """Returns what has been tried up to this step."""
        return []

    def trees(self, index: int) -> list[MergeNode]:
        """Returns what has been merged before this step."""
        return []

    def reason_before(self, place: int) -> Reason:
        """Says why the model ends one token and begins the one at this place among `tokens`."""
        raise NotImplementedError(f"{self.model.kind} never cuts a piece")

    def _step_frame(self, index: int) -> Frame:
        raise NotImplementedError(f"{self.model.kind} only looks pieces up")

    def _last_frame(self) -> Frame:
        return self._result_frame(f"The piece is done: it is {counted(len(self.tokens), 'token')}.")

    def _result_frame(self, sentence: str) -> Frame:
        return Frame([self.labels[token.id] for token in self.tokens], [sentence])

    def _why_replaced(self, step: LookUp | Fallback) -> Phrase:
        subject = self.labels.of_spelling(step.text)
        if isinstance(step, LookUp):
            if step.id is None:
                return [subject, " is not in the vocabulary, so it becomes the unknown token."]
            return [
                "This tokenizer looks the whole piece up first. ",
                subject,
                f" is token {step.id}{self.after_look_up}.",
            ]
        if not step.ids:
            return [subject, " has no token, and there is no unknown token, so it is dropped."]
        if step.ids == (self.model.unk_id,):
            return [
                subject,
                " cannot be spelled with this vocabulary, so it becomes ",
                self.labels[step.ids[0]],
                ".",
            ]
        return [
            subject,
            f" has no token, so it falls back to its {counted(len(step.ids), 'byte')}.",
        ]

    def _rest(self, start: int) -> list[Label]:
        return [self.labels.of_spelling(char) for char in self.piece[start : start + 200]]

"""One run of tokens that a model is trained on, and what a maximum length keeps of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.model_input.truncation import InputCut, truncate
from tokviz.engine.tokenizer.settings import Side

CUT_AT = "cut at"  # begins the caption of that line, which is drawn in red


class TrainedTokens(NamedTuple):
    """The ids and labels that reach the model."""

    ids: IntArray
    labels: IntArray
    documents: dict[int, str]  # in a packed row, where each starts, and its name


@dataclass(frozen=True, eq=False)
class CheckedSequence:
    """A row has one of these, or two if it is a pair."""

    findings: list[Finding]
    prompt: Prompt | None = None  # None for given ids
    ids: IntArray | None = None  # None if it cannot be encoded
    trained: BoolArray = field(default_factory=lambda: np.zeros(0, bool))
    side: Side = "right"  # that truncation cuts
    # The post-processor's tokens at the start and at the end, which truncation leaves in place.
    opening: int = 0
    closing: int = 0
    first_learned: int | None = None  # the last token to learn that a cut takes, if it has any
    last_end: int | None = None  # the position of its last end token
    given_labels: IntArray | None = None
    padding: int = 0  # tokens
    starts: tuple[int, ...] = ()  # of each document after the first, if it came packed

    @property
    def length(self) -> int:
        return -1 if self.ids is None else len(self.ids)

    @property
    def labels(self) -> IntArray:
        assert self.ids is not None
        labels = self.ids if self.given_labels is None else self.given_labels
        return np.where(self.trained, labels, IGNORED)

    @property
    def documents(self) -> dict[int, str]:
        starts = (0, *self.starts) if self.starts else ()
        return {at: f"document {number}" for number, at in enumerate(starts, 1)}

    def length_to_keep(self, position: int | None) -> int:
        """Returns the least maximum length that keeps this token, and 0 for none."""
        if position is None:
            return 0
        if self.side == "left":
            return self.length - position + self.opening
        return min(position + 1 + self.closing, self.length)

    def in_order_of_keeping(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sorts a value for each token, so that any maximum length keeps the first ones."""
        if self.side == "right":
            return np.roll(values, self.closing) if self.closing else values
        stop = len(values) - self.closing
        body = values[self.opening : stop]
        return np.concatenate([values[: self.opening], values[stop:], body[::-1]])

    def flagged(self, rule: str | None) -> list[int]:
        """Returns the positions that this rule's findings point to."""
        return [at for each in self.findings if each.rule == rule for at in each.tokens]

    def focus(self, rule: str | None, max_length: int | None) -> int:
        """Returns the position to show first: that of the rule's finding, or else of the cut."""
        if any(each.rule == rule for each in self.findings):
            return min(self.flagged(rule), default=0)
        return self.cut_at(max_length).edge or 0

    def cut_at(self, max_length: int | None) -> InputCut:
        body = range(self.opening, self.length - self.closing)
        return truncate(self.length, body, max_length, self.side)

    def lines(self, max_length: int | None) -> dict[int, str]:
        """Returns a caption for each position that a picture of the tokens has a line before."""
        if (at := self.cut_at(max_length).edge) is None:
            return self.documents
        above = ", and all above is lost" if self.side == "left" else ""
        return {**self.documents, at: f"{CUT_AT} {max_length:,}{above}"}

    def kept(self, max_length: int | None) -> TrainedTokens:
        assert self.ids is not None
        cut = self.cut_at(max_length).lost
        ids, labels = (np.delete(a, slice(cut.start, cut.stop)) for a in (self.ids, self.labels))
        starts = {at: name for at, name in self.documents.items() if at not in cut}
        moved = {at - len(cut) * (at >= cut.stop): name for at, name in starts.items()}
        return TrainedTokens(ids, labels, moved)

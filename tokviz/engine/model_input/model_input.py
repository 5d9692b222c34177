"""The tokens that a model gets, each with where it came from and whether it is learned."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from tokviz.engine.chat.provenance import Rendered
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline.columns import ADDED, INSERTED

Origin = Literal["text", "template", "post-processor", "padding"]
PADDING = -4  # joins the kinds of `Columns.pieces`


class InputToken(NamedTuple):
    id: int
    span: Span
    origin: Origin
    added: bool = False  # found by its spelling
    trained: bool = False
    crosses: bool = False  # from the prompt into the completion


class Marker(NamedTuple):
    """An added token that is spelled in the text."""

    position: int
    id: int
    start: int
    end: int


class OwnSpan(NamedTuple):
    """A span of the user's own text."""

    owner: str  # such as "message 2"
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class ModelInput:
    """The tokens of one prompt or chat, as arrays with a row for each token."""

    text: str  # a pair follows after a line feed, which is not encoded
    ids: IntArray
    offsets: IntArray  # (n, 2); zeros for a token that is not in the text
    kinds: IntArray  # as `Columns.pieces`
    trained: BoolArray
    own_spans: list[OwnSpan] = field(default_factory=list)  # in the text's order
    join: int | None = None  # where the completion starts
    rendered: Rendered | None = None  # for a chat
    is_served: bool = False  # and so has no labels to show

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def labels(self) -> IntArray:
        return np.where(self.trained, self.ids, IGNORED)

    @property
    def has_mask(self) -> bool:
        """Tells whether it matters which tokens are trained on."""
        return not self.is_served and (self.rendered is not None or bool(self.trained.any()))

    @cached_property
    def markers(self) -> list[Marker]:
        at = (self.kinds == ADDED).nonzero()[0]
        starts, ends = self.offsets.take(at, axis=0).T.tolist()
        return list(map(Marker, at.tolist(), self.ids[at].tolist(), starts, ends))

    @cached_property
    def body(self) -> IntArray:
        """The positions of all tokens but the post-processor's."""
        return np.not_equal(self.kinds, INSERTED).nonzero()[0]

    @cached_property
    def tokens(self) -> list[InputToken]:
        """An object for each token, which is too slow for a data set."""
        own = overlapping(self.offsets, [(start, end) for _, start, end in self.own_spans])
        origins = np.where(own, "text", "template").astype(object)
        origins[self.kinds == INSERTED], origins[self.kinds == PADDING] = (
            "post-processor",
            "padding",
        )
        join = self.join or 0
        crosses = (self.offsets[:, 0] < join) & (join < self.offsets[:, 1])
        flags = (each.tolist() for each in (origins, self.kinds == ADDED, self.trained, crosses))
        return list(map(InputToken, self.ids.tolist(), map(tuple, self.offsets.tolist()), *flags))

    def own_markers(self) -> list[Marker]:
        """Returns the markers that touch the user's own text."""
        starts = [span.start for span in self.own_spans]
        last_before = ((each, bisect_left(starts, each.end) - 1) for each in self.markers)
        return [each for each, at in last_before if at >= 0 and self.own_spans[at].end > each.start]

    def span(self, position: int) -> Span:
        start, end = self.offsets[position].tolist()
        return start, end

    def covering(self, start: int, end: int) -> tuple[int, ...]:
        """Returns the positions of the tokens that share a character with this span."""
        return tuple(overlapping(self.offsets, [(start, end)]).nonzero()[0].tolist())

    def crossing(self, place: int) -> int | None:
        """Returns the position of the token that has text on both sides of this place, if any."""
        at = int((self.offsets[:, 1] > place).argmax()) if len(self) else None
        return at if at is not None and self.span(at)[0] < place < self.span(at)[1] else None

    def owner(self, span: Span) -> str:
        """Says whose text the span is, such as "message 2", or "" for the template's."""
        start, end = span
        return next((name for name, a, b in self.own_spans if a < end and start < b), "")


def overlapping(offsets: IntArray, spans: list[Span]) -> BoolArray:
    """Tells which tokens share a character with any of the spans."""
    found = np.zeros(len(offsets), bool)
    starts, ends = offsets.T
    for start, end in spans:
        if start < end:
            found |= (starts < end) & (ends > start)
    return found

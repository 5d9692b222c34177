"""The steps that a model records while it tokenizes a piece. Tokens are given by spelling."""

from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True)
class Merge:
    """BPE joins the symbols at `position` and `position + 1`."""

    kind: ClassVar[str] = "merge"
    position: int
    left: str
    right: str
    rank: int
    id: int


@dataclass(frozen=True)
class LookUp:
    """The whole piece is looked up in the vocabulary. `id` is None if it is not there."""

    kind: ClassVar[str] = "look-up"
    text: str
    id: int | None


@dataclass(frozen=True)
class Fallback:
    """Text with no token of its own becomes bytes, the unknown token, or nothing."""

    kind: ClassVar[str] = "fallback"
    text: str
    ids: tuple[int, ...]


@dataclass(frozen=True)
class Attempt:
    """WordPiece tries the characters from `start` to `end`. `id` is None if they are no token."""

    kind: ClassVar[str] = "attempt"
    start: int
    end: int
    text: str
    id: int | None


@dataclass(frozen=True)
class Edge:
    """Unigram weighs one token. `best` says that no earlier way to reach `end` scored as well."""

    kind: ClassVar[str] = "edge"
    start: int
    end: int
    id: int
    score: float
    total: float
    best: bool


ModelStep = Merge | LookUp | Fallback | Attempt | Edge


@dataclass
class Trace:
    symbols: list[int] = field(default_factory=list)  # what BPE starts from
    steps: list[ModelStep] = field(default_factory=list)

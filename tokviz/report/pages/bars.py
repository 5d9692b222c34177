"""A merge tree or a lattice as bars on a grid, under one column for each first symbol."""

from dataclasses import dataclass

from tokviz.engine.explain.walkthrough.base import Candidate


@dataclass(frozen=True)
class Stem:
    """A line from one half of a merge down to the token that it becomes part of."""

    start: int
    end: int
    row: int  # the first that it passes through


@dataclass(frozen=True)
class Bar:
    span: Candidate
    row: int  # the symbols themselves are row 0
    stems: tuple[Stem, ...] = ()


def lattice_bars(spans: list[Candidate]) -> list[Bar]:
    """Puts each span into the first row with room. The spans come ordered by their start."""
    ends: list[int] = []  # of the last bar in each row
    bars = []
    for span in spans:
        lane = next((n for n, end in enumerate(ends) if end <= span.start), len(ends))
        ends[lane : lane + 1] = [span.end]
        bars.append(Bar(span, lane + 1))
    return bars


def tree_bars(merges: list[Candidate]) -> list[Bar]:
    """Puts each merge just under the lower of its halves."""
    standing: dict[int, Stem] = {}  # by their start, the tokens that no merge has used yet
    bars = []
    for span in merges:
        left = standing.pop(span.start, Stem(span.start, span.start + 1, 1))
        right = standing.pop(left.end, Stem(left.end, span.end, 1))
        row = max(left.row, right.row)
        standing[span.start] = Stem(span.start, span.end, row + 1)
        bars.append(Bar(span, row, (left, right)))
    return bars

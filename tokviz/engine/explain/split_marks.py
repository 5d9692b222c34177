"""Which alternative of a stage's pattern made each piece."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tokviz.engine.patterns.alternatives import alternatives_at
from tokviz.engine.pipeline.pieces import Pieces
from tokviz.engine.pipeline.pre_tokenizers import MarkedWords, Split
from tokviz.engine.pipeline.steps import Stage


@dataclass(frozen=True)
class SplitMarks:
    split: Split
    taken: list[int | None]  # for each piece; None for an added token, or text that nothing matched
    counts: Counter[int]  # of each alternative's matches


def pattern_step(stage: object) -> Split | None:
    """Gives the step in which a stage cuts by a regular expression, if it has one."""
    for step in stage.steps if isinstance(stage, Stage) else ():
        is_from_file = isinstance(step, Split) and not isinstance(step, MarkedWords)
        if isinstance(step, Split) and is_from_file and step.pattern.syntax != "literal":
            return step
    return None


def split_marks(stage: Stage, before: Pieces) -> SplitMarks | None:
    """Marks the pieces that the stage makes of those `before` it."""
    if (split := pattern_step(stage)) is None:
        return None
    marks = SplitMarks(split, [], Counter())
    for text in before.through(stage.steps[: stage.steps.index(split)]).texts:
        starts = [start for start, end in split.pattern.spans(text) if start < end]
        found = alternatives_at(split.pattern, text, starts)
        marks.counts.update(found.values())
        marks.taken.extend(_first_in_each(split, text, starts, found) if text else [None])
    return marks


def _first_in_each(
    split: Split, text: str, starts: list[int], found: dict[int, int]
) -> Iterator[int | None]:
    for start, end in split.spans(text):
        if start < end:
            first = bisect_left(starts, start)
            has_match = first < len(starts) and starts[first] < end
            yield found.get(starts[first]) if has_match else None

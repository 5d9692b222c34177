"""A rendered chat divided among its messages, each with the markers around it."""

import re
from itertools import groupby
from typing import NamedTuple

from tokviz.engine.chat.provenance import Rendered
from tokviz.engine.chat.turns import TAG
from tokviz.engine.model_input.model_input import ModelInput

# This only decides where a heading stands. Neither the mask nor any rule depends on it.
_CLOSING = re.compile(r"^</|^\[/|^<\w+\|>|end(?!_header)|eo[tms]", re.IGNORECASE)


class Section(NamedTuple):
    title: str  # the role, or what else it is
    message: int | None
    tokens: range


class _Stretch(NamedTuple):
    start: int
    end: int
    message: int | None
    is_turn: bool = False  # of the assistant, whose end is known


def _stretches(rendered: Rendered) -> list[_Stretch]:
    turns = [_Stretch(start, end, message, True) for message, start, end in rendered.turns]
    answers = {turn.message for turn in turns}
    others = [
        _Stretch(start, end, passage.part.message)
        for passage, start, end in rendered.placed
        if passage.part.message is not None and passage.part.message not in answers
    ]
    ordered = sorted([*turns, *others], key=lambda each: each.start)
    groups = (list(group) for _, group in groupby(ordered, lambda each: each.message))
    return [group[0]._replace(end=group[-1].end) for group in groups]


def _after_closing(text: str, start: int, stop: int, *, closed: bool) -> int:
    """Where, in the template's text between two messages, the second one's opening begins."""
    if not closed:
        tags = re.compile(TAG).finditer(text, start, stop)
        start = max((tag.end() for tag in tags if _CLOSING.search(tag[0])), default=start)
    return stop - len(text[start:stop].lstrip("\n"))


def sections_of(model_input: ModelInput) -> list[Section]:
    """Together they hold every token. There are none if the input is no chat."""
    rendered = model_input.rendered
    if rendered is None or not (stretches := _stretches(rendered)):
        return []
    text, roles = rendered.text, rendered.roles
    starts: list[tuple[int, str, int | None]] = [(0, "template", None)]
    previous = _Stretch(0, 0, None)
    for each in stretches:
        start = _after_closing(text, previous.end, each.start, closed=previous.is_turn)
        starts.append((start, roles[each.message or 0], each.message))
        previous = each
    start = _after_closing(text, previous.end, len(text), closed=previous.is_turn)
    starts += [(start, "template", None), (len(text), "completion", None)]
    body, ends = model_input.body, model_input.offsets[model_input.body, 1]
    places = ends.searchsorted([start for start, _, _ in starts], "right").tolist()
    firsts = [int(body[at]) if 0 < at < len(body) else len(model_input) * (at > 0) for at in places]
    ranges = map(range, firsts, [*firsts[1:], len(model_input)])
    return [
        Section(title, message, tokens)
        for (_, title, message), tokens in zip(starts, ranges, strict=True)
        if tokens
    ]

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


class _Segment(NamedTuple):
    start: int
    end: int
    message: int | None
    is_turn: bool = False  # of the assistant, whose end is known


def _segments(rendered: Rendered) -> list[_Segment]:
    turns = [_Segment(start, end, message, True) for message, start, end in rendered.turns]
    answers = {turn.message for turn in turns}
    others = [
        _Segment(start, end, message_field.part.message)
        for message_field, start, end in rendered.placed
        if message_field.part.message is not None and message_field.part.message not in answers
    ]
    ordered = sorted([*turns, *others], key=lambda each: each.start)
    groups = (list(group) for _, group in groupby(ordered, lambda each: each.message))
    return [group[0]._replace(end=group[-1].end) for group in groups]


def _after_closing(text: str, start: int, stop: int, *, closed: bool) -> int:
    """Finds where, in the template's text between two messages, the second one's opening begins."""
    if not closed:
        tags = re.compile(TAG).finditer(text, start, stop)
        start = max((tag.end() for tag in tags if _CLOSING.search(tag[0])), default=start)
    return stop - len(text[start:stop].lstrip("\n"))


def sections_of(model_input: ModelInput) -> list[Section]:
    """Divides all the tokens of a chat among its messages. Any other input has no sections."""
    rendered = model_input.rendered
    if rendered is None or not (segments := _segments(rendered)):
        return []
    text, roles = rendered.text, rendered.roles
    starts: list[tuple[int, str, int | None]] = [(0, "template", None)]
    previous = _Segment(0, 0, None)
    for each in segments:
        start = _after_closing(text, previous.end, each.start, closed=previous.is_turn)
        starts.append((start, roles[each.message or 0], each.message))
        previous = each
    start = _after_closing(text, previous.end, len(text), closed=previous.is_turn)
    starts += [(start, "template", None), (len(text), "completion", None)]
    body, ends = model_input.body, model_input.offsets[model_input.body, 1]
    places = ends.searchsorted([start for start, _, _ in starts], "right").tolist()

    def first_token(at: int) -> int:
        if at == 0:
            return 0
        return int(body[at]) if at < len(body) else len(model_input)

    firsts = list(map(first_token, places))
    ranges = map(range, firsts, [*firsts[1:], len(model_input)])
    return [
        Section(title, message, tokens)
        for (_, title, message), tokens in zip(starts, ranges, strict=True)
        if tokens
    ]

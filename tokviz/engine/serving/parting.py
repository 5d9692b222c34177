"""The first token at which two inputs part, and why. A cache serves only what comes before."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from tokviz.engine.chat.chat import CONTINUE, Chat, render_chats, template_of
from tokviz.engine.common.arrays import shared_length
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import code, named
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.pipeline.columns import INSERTED
from tokviz.engine.serving.requests import Request
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_DATE_OR_TIME = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d|\d\d? [A-Z][a-z]{2,8} \d{4}"
    r"|[A-Z][a-z]{2,8} \d\d?, \d{4}"
)
_QUOTED = 30  # characters
_MOST_TRIED = 3  # messages that differ


class Side(NamedTuple):
    model_input: ModelInput
    chat: Chat | None  # as the template got it
    request: Request | None


class Parting(NamedTuple):
    shared: int  # leading ids
    sentence: str


def parting_of(tokenizer: Tokenizer, first: Side, second: Side) -> Parting:
    one, other = first.model_input, second.model_input
    shared = shared_length(one.ids, other.ids)
    if obstacle := _beside_the_tokens(first.request, second.request):
        return Parting(shared, f"They share {counted(shared, 'token')}, but {obstacle}.")
    if shared == len(one) == len(other):
        sentence = f"The two are the same, so a cache can reuse all {counted(shared, 'token')}."
    elif shared in (len(one), len(other)):
        longer, shorter = ("second", "first") if shared == len(one) else ("first", "second")
        sentence = (
            f"The {longer} goes on from the {shorter}, so a cache can reuse all of its "
            f"{counted(shared, 'token')}."
        )
    else:
        sentence = (
            f"They share {counted(shared, 'token')}, of {len(one):,} and {len(other):,}, and a "
            f"cache can reuse no more. {_cause(tokenizer, first, second, shared)}"
        )
    return Parting(shared, sentence + _todays_date(tokenizer, first, shared))


def _beside_the_tokens(first: Request | None, second: Request | None) -> str:
    """Names what keeps a cache from serving even the tokens that two requests share."""
    if not (first and second) or first.server != second.server:
        return ""
    for key, value in first.cache_keys.items():
        if value != second.cache_keys[key]:
            return f"{code(key)} differs, so a cache can reuse none"
    for number, (own, others) in enumerate(zip(first.media, second.media, strict=False), 1):
        if own != others:
            return f"the media of message {number} differ, and a cache can reuse nothing after them"
    return ""


def _shared(first: str, second: str) -> int:
    """Counts the leading characters that the two have in common."""
    return sum(takewhile(bool, map(eq, first, second)))


def _cause(tokenizer: Tokenizer, first: Side, second: Side, shared: int) -> str:
    one, other = first.model_input, second.model_input
    tokens = [named(tokenizer, int(each.ids[shared])) for each in (one, other)]
    if INSERTED in (one.kinds[shared], other.kinds[shared]):
        return f"Special tokens are added to only one, so {tokens[0]} stands against {tokens[1]}."
    at, end = _shared(one.text, other.text), max(one.span(shared)[1], other.span(shared)[1])
    if at >= end or at in (len(one.text), len(other.text)):
        reason = "The text is the same there, but it is cut differently"
        if at < end:
            reason = "A merge crosses the place where one ends and the other goes on"
        return f"{reason}: the first has {tokens[0]}, and the second {tokens[1]}."
    reason = "The text differs"
    if first.chat and second.chat:
        reason = _cause_in_chats(tokenizer, first.chat, second.chat, one, other)
    elif _has_date_at(one.text, at):
        reason = "A date or time differs"
    ahead = [code(each.text[at : at + _QUOTED]) for each in (one, other)]
    before = f"after {code(one.text[max(at - _QUOTED // 2, 0) : at])} " if at else ""
    return f"{reason}: {before}the first has {ahead[0]}, and the second {ahead[1]}."


def _has_date_at(text: str, at: int) -> bool:
    dates = _DATE_OR_TIME.finditer(text, max(at - _QUOTED, 0), at + _QUOTED)
    return any(each.start() <= at <= each.end() + len(":00") for each in dates)


def _cause_in_chats(
    tokenizer: Tokenizer, first: Chat, second: Chat, one: ModelInput, other: ModelInput
) -> str:
    """Finds the one difference without which the two would go on together for longer."""
    at = _shared(one.text, other.text)
    trials = list(_differences(first, second, is_date=_has_date_at(one.text, at)))
    texts = render_chats(tokenizer, [chat for _, chat in trials])
    for (reason, _), text in zip(trials, texts, strict=True):
        if isinstance(text, str) and _shared(one.text, text) > at:
            return reason
    shorter, longer = sorted((first, second), key=lambda chat: len(chat.messages))
    if shorter.messages != longer.messages[: len(shorter.messages)]:
        return "The messages differ"
    own, following = one if shorter is first else other, longer.messages[len(shorter.messages) :]
    is_after_all_messages = all(span.end <= at for span in own.own_spans)
    if shorter.add_generation_prompt and is_after_all_messages:
        if following and following[0]["role"] == "assistant":
            return "The generation prompt is not how the template opens a finished answer"
        return "One awaits an answer, where the other has a further message"
    return "The template rewrites history, once a later message follows"


def _differences(first: Chat, second: Chat, *, is_date: bool) -> Iterator[tuple[str, Chat]]:
    """Names each way in which the second differs, with a copy of it that does not."""
    if first.template != second.template:
        yield "They have different templates", replace(second, template=first.template)
    for key in sorted({*first.variables, *second.variables} - {CONTINUE}):
        own, others = (json.dumps(chat.variables.get(key)) for chat in (first, second))
        if own != others:
            variables = {name: value for name, value in second.variables.items() if name != key}
            variables |= {key: first.variables[key]} if key in first.variables else {}
            reason = f"The variable {code(key)} differs"
            if key == "tools":
                reason = _how_tools_differ(first.variables.get(key), second.variables.get(key))
            elif is_date:
                reason = f"The template writes a date, from {code(key)}"
            yield reason, replace(second, variables=variables)
    pairs = enumerate(zip(first.messages, second.messages, strict=False))
    differing = [number for number, (a, b) in pairs if json.dumps(a) != json.dumps(b)]
    for number in differing[:_MOST_TRIED]:
        message, other = first.messages[number], second.messages[number]
        messages = (*second.messages[:number], message, *second.messages[number + 1 :])
        reason = f"Message {number + 1} differs"
        if other in first.messages[number + 1 :]:
            reason = f"The second has dropped old turns, from message {number + 1} on"
        elif is_date:
            reason = f"Message {number + 1} holds a date or time"
        elif message["role"] == other["role"] == "assistant":
            reason = f"History was rewritten, in message {number + 1}"
        yield reason, replace(second, messages=messages)


def _how_tools_differ(first: object, second: object) -> str:
    if not (isinstance(first, list) and isinstance(second, list)):
        return "Only one of them offers tools"
    if first == second:
        return "The tools are the same, with their keys in another order"
    own, others = (
        [json.dumps(each, sort_keys=True) for each in tools] for tools in (first, second)
    )
    return "The tools are in another order" if sorted(own) == sorted(others) else "The tools differ"


def _todays_date(tokenizer: Tokenizer, side: Side, shared: int) -> str:
    """Warns of a date among the shared tokens, as the two were rendered on the same day."""
    if not side.chat or "strftime_now(" not in (template := template_of(tokenizer, side.chat)):
        return ""
    undated = replace(side.chat, template=template.replace("strftime_now(", "("))
    (text,) = render_chats(tokenizer, [undated])
    if not isinstance(text, str) or text == side.model_input.text:
        return ""
    at = _shared(text, side.model_input.text)
    before = min(side.model_input.covering(at, at + 1), default=shared)
    if before >= shared:
        return ""
    return (
        f" But the template writes today's date, so on different days they may share only "
        f"{counted(before, 'token')}."
    )

"""Why a template refuses a chat."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tokviz.engine.chat.chat import Chat, Message, render_chats
from tokviz.engine.chat.sandbox import TemplateFailure, TemplateStopped
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_PLAIN = Chat(({"role": "user", "content": "Hello"},))
_MOST_TRIED = 200


def _culprit(tokenizer: Tokenizer, chat: Chat, failure: TemplateFailure) -> int | None:
    """Finds the first message with which the chat fails in this way, or None if any chat does."""
    count = min(len(chat.messages), _MOST_TRIED)
    chats = [chat.up_to(0, *_PLAIN.messages), *(chat.up_to(n + 1) for n in range(count))]
    alike = [
        isinstance(each, TemplateFailure) and each.args == failure.args
        for each in render_chats(tokenizer, chats)
    ]
    return alike.index(True, 1) - 1 if any(alike[1:]) and not alike[0] else None


def _with_arguments(message: Message, kind: type, convert: Callable[[Any], object]) -> Message:
    def converted(call: Any) -> Any:
        if "function" in call:
            return {**call, "function": converted(call["function"])}
        given = call["arguments"]
        return {**call, "arguments": convert(given) if isinstance(given, kind) else given}

    return {**message, "tool_calls": list(map(converted, message["tool_calls"]))}


# A cause, its fix, and that fix applied to a message. One that does not apply may raise.
_REMEDIES: list[tuple[str, str, Callable[[Message], Message]]] = [
    (
        "its content is a list of parts",
        "Give the content as one string.",
        lambda m: {**m, "content": "".join(part.get("text", "") for part in m["content"])},
    ),
    (
        "its content is not a string",
        "Give the content as a string, with `json.dumps`.",
        lambda m: (
            {**m, "content": json.dumps(m["content"])}
            if isinstance(m["content"], dict | int | float)
            else m
        ),
    ),
    (
        "it has no content",
        'Give it `"content": ""`.',
        lambda m: {**m, "content": m.get("content") or ""},
    ),
    (
        "its arguments are a JSON string",
        "Parse the arguments into an object, with `json.loads`.",
        lambda m: _with_arguments(m, str, json.loads),
    ),
    (
        "its arguments are not a JSON string",
        "Give the arguments as a string, with `json.dumps`.",
        lambda m: _with_arguments(m, dict, json.dumps),
    ),
    (
        "its content is not a list of parts",
        'Give the content as `[{"type": "text", "text": …}]`.',
        lambda m: {**m, "content": [{"type": "text", "text": "" + m["content"]}]},
    ),
    (
        "it has both text and calls",
        "Take the text out, or put it into a message of its own.",
        lambda m: {**m, "content": None} if m["tool_calls"] else m,
    ),
    (
        "it has several calls",
        "Give each call a message of its own.",
        lambda m: {**m, "tool_calls": m["tool_calls"][:1]},
    ),
]


def _tried_cause(
    tokenizer: Tokenizer, chat: Chat, number: int, failure: TemplateFailure
) -> tuple[str, str] | None:
    """Finds the first remedy with which the chat renders, or else gets past this failure."""
    trials = {}
    for cause, fix, change in _REMEDIES:
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            if (changed := change(chat.messages[number])) != chat.messages[number]:
                trials[cause, fix] = chat.up_to(number, changed)
    outcomes = dict(zip(trials, render_chats(tokenizer, list(trials.values())), strict=True))
    cures = [key for key, outcome in outcomes.items() if isinstance(outcome, str)]
    line = failure.args[1] or 0
    later = [
        key
        for key, outcome in outcomes.items()
        if isinstance(outcome, TemplateFailure) and (outcome.args[1] or 0) > line
    ]
    return next(iter(cures + later), None)


def _cause_by_role(messages: tuple[Message, ...], number: int) -> tuple[str, str]:
    role = messages[number]["role"]
    if role not in ("system", "user", "assistant"):
        return f"it has the role {code(str(role))}", "Use a role that the template knows."
    if role == "system":
        return "it is a system message", "Move its text into the user's first message."
    if number and messages[number - 1]["role"] == role:
        return "it has the role of the message before it", "Join the two messages."
    if role == "assistant" and all(each["role"] == "system" for each in messages[:number]):
        return "the assistant speaks first", "Begin with a message of the user."
    return "", "Change the message or the template."


def template_error(tokenizer: Tokenizer, chat: Chat, failure: TemplateFailure) -> Finding:
    """Reports the template's failure, with the message and the cause that probably led to it."""
    said, line = replace_surrogates(failure.args[0])[0], failure.args[1]
    place = f"the chat template, line {line}" if line else "the chat template"
    number = None if isinstance(failure, TemplateStopped) else _culprit(tokenizer, chat, failure)
    if number is None:
        fix = "Change the template, or the variables that it is given."
        return finding("template-error", f"The template fails: {said.rstrip('.!')}.", fix, place)
    tried = _tried_cause(tokenizer, chat, number, failure)
    cause, fix = tried or _cause_by_role(chat.messages, number)
    because = f", probably because {cause}" if cause else ""
    message = f"The template fails on message {number + 1}{because}. It says: {said.rstrip('.!')}."
    return finding("template-error", message, fix, f"message {number + 1}; {place}")

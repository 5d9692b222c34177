"""Names the columns of a row and the keys of its messages that were not read.

Most are ids, scores and sources. Those whose names mean text or a mask to some trainer are warned
of, unless the text is in what was read anyway.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tokviz.engine.audit.conversion import Converted
from tokviz.engine.chat.chat import REASONING_KEYS, Chat, Message, template_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.model_input.prompt import TURN_FLAGS, Prompt
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_OF_THE_TEXT = re.compile(
    r"(system|chosen|rejected|reasoning|thinking)(_(prompt|message|content|response)s?)?|"
    r"history|messages|conversations?|instruction|input|context|documents|tools|functions|"
    r"prompt|completion|response|output|value|parts|tool_?calls?|chat_template(_kwargs)?"
)
_OF_THE_LOSS = re.compile(
    r"(?!special_tokens)(\w+_)?(masks?|labels|weights?)|loss(_\w+)?|masked|position_ids|"
    r"train(ing|able|_on\w*|_detail|_turn)?"
)
_MEDIA = {"image": "images", "video": "videos", "audio": "audios"}
# The doctor follows these into the template's text, and reports any that is lost.
_TRACED_KEYS = {"role", "content", "tool_calls", "function_call", *REASONING_KEYS}
as_json = json.JSONEncoder(ensure_ascii=False, default=repr).encode


class Unread(NamedTuple):
    names: list[str]  # such as "the column `id`"
    findings: list[Finding]


def unread_in(
    tokenizer: Tokenizer, fields: Mapping[str, Any], row: Converted, read: str, by_trl: bool
) -> Unread:
    """`read` is the JSON of the columns that were read."""
    chats = [each.chat for each in row.inputs if isinstance(each, Prompt) and each.chat]
    unread = Unread([], [])
    for name, value in fields.items():
        if name in row.columns.values() or value is None:
            continue
        unread.names.append(f"the column {code(name)}")
        if (kind := name.lower().removesuffix("s")) in _MEDIA:
            unread.findings.extend(_of_media(name, kind, value, chats))
        elif name == "label" and value is False and by_trl:
            cause = "`label` marks the answer as unwanted, and SFT trains on it all the same."
            unread.findings.append(_not_read(name, cause, "Leave these rows out, or use KTO."))
        elif row.reading.learned and _matters(name, value, read, row.reading.kind == "ids"):
            unread.findings.append(_of_column(name, by_trl))
    for chat in chats:
        for message in chat.messages:
            if not _TRACED_KEYS.issuperset(message):
                _add_keys(unread, _template(tokenizer, chat), message)
    return unread


def _not_read(name: str, message: str, fix: str) -> Finding:
    return finding("not-read", message, fix, name, title=f"{code(name)} is not read")


def _matters(name: str, value: object, read: str, are_ids: bool) -> bool:
    if _OF_THE_LOSS.fullmatch(name.lower()):
        return any(each != 1 for each in (value if isinstance(value, list) else [value]))
    if are_ids or not (value and isinstance(value, str | list | dict)):  # ids come with their text
        return False
    first = value[0] if isinstance(value, list) else None
    holds_messages = isinstance(first, dict) and ("role" in first or "from" in first)
    if not (holds_messages or _OF_THE_TEXT.fullmatch(name.lower())):
        return False
    return as_json(value.strip() if isinstance(value, str) else value)[1:-1] not in read


def _of_column(name: str, by_trl: bool) -> Finding:
    if by_trl:
        return finding(
            "trainer-misreads",
            f"What {code(name)} holds is in neither the ids nor the labels.",
            "Put it into the messages, the prompt or the labels, or remove the column.",
            name,
            title=f"trl ignores {code(name)}",
            severity="error" if name.lower().startswith("system") else "warning",
        )
    return _not_read(
        name,
        f"A trainer that reads the column {code(name)} gets another text or another loss.",
        "If yours does, choose the part that it holds among the columns.",
    )


def _of_media(name: str, kind: str, value: object, chats: list[Chat]) -> Iterator[Finding]:
    count, places = len(value) if isinstance(value, list) else 1, 0
    for message in chats[0].messages if chats else ():
        content = message.get("content")
        for part in content if isinstance(content, list) else [content]:
            is_media = isinstance(part, dict) and kind in str(part.get("type"))
            places += 1 if is_media else str(part).count(f"<{kind}>")
    if count:
        yield _not_read(
            name,
            f"The lengths leave out the tokens of {_MEDIA[kind]}, often hundreds for each.",
            "Leave room for them in the maximum length, or audit the trainer itself.",
        )
    if chats and places != count:
        yield finding(
            "media-mismatch",
            f"It has {counted(count, kind)}, and {counted(places, 'placeholder')} for them.",
            f"Give each its own `<{kind}>`, or its own part of a message.",
            "the row",
            severity="error" if places else "warning",  # some trainers add them if there are none
            title=None if places else "the media have no placeholders",
        )


def _template(tokenizer: Tokenizer, chat: Chat) -> str:
    try:
        return template_of(tokenizer, chat)
    except TokvizError:  # which the row is reported for
        return ""


def _add_keys(unread: Unread, template: str, message: Message) -> None:
    is_answer = message["role"] == "assistant"
    for key, value in message.items():
        if key in _TRACED_KEYS or value is None:
            continue
        if key in TURN_FLAGS:
            is_wanted = value != TURN_FLAGS[key]
            if value in (0, 1) and (is_answer or not is_wanted):
                continue
        elif re.search(rf"""[.'"]{re.escape(key)}\b""", template):
            continue
        unread.names.append(f"the key {code(key)} of messages")
        if key in TURN_FLAGS and value == 1 and not isinstance(value, bool):
            continue  # a table gives every message the usual weight
        if value != "" and (_OF_THE_LOSS.fullmatch(key) or _OF_THE_TEXT.fullmatch(key)):
            unread.findings.append(
                _not_read(
                    key,
                    f"A trainer that reads {code(key)} in a message gets another text or loss.",
                    "Put text into `content`. Only a `weight` of 0 or 1 on an answer is followed.",
                )
            )

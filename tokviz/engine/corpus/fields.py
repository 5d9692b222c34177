"""Finds the text in a record."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.engine.corpus.tables.base import Fields
from tokviz.engine.corpus.tables.cells import from_cell

_CHAT_FIELDS = ("messages", "conversations", "conversation")
USUAL_FIELDS = ("text", "content", "body", *_CHAT_FIELDS)
RECORD_FIELDS = (
    *USUAL_FIELDS, "instruction", "output", "prompt", "completion", "question", "answer",
    "response", "chosen", "rejected", "input_ids", "preferred_output", "chosen_messages",
    "chosen_input_ids", "contents",
)  # fmt: skip
_MESSAGE_KEYS = ("content", "value", "text")  # OpenAI's, ShareGPT's, and a part of a content
_DEEPEST = 4
_WORDS = re.compile(
    r"[^\W\d_]\S* +\S*[^\W\d_]|[^\x00-\u07ff]{4}"
)  # two, or a script without spaces
_LETTER = re.compile(r"[^\W\d_]")


def texts_in(fields: Fields, field: str) -> list[str]:
    """Returns the texts in a field, with one for each message of a chat.

    `meta.title` looks inside an object, unless it is itself a key.
    """
    return _texts_at(fields, [field] if field in fields else field.split("."))


def _unpacked(key: str, value: Any) -> Any:
    """Restores a list that is stored as a string, or by row number as pandas writes it."""
    if isinstance(value, dict) and value and all(str(each).isdecimal() for each in value):
        return list(value.values())
    if key in _CHAT_FIELDS and isinstance(value, str) and value.startswith("["):
        return from_cell(value) or value
    return value


def _texts_at(value: Any, keys: list[str]) -> list[str]:
    if not keys:
        return _texts(value)
    if isinstance(value, dict):
        inner = value.get(keys[0])
        is_keyed = len(keys) > 1 and isinstance(inner, dict) and keys[1] in inner
        return _texts_at(inner if is_keyed else _unpacked(keys[0], inner), keys[1:])
    if not isinstance(value, list):
        return []
    if keys[0].isdecimal():
        return _texts_at(value[int(keys[0]) :][:1], keys[1:])
    return [text for each in value for text in _texts_at(each, keys)]


def _texts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    if isinstance(value, list):
        return [text for each in value for text in _texts(each)]
    if isinstance(value, dict):
        return next(filter(None, (_texts(value.get(key)) for key in _MESSAGE_KEYS)), [])
    return []


def text_fields(sample: Sequence[Fields]) -> dict[str, list[str]]:
    """Returns each field that holds letters, with its texts. In CSV, numbers are strings too."""
    found = defaultdict[str, list[str]](list)
    for fields in sample:
        for name, texts in _named_texts(fields):
            found[name] += texts
    return {
        name: texts
        for name, texts in found.items()
        if name and texts and (name == "text" or any(map(_LETTER.search, texts)))
    }


def _named_texts(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, list[str]]]:
    if len(keys) > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _named_texts(_unpacked(key, each), (*keys, key))
    elif texts := _texts(value):
        yield ".".join(keys), texts
    elif isinstance(value, list):
        for each in value[:10]:
            yield from _named_texts(each, keys) if isinstance(each, dict) else ()


def has_usual_text(sample: Sequence[Fields]) -> bool:
    """Says whether there is text under a name that records have. A vocabulary has ids there."""
    return any(name.lower() in RECORD_FIELDS for name in text_fields(sample))


def _usual_field(found: dict[str, list[str]]) -> str | None:
    if "text" in found:
        return "text"
    usual = [name for name in found if name.lower() in USUAL_FIELDS]
    return usual[0] if len(usual) == 1 else None


def obvious_field(found: dict[str, list[str]]) -> str | None:
    """Picks the field with a usual name, or the only one with words among ids and labels."""
    with_words = [name for name, texts in found.items() if any(map(_WORDS.search, texts))]
    varied = [name for name, texts in found.items() if 2 * len(set(texts)) > len(texts)]
    candidates = with_words or varied
    return _usual_field(found) or (candidates[0] if len(candidates) == 1 else None)

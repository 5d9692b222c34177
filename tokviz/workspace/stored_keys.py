"""Options as JSON, under keys that stay the same when a field in the source is renamed."""

from collections.abc import Mapping
from dataclasses import Field, fields, is_dataclass, replace
from typing import Any, Literal, TypeVar, get_args, get_origin

from tokviz.engine.chat.chat import Message
from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.vocabulary.search import Query
from tokviz.workspace.contents import Choices
from tokviz.workspace.options import MergesOptions, VocabularyOptions

T = TypeVar("T")
# The fields that are not stored under their own names. A key never changes, so a field that is
# renamed gets a row here.
_KEYS: dict[type[Any], dict[str, str | None]] = {
    Choices: {"encode_options": "encoding", "view_options": "options"},
    MergesOptions: {"guessing": "guess"},
    VocabularyOptions: {
        "only_unreachable": "unreachable",
        "only_used": "used",
        "only_undertrained": "undertrained",
    },
    Query: {"mode": "search_by", "shortest": "fewest_bytes", "longest": "most_bytes"},
    TrainingOptions: {"base": None, "parallel": None},  # the view stores a handle, and no paths
}


def _stored_fields(options: Any) -> dict[str, Field[Any]]:
    """Returns the fields of a dataclass, by the keys that they are stored under."""
    renamed = _KEYS.get(type(options), {})
    return {key: each for each in fields(options) if (key := renamed.get(each.name, each.name))}


def write_options(options: object) -> object:
    """Turns nested dataclasses into what `json` can write."""
    if not is_dataclass(options):
        return options
    stored = _stored_fields(options).items()
    return {key: write_options(getattr(options, each.name)) for key, each in stored}


def read_options(default: T, node: JsonNode, notes: list[str]) -> T:
    """Fills in a copy of `default`. A value that makes no sense is passed over, with a note."""
    options: Any = default
    for key, each in _stored_fields(default).items():
        if key not in node.of(dict):
            continue
        try:
            old: object = getattr(options, each.name)
            if is_dataclass(old):
                new: object = read_options(old, node[key], notes)
            else:
                new = _value(each.type, node[key])
            options = replace(options, **{each.name: new})
        except Damaged as error:
            notes.append(f"An option was passed over: {error}.")
    result: T = options
    return result


def _value(kind: Any, node: JsonNode) -> object:
    members = get_args(kind)
    if kind == tuple[Message, ...]:
        if not node.of(list):
            raise node.wrong("at least one message")
        return tuple(each.of(dict) for each in node if each["role"].of(str) is not None)
    if get_origin(kind) is tuple:
        return tuple(_value(members[0], each) for each in node)
    if get_origin(kind) is Mapping:
        return node.of(dict)
    if get_origin(kind) is Literal:
        if node.value not in members:
            raise node.wrong(f"one of {quoted(members, 200)}")
        return node.value
    if members:  # a union
        if not node and type(None) in members:
            return None
        return _value(type(node.value) if type(node.value) in members else members[0], node)
    return node.id() if kind is int else node.of(kind)

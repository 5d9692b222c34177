"""Options as JSON, under keys that stay the same when a field in the source is renamed."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar, get_args, get_origin

from tokviz.engine.chat.chat import Message
from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.json_nodes import JsonNode

T = TypeVar("T")
StoredKeys = Mapping[type[Any], Mapping[str, str]]  # for a dataclass, each key and its field


@dataclass(frozen=True)
class OptionsCodec:
    keys: StoredKeys

    def write(self, options: object) -> object:
        if type(options) not in self.keys:
            return options
        stored = self.keys[type(options)].items()
        return {key: self.write(getattr(options, name)) for key, name in stored}

    def read(self, default: T, node: JsonNode, notes: list[str]) -> T:
        """A missing value takes its default. So does one that makes no sense, with a note."""
        options: Any = default
        kinds = {each.name: each.type for each in fields(options)}
        for key, name in self.keys[type(default)].items():
            if key not in node.of(dict):
                continue
            try:
                old = getattr(options, name)
                nested = type(old) in self.keys
                new = self.read(old, node[key], notes) if nested else _value(kinds[name], node[key])
                options = replace(options, **{name: new})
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

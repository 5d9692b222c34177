"""A chat as the fields of a form. A chat is the JSON document of its messages and variables."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from tokviz.engine.chat.chat import REASONING_KEYS, Message
from tokviz.engine.chat.message_fields import Part

Path = tuple[str | int, ...]
REMOVED = object()
_QUOTED_NAME = re.compile(r'\s*("(?:[^"\\]|\\.)*")\s*=')


def value_at(document: Any, path: Path) -> Any:
    for step in path:
        document = document.get(step) if isinstance(document, Mapping) else document[step]
    return document


def changed_at(document: Any, path: Path, value: object) -> Any:
    """Returns a copy with this value in that place. A list that loses its last entry goes too."""
    if not path:
        return value
    step, copy = path[0], dict(document) if isinstance(document, Mapping) else list(document)
    inner = changed_at(value_at(copy, path[:1]), path[1:], value)
    if inner is REMOVED or (value is REMOVED and inner == [] and step != "content"):
        del copy[step]  # type: ignore[arg-type]
    else:
        copy[step] = inner  # type: ignore[index]
    return copy


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _as_typed(value: object) -> str:
    """Writes a value as JSON, but a string without quotes unless it would be misread."""
    bare = isinstance(value, str) and value == _parsed(value.strip()) and "\n" not in value
    return str(value) if bare else json.dumps(value, ensure_ascii=False)


def _name_as_typed(name: str) -> str:
    bare = name and name == name.strip() and not re.search('^"|[=\n]', name)
    return name if bare else json.dumps(name, ensure_ascii=False)


def as_lines(values: Mapping[str, object]) -> str:
    return "\n".join(f"{_name_as_typed(name)} = {_as_typed(each)}" for name, each in values.items())


def _named_value(line: str) -> tuple[str, object]:
    if (quoted := _QUOTED_NAME.match(line)) and (name := _parsed(quoted[1])) != quoted[1]:
        return str(name), _parsed(line[quoted.end() :].strip())
    name, _, value = line.partition("=")
    return name.strip(), _parsed(value.strip())


def from_lines(text: str) -> dict[str, object]:
    """Reads named values: "city = Paris" and "days = 3" give a string and a number.

    A name is quoted as in JSON if it holds an equals sign or a line feed, or has space around it.
    """
    return dict(_named_value(line) for line in text.split("\n") if line.strip())


class Field(NamedTuple):
    path: Path
    name: str
    hint: str = ""
    show: Callable[[Any], str] = lambda value: "" if value is None else str(value)
    read: Callable[[str], object] = str
    narrow: bool = False


class Line(NamedTuple):
    """A part of a message, or a tool."""

    title: str
    path: Path  # what goes when it is removed
    fields: tuple[Field, ...]
    part: Part | None = None


def _named_values(path: Path, value: object, name: str, hint: str) -> Field:
    if isinstance(value, Mapping):
        return Field(path, name, hint, as_lines, from_lines)
    return Field(path, f"{name} as a JSON string")


def _function(entry: Mapping[str, Any], path: Path) -> tuple[Mapping[str, Any], Path]:
    """Returns a call's or tool's function and its path, with or without the wrapping."""
    inner = entry.get("function")
    return (inner, (*path, "function")) if isinstance(inner, Mapping) else (entry, path)


def _entries(value: object, path: Path) -> Iterator[tuple[int, Mapping[str, Any], Path]]:
    for number, each in enumerate(value if isinstance(value, list | tuple) else ()):
        if isinstance(each, Mapping):
            yield number, each, (*path, number)


def _part_lines(message: Message, number: int) -> Iterator[Line]:
    for _, entry, path in _entries(message.get("content"), ("messages", number, "content")):
        kind = str(entry.get("type", "text"))
        key = next((k for k in entry if k != "type" and isinstance(entry[k], str)), None)
        inner = next(
            (k for k in entry if isinstance(entry[k], Mapping) and "url" in entry[k]), None
        )
        place = (
            (inner, "url") if inner and not key else (key or ("text" if kind == "text" else "url"),)
        )
        part = Part(number, "reasoning") if kind in REASONING_KEYS else text_part(message, number)
        yield Line(f"{kind} part", path, (Field((*path, *place), f"{kind} part"),), part)


def text_part(message: Message, number: int) -> Part:
    return Part(number, "result" if message["role"] in ("tool", "ipython") else "text")


def message_lines(message: Message, number: int) -> Iterator[Line]:
    """Yields a line for each part of the message but its role and its plain text."""
    base: Path = ("messages", number)
    for key in (key for key in REASONING_KEYS if isinstance(message.get(key), str)):
        field = Field((*base, key), "Reasoning")
        yield Line("reasoning", field.path, (field,), Part(number, "reasoning"))
    yield from _part_lines(message, number)
    for count, call, path in _entries(message.get("tool_calls"), (*base, "tool_calls")):
        function, inner = _function(call, path)
        name = Field((*inner, "name"), "Function", "function", narrow=True)
        arguments = function.get("arguments", {})
        values = _named_values((*inner, "arguments"), arguments, "Arguments", "name = value")
        yield Line("call", path, (name, values), Part(number, "call", count))
    for key, title in (("name", "name"), ("tool_call_id", "call id")):
        if isinstance(message.get(key), str):
            yield Line(title, (*base, key), (Field((*base, key), title.capitalize()),))


def tool_lines(tools: object) -> Iterator[Line]:
    for number, tool, path in _entries(tools, ("tools",)):
        _, inner = _function(tool, path)
        name = Field((*inner, "name"), "Tool", "function", narrow=True)
        description = Field((*inner, "description"), "Description", "what it does")
        yield Line("offers tool", path, (name, description), Part(None, "tool", number))


def new_call(messages: tuple[Message, ...]) -> dict[str, object]:
    """Makes a sample call, with an id of nine characters, as Mistral's templates want."""
    count = sum(len(list(_entries(each.get("tool_calls"), ()))) for each in messages)
    function = {"name": "weather", "arguments": {"city": "Paris"}}
    return {"id": f"call{count + 1:05}", "type": "function", "function": function}


def new_tool() -> dict[str, object]:
    properties = {"city": {"type": "string", "description": "The city's name."}}
    parameters = {"type": "object", "properties": properties, "required": ["city"]}
    function = {"name": "weather", "description": "Today's weather.", "parameters": parameters}
    return {"type": "function", "function": function}


def next_message(messages: tuple[Message, ...]) -> Message:
    """Returns the result of a call that has none yet, or else the other speaker's turn."""
    results = next((n for n, m in enumerate(reversed(messages)) if m["role"] != "tool"), 0)
    calls = [call for _, call, _ in _entries(messages[-1 - results].get("tool_calls"), ())]
    if results < len(calls):
        links = {
            "name": _function(calls[results], ())[0].get("name"),
            "tool_call_id": calls[results].get("id"),
        }
        return {"role": "tool", "content": "", **{k: v for k, v in links.items() if v}}
    return {
        "role": "assistant" if messages[-1]["role"] in ("user", "tool") else "user",
        "content": "",
    }


def additions(messages: tuple[Message, ...], number: int) -> dict[str, Message]:
    """Returns what the message can be turned into, by the title of the menu's entry."""
    message, options = messages[number], dict[str, Message]()
    content, calls = message.get("content"), message.get("tool_calls")
    if message["role"] == "assistant":
        if not any(isinstance(message.get(key), str) for key in REASONING_KEYS):
            options["Add reasoning"] = {"reasoning_content": ""}
        listed = [call for _, call, _ in _entries(calls, ())]
        options["Add a tool call"] = {"tool_calls": [*listed, new_call(messages)]}
    parts = list(content) if isinstance(content, list | tuple) else []
    if content and isinstance(content, str):
        parts = [{"type": "text", "text": content}]
    options["Add a text part"] = {"content": [*parts, {"type": "text", "text": ""}]}
    options["Add an image part"] = {"content": [*parts, {"type": "image"}]}
    texts = [each.get("text") if isinstance(each, Mapping) else each for each in parts]
    if isinstance(content, list | tuple) and all(isinstance(each, str) for each in texts):
        options["Join the parts into one text"] = {"content": "".join(map(str, texts))}
    return {title: {**message, **change} for title, change in options.items()}

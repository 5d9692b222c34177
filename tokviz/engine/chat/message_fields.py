"""Finds the fields of a chat, and makes the chat with a placeholder for each of them.

A field is a span of the user's own text that a template is likely to copy as it is. Its placeholder
is one private-use character. What templates act on stays: roles, ids, whitespace at the ends, and
the tags around reasoning. So "<think>Hm.</think> Yes" becomes "<think>①</think> ②".
"""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tokviz.engine.chat.chat import REASONING_KEYS, Chat, Message

PartKind = Literal["text", "reasoning", "call", "result", "tool", "document", "metadata"]
FIRST_PLACEHOLDER = 0x100000
_MOST_FIELDS = 0xFFFE
# As OpenAI once had it, and as OLMo 3, Command R and Gemma 4 have it.
_RARER_KEYS: dict[str, PartKind] = {
    "function_call": "call",
    "function_calls": "call",
    "tool_plan": "reasoning",
    "tool_responses": "result",
}
_TEXT_KEYS = ("text", "value", "content")  # of a part of a message
_REASONING_ENDS = r"</(?:\w+:)?think>|\[/THINK\]|<channel\|>"
REASONING_TAG = re.compile(rf"(<(?:\w+:)?think>|\[THINK\]|<\|channel>|{_REASONING_ENDS})")
_REASONING_END = re.compile(_REASONING_ENDS)


class Part(NamedTuple):
    """The part of a chat that a field lies in, such as the second call of a message.

    The kind "metadata" is a role, an id or a key, and is followed only if it spells a special
    token.
    """

    message: int | None  # None for the tools and the documents
    kind: PartKind
    number: int = 0  # among the message's calls, or among the tools or the documents

    @property
    def owner(self) -> str:
        return f"the {self.kind}s" if self.message is None else f"message {self.message + 1}"

    def __str__(self) -> str:
        if self.message is None:
            return f"{self.kind} {self.number + 1}"
        if self.kind == "call":
            return f"call {self.number + 1} of {self.owner}"
        return f"the reasoning of {self.owner}" if self.kind == "reasoning" else self.owner


class MessageField(NamedTuple):
    part: Part
    text: str
    before: str = ""  # the whitespace around it
    after: str = ""


def is_media(entry: object) -> bool:
    kind = entry.get("type") if isinstance(entry, Mapping) else None
    return isinstance(kind, str) and any(word in kind for word in ("image", "audio", "video"))


@dataclass
class Placeholders:
    """Walks through one chat, and collects its fields."""

    specials: re.Pattern[str]
    # These are given each field's number: whether it gets a placeholder, and where to divide it.
    replaces: Callable[[int], bool] = lambda number: True
    divide_at: Mapping[str, re.Pattern[str]] = field(default_factory=dict)  # by a field's text
    anchored: Container[int] = ()  # messages with no text that are to be found all the same
    fields: list[MessageField] = field(default_factory=list)

    def chat(self, chat: Chat) -> Chat:
        """Returns the chat with placeholders, and adds what they replace to `fields`."""
        messages = tuple(self._message(each, number) for number, each in enumerate(chat.messages))
        variables = dict(chat.variables)
        if isinstance(tools := variables.get("tools"), list | tuple):
            variables["tools"] = [
                self._record(each, Part(None, "tool", n), ("name", "description"))
                for n, each in enumerate(tools)
            ]
        if isinstance(documents := variables.get("documents"), list | tuple):
            variables["documents"] = [
                self._values(each, Part(None, "document", n)) for n, each in enumerate(documents)
            ]
        return Chat(messages, chat.add_generation_prompt, chat.template, variables)

    def _message(self, message: Message, number: int) -> Message:
        role, count = message["role"], len(self.fields)
        own = Part(number, "result" if role in ("tool", "ipython") else "text")
        changed: dict[str, Any] = {}
        reasonings: dict[str, str] = {}  # the same one may be given under several keys
        for key, value in message.items():
            if key == "content":
                changed[key] = self._content(value, own, role == "assistant")
            elif key in REASONING_KEYS and isinstance(value, str):
                if value not in reasonings:
                    reasonings[value] = self._text(value, Part(number, "reasoning"))
                changed[key] = reasonings[value]
            elif key == "tool_calls" and isinstance(value, list | tuple):
                changed[key] = [
                    self._record(call, Part(number, "call", n), ("name", "arguments"))
                    for n, call in enumerate(value)
                ]
            elif key in _RARER_KEYS:
                changed[key] = self._values(value, Part(number, _RARER_KEYS[key]))
            else:
                changed[key] = self._record(value, Part(number, "metadata"), ())
        if len(self.fields) == count and "content" in changed:
            changed["content"] = self._textless(changed["content"], own)
        content = changed.get("content")
        if number in self.anchored or (len(self.fields) == count and isinstance(content, str)):
            changed["content"] = self._placeholder(MessageField(own, "")) + (content or "")
        return changed

    def _content(self, content: object, part: Part, answer: bool) -> object:
        if isinstance(content, str):
            return self._answer(content, part) if answer else self._text(content, part)
        if not isinstance(content, list | tuple):
            return self._values(content, part)
        return [self._content_part(each, part, answer) for each in content]

    def _textless(self, content: object, part: Part) -> object:
        """Puts placeholders into content that has no string: for its number, or for its keys."""
        if isinstance(content, int | float):
            return self._placeholder(MessageField(part, str(content)))
        if isinstance(content, list | tuple):
            return [self._textless(e, part) if isinstance(e, Mapping) else e for e in content]
        if isinstance(content, Mapping) and "type" not in content:
            return {self._values(key, part): value for key, value in content.items()}
        return content

    def _content_part(self, entry: object, part: Part, answer: bool) -> object:
        if not isinstance(entry, Mapping) or "type" not in entry:
            return self._values(entry, part)
        if entry["type"] in ("thinking", "reasoning"):
            return self._record(entry, part._replace(kind="reasoning"), ("text", *REASONING_KEYS))
        has_text = not entry.keys().isdisjoint(_TEXT_KEYS)
        changed: dict[str, object] = {}
        for key, value in entry.items():
            if key == "text" or (key in _TEXT_KEYS and not is_media(entry)):
                changed[key] = self._content(value, part, answer)
            elif has_text or is_media(entry) or str(key).endswith(("type", "id")):
                changed[key] = self._record(value, part._replace(kind="metadata"), ())
            else:  # such as a call, which is all in keys of its own
                changed[key] = self._values(value, part)
        return changed

    def _answer(self, text: str, part: Part) -> str:
        """Replaces the fields of an answer.

        Whatever comes before the last closing tag is reasoning, as templates take it.
        """
        if "<" not in text and "[" not in text:  # far quicker than a search for the tags
            return self._text(text, part)
        pieces = REASONING_TAG.split(text)
        ends = [at for at in range(1, len(pieces), 2) if _REASONING_END.fullmatch(pieces[at])]
        for at in range(0, len(pieces), 2):
            reasons = ends and at < ends[-1]
            pieces[at] = self._text(
                pieces[at], part._replace(kind="reasoning") if reasons else part
            )
        return "".join(pieces)

    def _record(self, value: object, part: Part, free: tuple[str, ...]) -> Any:
        """Replaces the text under the `free` keys, and any other that spells a special token."""
        if isinstance(value, str):
            return self._text(value, part) if self.specials.search(value) else value
        if isinstance(value, list | tuple):
            return [self._record(each, part, free) for each in value]
        if not isinstance(value, Mapping):
            return value
        return {
            self._record(key, part, ()): self._values(each, part)
            if key == "arguments" in free or (key in free and isinstance(each, str))
            else self._record(each, part, free)
            for key, each in value.items()
        }

    def _values(self, value: object, part: Part) -> object:
        if isinstance(value, str):
            return self._text(value, part)
        if isinstance(value, list | tuple):
            return [self._values(each, part) for each in value]
        if isinstance(value, Mapping):
            return {self._record(k, part, ()): self._values(v, part) for k, v in value.items()}
        return value

    def _text(self, text: str, part: Part) -> str:
        if not (core := text.strip()):
            return text
        if (tags := self.divide_at.get(core)) and len(pieces := tags.split(text)) > 1:
            pieces[::2] = [self._text(each, part) for each in pieces[::2]]
            return "".join(pieces)
        before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
        return before + self._placeholder(MessageField(part, core, before, after)) + after

    def _placeholder(self, message_field: MessageField) -> str:
        number = len(self.fields)
        self.fields.append(message_field)
        wanted = number < _MOST_FIELDS and self.replaces(number)
        return chr(FIRST_PLACEHOLDER + number) if wanted else message_field.text

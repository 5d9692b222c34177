"""Chats, rendered as transformers' `apply_chat_template` renders them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import commonprefix
from typing import Any

from tokviz.engine.errors import TokvizError
from tokviz.engine.pipeline.added_tokens import longest_first
from tokviz.engine.pipeline.patterns import Span
from tokviz.engine.prompts import sandbox
from tokviz.engine.text.unicode import replace_surrogates
from tokviz.engine.tokenizer import Tokenizer

Message = Mapping[str, Any]
_REASONING = ("reasoning_content", "thinking", "reasoning")
# Noncharacters, to mark places in a second rendering.
_OPEN, _CLOSE, _GENERATION = "\ufdd0", "\ufdd1", ("\ufdd2", "\ufdd3")
_MARK = re.compile(f"{_OPEN}(\\d+);|[{_CLOSE}{''.join(_GENERATION)}]")


@dataclass(frozen=True)
class Chat:
    messages: tuple[Message, ...]
    add_generation_prompt: bool = False
    template: str | None = None  # its name or its source; by default the tokenizer's own
    variables: Mapping[str, Any] = field(default_factory=dict)  # such as `tools`

    @staticmethod
    def of(messages: object, variables: Mapping[str, Any] | None = None) -> "Chat":
        """With a generation prompt, unless the assistant has just spoken."""
        listed = isinstance(messages, Sequence) and not isinstance(messages, str) and messages
        if not listed or not all(isinstance(each, Mapping) and "role" in each for each in listed):
            raise TokvizError('Give the messages as a list of {"role": …, "content": …}.')
        return Chat(tuple(listed), listed[-1]["role"] != "assistant", None, variables or {})

    @staticmethod
    def from_json(text: str, name: str) -> "Chat":
        """A list of messages, or an object with `messages` and perhaps `tools`."""
        try:
            document = json.loads(text)
            if isinstance(document, dict):
                tools = {key: document[key] for key in ("tools", "documents") if key in document}
                return Chat.of(document.get("messages"), tools)
            return Chat.of(document)
        except (ValueError, RecursionError, TokvizError) as error:
            raise TokvizError(f"Cannot read {name} as a chat: {str(error).rstrip('.')}.") from None

    def as_json(self) -> str:
        document = (
            {"messages": self.messages, **self.variables} if self.variables else self.messages
        )
        return json.dumps(document, ensure_ascii=False, indent=2)


@dataclass(frozen=True)
class Rendered:
    text: str
    contents: dict[int, Span]  # by the number of the message
    assistant: list[Span]


def template_of(tokenizer: Tokenizer, chat: Chat) -> str:
    templates = tokenizer.meta.chat_templates
    if chat.template is not None:
        if chat.template not in templates and re.fullmatch(r"[\w.-]+", chat.template):
            known = f"Choose one of {', '.join(templates)}, or give" if templates else "Give"
            raise TokvizError(
                f"There is no chat template called {chat.template}. {known} its source."
            )
        return templates.get(chat.template, chat.template)
    if chat.variables.get("tools") is not None and "tool_use" in templates:
        return templates["tool_use"]
    if "default" not in templates:
        remedy = (
            f"Choose one of {', '.join(templates)}."
            if templates
            else "Open the folder of a chat model, or put a chat_template.jinja beside this one."
        )
        raise TokvizError(f"{tokenizer.meta.name} has no default chat template. {remedy}")
    return templates["default"]


def _tidy(message: Message) -> Message:
    """As transformers does: no null fields, and reasoning under the names that templates read."""
    kept = {key: value for key, value in message.items() if value is not None}
    if reasoning := [kept[key] for key in _REASONING if key in kept]:
        return {"thinking": reasoning[0], **kept, "reasoning_content": reasoning[0]}
    return kept


def render_chat(tokenizer: Tokenizer, chat: Chat, marks: tuple[str, str] = ("", "")) -> str:
    tokens = {
        f"{name}_token": added.content
        if (added := tokenizer.added_by_id.get(role.id))
        else tokenizer.spell(role.id)
        for name, role in tokenizer.meta.roles.items()
    }
    for key, value in tokenizer.meta.configs.get("tokenizer_config.json", {}).items():
        spelling = value.get("content") if isinstance(value, dict) else value
        if key.endswith("_token") and isinstance(spelling, str):  # even if there is no such token
            tokens[key] = spelling
    variables = {"tools": None, "documents": None, **tokens, **chat.variables}
    variables |= {"messages": list(map(_tidy, chat.messages))}
    variables |= {"add_generation_prompt": chat.add_generation_prompt}
    return replace_surrogates(sandbox.render(template_of(tokenizer, chat), variables, marks))[0]


def _marked(content: object, number: int) -> object:
    """The marks go inside any outer whitespace, which templates often trim."""
    if isinstance(content, list):
        return [
            p | {"text": _marked(p["text"], number)} if isinstance(p, dict) and "text" in p else p
            for p in content
        ]
    if not isinstance(content, str) or not content.strip():
        return content
    return content.replace(content.strip(), f"{_OPEN}{number};{content.strip()}{_CLOSE}", 1)


def locate_chat(tokenizer: Tokenizer, chat: Chat) -> Rendered:
    text = render_chat(tokenizer, chat)
    messages = [{**m, "content": _marked(m.get("content"), n)} for n, m in enumerate(chat.messages)]
    try:
        marked = render_chat(tokenizer, replace(chat, messages=tuple(messages)), _GENERATION)
    except TokvizError:
        marked = ""
    if _MARK.sub("", marked) != text:  # the template looks into the content, so search for it
        marked = render_chat(tokenizer, chat, _GENERATION)
    contents, generated = _read_marks(marked)
    for number, message in enumerate(chat.messages):
        ending = str(message.get("content") or "").rpartition("</think>")[2].strip()
        after = max((end for n, (_, end) in contents.items() if n < number), default=0)
        if number not in contents and ending and (at := text.find(ending, after)) >= 0:
            contents[number] = (at, at + len(ending))
    return Rendered(text, contents, generated or _assistant_spans(tokenizer, chat, text, contents))


def _read_marks(marked: str) -> tuple[dict[int, Span], list[Span]]:
    contents: dict[int, Span] = {}
    generated: list[Span] = []
    removed, number = 0, None
    for match in _MARK.finditer(marked):
        at = match.start() - removed
        removed += len(match[0])
        if match[1]:
            number = int(match[1])
            contents.setdefault(number, (at, at))
        elif match[0] == _CLOSE and number is not None:
            contents[number] = (contents[number][0], at)
        elif match[0] == _GENERATION[0]:
            generated.append((at, at))
        elif generated:
            generated[-1] = (generated[-1][0], at)
    return contents, generated


def _assistant_spans(
    tokenizer: Tokenizer, chat: Chat, text: str, contents: dict[int, Span]
) -> list[Span]:
    """From the end of the generation prompt through the special token that ends the turn."""
    eos = tokenizer.meta.roles.get("eos")
    enders = longest_first(
        t.content for t in tokenizer.added_tokens if t.special or (eos and t.id == eos.id)
    )
    spans = []
    for number, message in enumerate(chat.messages):
        if message["role"] != "assistant":
            continue
        try:
            prompt = render_chat(
                tokenizer,
                replace(chat, messages=chat.messages[:number], add_generation_prompt=True),
            )
        except TokvizError:
            prompt = ""
        shared = len(commonprefix([prompt, text]))  # noqa: RUF071 - these are not paths
        if number not in contents and (not prompt or shared < len(prompt)):
            continue
        start, end = contents.get(number, (shared, shared))
        start = min(start, shared) if prompt and shared == len(prompt) else start
        limit = min((a for n, (a, _) in contents.items() if n > number), default=len(text))
        ender = enders.search(text, end, limit)
        spans.append((start, ender.end() if ender else end))
    return spans

"""Chats, rendered as transformers' `apply_chat_template` renders them."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from tokviz.engine.chat import sandbox
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.files.model_files import MODEL_CONFIGS, SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Message = Mapping[str, Any]
REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
CONTINUE = "continue_final_message"
SANITIZE = "sanitize_control_tokens"
# Parameters of `apply_chat_template` that tokviz does not honour, and no template's variables.
_REFUSED = (
    *("tokenize", "padding", "truncation", "max_length", "tokenizer_kwargs"),
    *("return_tensors", "return_dict", "return_assistant_tokens_mask"),
)
_CONTINUE_HERE = "CONTINUE_FINAL_MESSAGE_TAG "


@dataclass(frozen=True)
class Chat:
    messages: tuple[Message, ...]
    add_generation_prompt: bool = False
    template: str | None = None  # its name or its source; by default the tokenizer's own
    variables: Mapping[str, Any] = field(default_factory=dict)  # such as `tools`

    @staticmethod
    def of(messages: object, variables: Mapping[str, Any] | None = None) -> "Chat":
        """Checks the messages and makes a chat.

        By default it has a generation prompt, unless the assistant has just spoken.
        """
        listed = isinstance(messages, Sequence) and not isinstance(messages, str) and messages
        if not listed or not all(isinstance(each, Mapping) and "role" in each for each in listed):
            raise TokvizError('Give the messages as a list of {"role": …, "content": …}.')
        if not isinstance(variables, Mapping | None):
            raise TokvizError('Give the variables as a mapping, such as {"tools": […]}.')
        others = dict(variables or {})
        if isinstance(others.get("chat_template_kwargs"), Mapping):  # as in a request to a server
            others |= others.pop("chat_template_kwargs")
        if refused := [name for name in _REFUSED if others.get(name) not in (None, False)]:
            raise TokvizError(
                f"{refused[0]} is a parameter of apply_chat_template that tokviz does not have. "
                "Leave it out: a chat is neither cut nor padded, and comes with its ids and labels."
            )
        open_ended = listed[-1]["role"] != "assistant" and not others.get(CONTINUE)
        prompted = bool(others.pop("add_generation_prompt", open_ended))
        template = others.pop("chat_template", None)
        if not isinstance(template, str | None):
            raise TokvizError("Give chat_template as a template's name or its source.")
        return Chat(tuple(listed), prompted, template, others)

    @property
    def awaits_answer(self) -> bool:
        return self.add_generation_prompt or bool(self.variables.get(CONTINUE))

    def up_to(self, count: int, *more: Message, prompted: bool = False) -> "Chat":
        """Returns a chat of the first `count` messages and then `more`."""
        variables = {key: value for key, value in self.variables.items() if key != CONTINUE}
        return Chat((*self.messages[:count], *more), prompted, self.template, variables)

    def as_json(self) -> str:
        document = (
            {"messages": self.messages, **self.variables} if self.variables else self.messages
        )
        return json.dumps(document, ensure_ascii=False, indent=2)


def template_of(tokenizer: Tokenizer, chat: Chat) -> str:
    """Returns the source of the template that renders this chat, chosen as in transformers."""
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
    """Drops null values and gives reasoning the names that templates read, as transformers does."""
    kept = {key: value for key, value in message.items() if value is not None}
    if reasoning := [kept[key] for key in REASONING_KEYS if key in kept]:
        return {"thinking": reasoning[0], **kept, "reasoning_content": reasoning[0]}
    return kept


@lru_cache(maxsize=8)
def _named_tokens(tokenizer: Tokenizer) -> dict[str, str]:
    """Returns the variables such as `eos_token`.

    transformers takes none from the model's own configs.
    """
    tokens: dict[str, object] = {
        f"{name}_token": added.content
        if (added := tokenizer.added_by_id.get(role.id))
        else tokenizer.spell(role.id)
        for name, role in tokenizer.meta.roles.items()
        if role.source not in MODEL_CONFIGS and name != "turn_start"
    }
    roles = set(tokens)
    for file in (SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG):
        config = tokenizer.meta.configs.get(file, {})
        tokens |= {k: v for k, v in config.items() if k.endswith("_token") and k not in roles}
        for key in ("extra_special_tokens", "model_specific_special_tokens"):
            tokens |= config[key] if isinstance(config.get(key), dict) else {}
    spelled = {k: v.get("content") if isinstance(v, dict) else v for k, v in tokens.items()}
    return {name: text for name, text in spelled.items() if isinstance(text, str)}


def _with_place_to_continue(message: Message, key: str) -> Message:
    value = message.get(key)
    if isinstance(value, str):
        twins = [each for each in REASONING_KEYS if message.get(each) == value]
        keys = twins if key in REASONING_KEYS else [key]
        return {**message, **dict.fromkeys(keys, value + _CONTINUE_HERE)}
    parts = list(value) if isinstance(value, list | tuple) else []
    for at, part in reversed(list(enumerate(parts))):
        if isinstance(part, Mapping) and isinstance(part.get("text"), str):
            parts[at] = {**part, "text": part["text"] + _CONTINUE_HERE}
            return {**message, key: parts}
    raise TokvizError(f"{CONTINUE} is set, but the last message has no {key} to continue.")


def _variables(tokenizer: Tokenizer, chat: Chat) -> dict[str, object]:
    messages = list(map(_tidy, chat.messages))
    if key := chat.variables.get(CONTINUE):
        if chat.add_generation_prompt:
            raise TokvizError(f"{CONTINUE} and add_generation_prompt cannot both be set.")
        key = key if isinstance(key, str) else "content"
        messages[-1] = _with_place_to_continue(messages[-1], key)
    given = {"tools": None, "documents": None, **_named_tokens(tokenizer), **chat.variables}
    return given | {"messages": messages, "add_generation_prompt": chat.add_generation_prompt}


def _left_open(text: str) -> str | TokvizError:
    before, found, after = text.rpartition(_CONTINUE_HERE.strip())
    if not found:
        return TokvizError(f"{CONTINUE} is set, but the template leaves the last message out.")
    return before if after.startswith(" ") else before.rstrip()


def render_chats(
    tokenizer: Tokenizer, chats: Sequence[Chat], marks: tuple[str, str] = ("", "")
) -> list[str | TokvizError]:
    """Returns each chat's text, or why it has none. Chats with one template share a round trip."""
    results: dict[int, str | TokvizError] = {}
    by_template: dict[str, dict[int, dict[str, object]]] = defaultdict(dict)
    for at, chat in enumerate(chats):
        try:
            by_template[template_of(tokenizer, chat)][at] = _variables(tokenizer, chat)
        except TokvizError as error:
            results[at] = error
    for source, group in by_template.items():
        try:
            texts = sandbox.render_all(source, list(group.values()), marks)
        except TokvizError as error:  # one of them holds a value that cannot be sent
            if len(chats) == 1:
                return [error]
            return [render_chats(tokenizer, [chat], marks)[0] for chat in chats]
        for at, text in zip(group, texts, strict=True):
            results[at] = _finished(chats[at], text) if isinstance(text, str) else text
    return [results[at] for at in range(len(chats))]


def _finished(chat: Chat, text: str) -> str | TokvizError:
    text = replace_surrogates(text)[0]
    return _left_open(text) if chat.variables.get(CONTINUE) else text


def render_chat(tokenizer: Tokenizer, chat: Chat) -> str:
    (text,) = render_chats(tokenizer, [chat])
    if isinstance(text, TokvizError):
        raise text
    return text

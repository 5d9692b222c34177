"""Chats as a model is trained on them."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tokviz.engine.chat.chat import SANITIZE, Chat
from tokviz.engine.chat.sandbox import as_json
from tokviz.engine.common.errors import TokvizError, TokvizWarning
from tokviz.engine.common.wording import quoted
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, TrainOn, encode_prompt, unplaced_answers
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.serving.bodies import Document, read_body
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer


def chat_of(messages: Sequence[Mapping[str, Any]], variables: Mapping[str, Any] | None) -> Chat:
    """Makes a chat of Python's values. Functions among the tools become their JSON schemas."""
    if isinstance(variables, Mapping) and isinstance(tools := variables.get("tools"), list | tuple):
        variables = {**variables, "tools": [_schema(t) if callable(t) else t for t in tools]}
    chat = Chat.of(messages, variables)
    _require_text_keys([chat.messages, chat.variables])
    return chat


def _schema(function: Callable[..., object]) -> object:
    try:
        from transformers.utils import get_json_schema
    except ImportError:
        raise TokvizError(
            "A function can be a tool only where transformers is installed. Give its JSON schema."
        ) from None
    try:
        return get_json_schema(function)
    except Exception as error:  # it raises classes of its own, for a missing hint or docstring
        raise TokvizError(f"transformers cannot describe the tool: {error}") from None


def _require_text_keys(value: object) -> None:
    """Refuses other keys, since a template gets its values as JSON and would not find them."""
    pending, seen = [value], set()
    while pending:
        each = pending.pop()
        if id(each) in seen or not isinstance(each, Mapping | list | tuple):
            continue
        seen.add(id(each))
        if isinstance(each, Mapping) and (keys := [k for k in each if not isinstance(k, str)]):
            raise TokvizError(
                f"A chat's keys must be strings, and {quoted(keys[0])} is not. Quote it."
            )
        pending += each.values() if isinstance(each, Mapping) else each


def chat_input(
    tokenizer: Tokenizer,
    messages: Sequence[Mapping[str, Any]],
    add_generation_prompt: bool,
    train_on: TrainOn,
    specials: Specials | None,
    variables: Mapping[str, Any],
) -> ModelInput:
    """Encodes a chat with its labels, and warns of each answer that cannot be labelled."""
    variables = {**variables, SANITIZE: False} if specials else dict(variables)
    if variables.get("tokenize") is True:  # which is what this does
        del variables["tokenize"]
    chat = replace(chat_of(messages, variables), add_generation_prompt=add_generation_prompt)
    prompt = Prompt(chat=chat, options=EncodeOptions(False, specials or "parse"), train_on=train_on)
    model_input = encode_prompt(tokenizer, prompt)
    assert model_input.rendered
    for number in unplaced_answers(chat, model_input.rendered) if train_on != "all" else ():
        warnings.warn(
            f"Message {number + 1} is left out of the labels. The template acts on what it says, "
            "so its tokens cannot be told from the template's. Mark the assistant's part with "
            "{% generation %}.",
            TokvizWarning,
            stacklevel=3,
        )
    return model_input


def request_of(body: Mapping[str, Any] | str) -> Document:
    """Reads a request from a mapping or from its JSON, as a server would get it."""
    text = body if isinstance(body, str) else as_json(body)
    return read_body(text, "the request").document

"""Chats as a model is trained on them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tokviz.engine.chat.chat import Chat
from tokviz.engine.common.errors import TokvizWarning
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, TrainOn, encode_prompt, unplaced_answers
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer


def chat_input(
    tokenizer: Tokenizer,
    messages: Sequence[Mapping[str, Any]],
    add_generation_prompt: bool,
    train_on: TrainOn,
    specials: Specials,
    variables: Mapping[str, Any],
) -> ModelInput:
    """Encodes a chat with its labels, and warns of each answer that cannot be labelled."""
    chat = replace(Chat.of(messages, variables), add_generation_prompt=add_generation_prompt)
    prompt = Prompt(chat=chat, options=EncodeOptions(False, specials), train_on=train_on)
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

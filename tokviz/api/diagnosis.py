"""Finding mistakes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tokviz.api.arguments import checked
from tokviz.api.loading import inner_or_live
from tokviz.api.results import Finding
from tokviz.api.tokenizer import Tokenizer
from tokviz.engine.chat.chat import Chat
from tokviz.engine.doctor import diagnosis, fixes
from tokviz.engine.model_input.prompt import prompt_of


def diagnose(
    tok: object,
    text: str | None = None,
    messages: Sequence[Mapping[str, Any]] | None = None,
    completion: str | None = None,
    max_length: int | None = None,
    variables: Mapping[str, Any] | None = None,
    add_special_tokens: bool | None = None,
    weights: str | os.PathLike[str] | None = None,
) -> list[Finding]:
    """The mistakes in the tokenizer's files, and in any input. Errors come first.

    `variables` go to the chat template. Special tokens are added to a text and not to a chat,
    unless `add_special_tokens` says otherwise. `weights` is a safetensors file or a folder of them.
    """

    text, completion = (None if each is None else checked(each) for each in (text, completion))
    chat = None if messages is None else Chat.of(messages, variables)
    prompt = prompt_of(text, chat, completion, max_length, add_special_tokens)
    found = diagnosis.diagnose(
        inner_or_live(tok), prompt, None if weights is None else Path(weights)
    )
    return [Finding(**each.as_json()) for each in found]


def repair(tok: object, rule: str) -> Tokenizer:
    """A new tokenizer with the fix for this rule's findings. One that does harm is refused."""

    return Tokenizer(fixes.repair(inner_or_live(tok), rule))

"""Finding mistakes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tokviz.api.arguments import checked
from tokviz.api.chats import chat_of, request_of
from tokviz.api.loading import inner_or_live
from tokviz.api.results import Finding
from tokviz.api.tokenizer import Tokenizer, base_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor import diagnosis, fixes
from tokviz.engine.model_input.prompt import prompt_of
from tokviz.engine.serving.served import diagnose_request


def diagnose(
    tok: object,
    text: str | None = None,
    messages: Sequence[Mapping[str, Any]] | None = None,
    completion: str | None = None,
    max_length: int | None = None,
    variables: Mapping[str, Any] | None = None,
    add_special_tokens: bool | None = None,
    weights: str | os.PathLike[str] | None = None,
    *,
    request: Mapping[str, Any] | str | None = None,
) -> list[Finding]:
    """Returns a list of `Finding`s, errors first: the mistakes in a tokenizer and in any input.

    Args:
        tok: A tokenizer of tokviz, transformers, tokenizers, tiktoken or sentencepiece.
        text: A text or prompt to check.
        messages: A chat to check in place of a text, as a list of {"role": …, "content": …}.
        completion: What follows the text or the chat, and is trained on.
        max_length: The number of tokens at which the input will be cut.
        variables: More variables for the chat template, such as `tools`.
        add_special_tokens: Whether the post-processor adds its tokens. By default it does to a
            text, and not to a chat.
        weights: A safetensors file or a folder of them, in which to look for untrained tokens. By
            default, any that lie beside the tokenizer.
        request: A request to vLLM or Ollama, to check with its settings, in place of any other
            input.

    >>> [each.rule for each in tokviz.diagnose(tokviz.load(), "The answer is ")]
    ['trailing-space']
    """
    text, completion = (None if each is None else checked(each) for each in (text, completion))
    chat = None if messages is None else chat_of(messages, variables)
    prompt = prompt_of(text, chat, completion, max_length, add_special_tokens)
    inner, folder = inner_or_live(tok), None if weights is None else Path(weights)
    if request is None:
        found = diagnosis.diagnose(inner, prompt, folder)
    elif prompt or (variables, max_length, add_special_tokens) != (None, None, None):
        raise TokvizError("A request holds its own input and settings. Give nothing beside it.")
    else:
        found = diagnose_request(inner, request_of(request), folder)
    return [Finding(**each.as_json()) for each in found]


def repair(tok: object, rule: str) -> Tokenizer:
    """Returns a new `Tokenizer` with the fix for a rule's findings.

    A rule that finds nothing, or whose fix would cause a new error, is refused.

    Args:
        tok: A tokenizer of tokviz, transformers, tokenizers, tiktoken or sentencepiece.
        rule: The `rule` of a finding from `tokviz.diagnose`.

    >>> broken = tokviz.load().with_roles(pad="<|im_end|>")
    >>> fixed = tokviz.repair(broken, "pad-is-eos")
    >>> fixed.id_to_token(fixed.roles["pad"])
    '<|pad|>'
    """
    inner = inner_or_live(tok)
    base = base_of(tok) if isinstance(tok, Tokenizer) else inner
    return Tokenizer(fixes.repair(inner, rule), base=base)

"""Finding mistakes."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokviz.api.arguments import checked
from tokviz.api.tokenizer import Tokenizer, inner_of
from tokviz.engine.doctor import diagnosis
from tokviz.engine.prompts.chat import Chat
from tokviz.engine.prompts.prompt import prompt_of
from tokviz.results import Finding


def diagnose(
    tok: Tokenizer,
    text: str | None = None,
    messages: Sequence[Mapping[str, Any]] | None = None,
    completion: str | None = None,
    max_length: int | None = None,
) -> list[Finding]:
    """The mistakes in the tokenizer's files, and in any input. Errors come first."""

    text, completion = (None if each is None else checked(each) for each in (text, completion))
    prompt = prompt_of(
        text, None if messages is None else Chat.of(messages), completion, max_length
    )
    return [Finding(**each.as_json()) for each in diagnosis.diagnose(inner_of(tok), prompt)]

"""A request as its server has read it: what is rendered, and the settings that bear on tokens."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tokviz.engine.doctor.findings import Finding, finding
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.model_input.prompt import Prompt

Server = Literal["vLLM", "Ollama"]


@dataclass(frozen=True)
class Request:
    server: Server
    rules: str  # a sentence on whose rules were followed
    prompt: Prompt
    ids: list[int] | None = None  # that were sent in place of a text
    stop: tuple[str, ...] = ()
    stop_ids: tuple[int, ...] = ()
    ignores_eos: bool = False
    strips_special_tokens: bool = True  # from the text in which stop strings are looked for
    max_tokens: int | None = None
    context: int | None = None  # if the request sets it
    kept: slice = field(default_factory=lambda: slice(None))  # of the prompt's tokens
    unread: Mapping[str, object] = field(default_factory=dict)  # keys that no template gets
    variables: tuple[str, ...] = ()  # the names of those that it sets for the template
    # What a cache goes by beside the tokens: settings by name, and each message's media.
    cache_keys: Mapping[str, object] = field(default_factory=dict)
    media: tuple[object, ...] = ()
    findings: tuple[Finding, ...] = ()  # on what the server changes in silence


def stop_strings(node: JsonNode) -> tuple[str, ...]:
    return (node.value,) if isinstance(node.value, str) else tuple(each.of(str) for each in node)


def positive(node: JsonNode) -> int | None:
    """Reads a limit. Servers take one below 1 for none, and vLLM takes 8.0 or "8" for 8."""
    whole = re.fullmatch(r"(-?\d{1,18})(\.0)?", str(node.value))
    number = int(whole[1]) if whole else node.of(int, 0)
    return number if number > 0 else None


def media_not_counted(number: int) -> Finding:
    return finding(
        "content-dropped",
        f"Message {number + 1} has an image or other media. The server puts tokens of its own "
        "there, so its prompt is longer than this.",
        "",
        f"message {number + 1}",
        severity="note",
        title="media are not counted",
    )

"""The tokens of a server's response, from its ids or logprobs, and why it ended."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tokviz.engine.chat.stops import stop_ids
from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import Finding, code, finding, named
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.tokenizer.labels import Label, label_of_bytes, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_WRITTEN_AS_ID = re.compile(r"token_id:(\d{1,10})")  # with vLLM's return_tokens_as_token_ids
_REPLACEMENT = "\ufffd".encode()
_OTHER_ENDINGS = {
    "length": "It was cut off by max_tokens or the context, before the model had finished.",
    "tool_calls": "It ended with a call of a tool.",
    "content_filter": "A content filter ended it.",
    "abort": "The server broke it off.",
    "": "It does not say why it ended, so it may not be whole.",
}


class AnswerToken(NamedTuple):
    label: Label
    id: int | None  # None if its bytes are not known, or the tokenizer has no token with them
    probability: float | None
    is_garbled: bool = False  # by the server, as it is part of a character


@dataclass(frozen=True)
class Answer:
    """The first choice of a response."""

    tokens: list[AnswerToken]
    text: str
    prompt_ids: list[int]
    ending: str
    findings: list[Finding]


def read_answer(tokenizer: Tokenizer, chunks: Sequence[JsonNode]) -> Answer:
    choices = [choice for chunk in chunks for choice in _first_choice(chunk)]
    ids = [each.id() for choice in choices for each in choice["token_ids"]]
    scored = [each for choice in choices for each in _scored_tokens(tokenizer, choice["logprobs"])]
    if not (ids or scored):
        raise Damaged(
            'it has only text. Ask the server for "logprobs": true, or vLLM for '
            '"return_token_ids": true'
        )
    tokens = _without_parts_of_characters(scored)
    if ids:
        chances = [each.probability for each in scored] if len(scored) == len(ids) else []
        labels = (labels_of(tokenizer)[token_id] for token_id in ids)
        tokens = list(map(AnswerToken, labels, ids, chances or [None] * len(ids)))
    prompts = (each["prompt_token_ids"] for each in (*chunks, *choices))
    prompt_ids = [each.id() for each in next(filter(None, prompts), ())]
    said = replace_surrogates("".join(map(_text_of, choices)))[0]
    text = b"".join(each.label.data for each in tokens).decode(errors="replace")
    findings = list(_foreign_tokens(tokenizer, tokens, text, said))
    return Answer(tokens, text, prompt_ids, _ending(tokenizer, choices, tokens[-1]), findings)


def _first_choice(chunk: JsonNode) -> list[JsonNode]:
    if "choices" not in chunk.of(dict):  # Ollama's
        return [chunk]
    return [each for each in chunk["choices"] if not each["index"].value][:1]


def _text_of(choice: JsonNode) -> str:
    message = choice["message"] or choice["delta"]
    return (message["content"] or choice["text"] or choice["response"]).of(str, "")


@lru_cache(maxsize=2)
def _ids_by_bytes(tokenizer: Tokenizer) -> dict[bytes, int]:
    """Where a byte token and another spell the same, the other has the higher id, and wins."""
    return {labels_of(tokenizer).data_of(each): each for each in sorted(tokenizer.spellings)}


def _scored_tokens(tokenizer: Tokenizer, logprobs: JsonNode) -> Iterator[AnswerToken]:
    """Reads the logprobs of a chat, of a completion, or of Ollama."""
    if isinstance(logprobs.value, list) or logprobs["content"]:
        entries = logprobs if isinstance(logprobs.value, list) else logprobs["content"]
        rows = [(each["token"], each["logprob"], each["bytes"]) for each in entries]
    else:
        pairs = zip(logprobs["tokens"], logprobs["token_logprobs"], strict=False)
        rows = [(token, logprob, JsonNode(None)) for token, logprob in pairs]
    for token, logprob, listed in rows:
        text = replace_surrogates(token.of(str))[0]
        if any(each.id() > 255 for each in listed):
            raise listed.wrong("a list of bytes")
        data = bytes(listed.value) if listed.value else text.encode()
        as_id = _WRITTEN_AS_ID.fullmatch(text)
        token_id = int(as_id[1]) if as_id else _ids_by_bytes(tokenizer).get(data)
        label = label_of_bytes(data) if token_id is None else labels_of(tokenizer)[token_id]
        is_known = isinstance(logprob.value, int | float) and not math.isnan(logprob.value)
        chance = math.exp(max(min(logprob.value, 0), -1000)) if is_known else None
        yield AnswerToken(label, token_id, chance)


def _without_parts_of_characters(tokens: list[AnswerToken]) -> list[AnswerToken]:
    """Takes the id off each token that the server did not write as it is.

    For the parts of a character, a server writes U+FFFD, or nothing and at last the whole of it.
    """
    marked, follows_empty = [], False
    for each in tokens:
        data = each.label.data
        if not data or _REPLACEMENT in data or (follows_empty and not data.isascii()):
            marked.append(AnswerToken(label_of_bytes(data), None, each.probability, True))
        else:
            marked.append(each)
        follows_empty = not data
    return marked


def _foreign_tokens(
    tokenizer: Tokenizer, tokens: list[AnswerToken], text: str, said: str
) -> Iterator[Finding]:
    unknown = [
        each
        for each in tokens
        if each.label.kind == "invalid" or (each.id is None and not each.is_garbled)
    ]
    visible = b"".join(e.label.data for e in tokens if e.label.kind != "special").decode(
        errors="ignore"
    )
    has_all_ids = all(each.id is not None for each in tokens)
    first_word = "".join(said.replace("\ufffd", "").split()[:1])
    if unknown:
        message = (
            f"{tokenizer.meta.name} lacks {counted(len(unknown), 'token')} of the response, such "
            f"as `{unknown[0].label}`."
        )
    elif has_all_ids and first_word not in text and first_word not in visible:
        message = f"The ids decode to {code(text[:40])}, and the response says {code(said[:40])}."
    else:
        return
    fix = "Open the tokenizer of the model that the server runs."
    yield finding("foreign-ids", message, fix, "the response")


def _ending(tokenizer: Tokenizer, choices: list[JsonNode], last: AnswerToken) -> str:
    stated = (each["finish_reason"] or each["done_reason"] for each in reversed(choices))
    reason = next(filter(None, stated), JsonNode("")).of(str)
    if reason != "stop":
        return _OTHER_ENDINGS.get(reason, f"It ended for the reason {code(reason)}.")
    cause = next((each["stop_reason"].value for each in choices if each["stop_reason"]), None)
    if isinstance(cause, str):
        return f"It ended at the stop string {code(cause)}."
    if isinstance(cause, int):
        return f"It ended at the stop id {named(tokenizer, cause)}."
    if last.id in stop_ids(tokenizer):
        return f"The model ended it, with its end token {named(tokenizer, last.id)}."
    return "It ended at an end token or a stop string, which the response leaves out."

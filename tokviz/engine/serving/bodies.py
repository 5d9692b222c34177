"""Reads JSON that was pasted or saved: a request, a response, or a chat or other training row."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tokviz.engine.common.errors import Damaged, TokvizError
from tokviz.engine.corpus.tables.base import LONGEST_ROW, TOO_DEEP, TOO_LONG, is_too_deep
from tokviz.engine.files.decoding import read_text
from tokviz.engine.formats.schema.json_nodes import JsonNode

Document = Mapping[str, Any]
# No training row has these, so a body with one is a request even if it names no model.
_SETTINGS = (
    *("max_tokens", "max_completion_tokens", "stop", "stream", "temperature", "top_p"),
    *("ignore_eos", "tool_choice", "stop_token_ids"),
)
_STREAM_LINE = re.compile(r"^(?:data: ?)?(\{.*)$", re.MULTILINE)
_NAMES_A_MODEL = re.compile(r'"model"\s*:')


class Body(NamedTuple):
    kind: Literal["request", "response", "row"]
    document: Document  # a list of messages is a row with those
    chunks: tuple[Document, ...] = ()  # of a response, which may have been streamed


def read_body(text: str, name: str) -> Body:
    """Parses the text and tells what it is. The error names the cause."""
    try:
        if len(text) > LONGEST_ROW:
            raise Damaged(f"it {TOO_LONG}")
        return _body_of(_parsed(text))
    except Damaged as error:
        raise TokvizError(
            f"Cannot read {name}: {error}. Give one request, response or list of messages, as JSON."
        ) from None


def _parsed(text: str) -> object:
    """Parses JSON, or else the lines of a streamed response into a tuple."""
    try:
        return JsonNode.parse(text).value
    except Damaged:
        with suppress(Damaged):
            chunks = tuple(JsonNode.parse(line).value for line in _STREAM_LINE.findall(text))
            if chunks and all(map(_is_response, chunks)):
                return chunks
        raise


def _is_response(document: Document) -> bool:
    choices = document.get("choices")
    if isinstance(choices, list) and all(isinstance(each, Mapping) for each in choices):
        return not {"messages", "prompt", "question"} & document.keys()
    return "done" in document and ("message" in document or "response" in document)


def _body_of(document: object) -> Body:
    if isinstance(document, tuple):
        return Body("response", document[-1], document)
    if is_too_deep(document):
        raise Damaged(f"it {TOO_DEEP}")
    if isinstance(document, list):
        return Body("row", {"messages": document})
    if not isinstance(document, Mapping):
        raise Damaged("it is neither an object nor a list")
    if _is_response(document):
        return Body("response", document, (document,))
    if "error" in document and document.keys() <= {"error", "type", "object"}:
        raise Damaged("it is a server's error, which holds no tokens")
    has_input = "messages" in document or "prompt" in document
    is_request = has_input and any(key in document for key in ("model", *_SETTINGS))
    return Body("request" if is_request else "row", document)


def pasted_body(text: str) -> Body | None:
    """Gives the body if the text is surely one: a request, a response or some messages."""
    with suppress(TokvizError):
        body = (
            read_body(text, "")
            if text.lstrip().startswith(("{", "[", "data:", "event:", ":"))
            else None
        )
        turns = body and (body.document.get("messages") or body.document.get("conversations"))
        first = turns[0] if isinstance(turns, list) else None
        is_chat = isinstance(first, dict) and ("role" in first or "from" in first)
        if body and (body.kind != "row" or is_chat):
            return body
    return None


def small_text(path: Path, encoding: str | None = None, most_bytes: int = LONGEST_ROW) -> str:
    """Gives the text of a file that is short enough to be one body, and else nothing."""
    with suppress(OSError, TokvizError):
        if path.is_file() and path.stat().st_size <= most_bytes:
            with path.open("rb") as file:
                may_be_json = b"{" in file.read(256)
            return read_text(path, encoding).text if may_be_json else ""
    return ""


def lone_request(text: str) -> Document | None:
    """Gives the request, if the text is one JSON object with `model` and an input."""
    body = pasted_body(text) if _NAMES_A_MODEL.search(text) else None
    return body.document if body and body.kind == "request" and "model" in body.document else None

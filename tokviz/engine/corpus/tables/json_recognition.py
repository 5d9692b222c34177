"""Tells from the start of a file whether JSON holds records, and in which way."""

import re
from collections.abc import Collection
from typing import Any

from tokviz.engine.corpus.tables import json_tables as tables
from tokviz.engine.corpus.tables.base import RecordTable
from tokviz.engine.corpus.tables.json_stream import JsonStream
from tokviz.engine.corpus.tables.json_tables import (
    RECORD_START,
    REMARKS,
    is_record,
    parsed_line,
    wraps,
)
from tokviz.engine.files.decoding import Chunks

_ARRAY = re.compile(r'\s*\[\s*(null\s*,\s*)*(\[\s*)?\{\s*["}]')
_STRINGS = re.compile(r'\s*\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*"')
_OBJECT = re.compile(r'\s*\{\s*"')
_INNER_KEY = re.compile(r'[{,]\s*"([^"\\]*)"\s*:')
_LINES_JUDGED = 50
_MEMBERS_JUDGED = 100


def recognise(
    head: str, chunks: Chunks, expected: Collection[str], suffix: str
) -> RecordTable | None:
    """Returns the table that the content suggests, or None.

    `expected` are the fields that a record would have.
    """
    newline = newline_of(head)
    lines = [line.strip() for line in head.split(newline, 4 * _LINES_JUDGED)]
    lines = [line for line in lines if line and line != "null" and not line.startswith(REMARKS)]
    lines = lines[:_LINES_JUDGED]
    if not lines:
        return None
    if suffix in (".json", ".jsonl"):  # under another name, JSON below a remark may be Markdown
        head = head[head.index(lines[0]) :] if head.lstrip().startswith(REMARKS) else head
    values = [parsed_line(line).value for line in lines]
    is_spread_out = lines[0].endswith(("{", "["))  # one value on many lines
    has_records = 2 * sum(bool(RECORD_START.match(line)) for line in lines) >= len(lines)
    is_first_whole = parsed_line(lines[0].removesuffix(",")).problem is None
    if len(lines) > 1 and has_records and is_first_whole:
        return tables.JsonLines(chunks, newline)
    if _ARRAY.match(head) or _STRINGS.match(head):
        is_lines = len(lines) > 1 and sum(isinstance(each, list) for each in values) > 1
        is_lines = is_lines and has_records and not is_spread_out
        return tables.JsonLines(chunks, newline) if is_lines else tables.JsonArray(chunks)
    has_whole_records = sum(isinstance(each, dict) for each in values[1:]) > len(lines) / 2
    if _OBJECT.match(head) and not has_whole_records:
        if table := _container(_first_members(head), chunks, expected):
            return table
        if is_spread_out or (len(lines) > 1 and _starts_with_value(head) and not is_first_whole):
            return _as_document(tables.JsonObjects(chunks))
    if has_records and not is_spread_out:
        table = tables.JsonLines(chunks, newline)
        return _as_document(table) if len(lines) == 1 and suffix != ".jsonl" else table
    strings = sum(isinstance(each, str) for each in values)
    if suffix in (".json", ".jsonl") and 2 * strings >= len(lines):
        return tables.JsonLines(chunks, newline, has_strings=True)
    # Under another name, lines in quotation marks may be speech or CSV. Escapes tell them apart.
    if strings >= max(len(lines) - 1, 2) and re.search(r'\\[un"]', head) and suffix != ".csv":
        return tables.JsonLines(chunks, newline, has_strings=True)
    return None


def as_named(head: str, chunks: Chunks, suffix: str) -> RecordTable | None:
    """Gives a table for what only looks like JSON, so that each row can say what is wrong."""
    if suffix == ".jsonl":
        return tables.JsonLines(chunks, newline_of(head))
    if suffix == ".json" and head.lstrip().startswith("["):
        return _as_document(tables.JsonArray(chunks))
    if suffix == ".json" or RECORD_START.match(head):
        return _as_document(tables.JsonLines(chunks, newline_of(head)))
    return None


def newline_of(head: str) -> str:
    """Gives CR for a file that has only those, and otherwise LF."""
    return "\r" if "\r" in head and "\n" not in head.rstrip() else "\n"


def _as_document(table: RecordTable) -> RecordTable:
    table.may_be_document = True
    return table


def _starts_with_value(head: str) -> bool:
    return JsonStream([head]).value().problem is None


def _container(
    members: dict[str, Any], chunks: Chunks, expected: Collection[str]
) -> RecordTable | None:
    """Gives the table of an object that holds records, and None for one that is a record."""
    values = list(members.values())
    are_objects = bool(values) and all(isinstance(each, dict) and each for each in values)
    if are_objects and all(key.isdecimal() for each in values for key in each):
        is_known = any(key in expected for key in members)
        return tables.JsonColumns(chunks) if is_known or len(values) > 1 else None
    if isinstance(members.get("columns"), list) and _holds_lists(members.get("data")):
        return tables.JsonColumns(chunks)
    if any(key in expected for key in members):
        return None
    if any(wraps(key, value, expected) for key, value in members.items()):
        return tables.JsonWrapped(chunks, expected)
    if 2 * sum(is_record(each, expected) for each in values) > len(values):
        return tables.JsonKeyed(chunks)
    are_ids = len(values) > 1 and all(re.search(r"\d", key) for key in members)
    if are_ids and are_objects and all(each.keys() & values[0].keys() for each in values):
        return tables.JsonKeyed(chunks)
    return None


def _holds_lists(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _first_members(head: str) -> dict[str, Any]:
    """Gives the first members of the object that a file is, and none if another follows it.

    Of a member that is broken or goes on beyond the head, there is only a beginning.
    """
    stream, members = JsonStream([head]), dict[str, Any]()
    stream.take("{")
    while len(members) < _MEMBERS_JUDGED:
        key = stream.value().value
        if not (isinstance(key, str) and stream.take(":")):
            break
        value, _, written = stream.value()
        members[key] = _beginning(stream) if written is None else value
        if written is None:
            break
        if stream.take("}"):
            return {} if stream.peek() not in ("", "`") else members
        stream.take(",")
    return members


def _beginning(stream: JsonStream, depth: int = 2) -> Any:
    if depth and stream.take("["):
        value, _, written = stream.value()
        return [_beginning(stream, depth - 1) if written is None else value]
    text = stream.ahead()
    keys = _INNER_KEY.findall(text) if text.startswith("{") else []
    if keys and keys[0].isdecimal():  # a column's row numbers, between which other keys may stand
        keys = keys[:1]
    return dict.fromkeys(keys) or None

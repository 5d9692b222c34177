"""JSON Lines, JSON arrays, also inside an object, and objects in a row as jq prints them."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import ijson

from tokviz.engine.errors import Damaged
from tokviz.engine.text.files import Chunks, lines_in
from tokviz.engine.text.tables.base import Row, Table

_ARRAY = re.compile(r'\s*\[\s*(null\s*,\s*)*(\[\s*)?\{\s*["}]')
_STRINGS = re.compile(r'\s*\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*"')
_OBJECT = re.compile(r'\s*\{\s*"')
_RECORD = re.compile(r'\s*(\[\s*)?\{\s*"')  # an object, or a list of messages
_LINES_JUDGED = 50
_WRAPPING_KEYS = ("data", "rows", "records", "examples", "instances")
_NOT_A_NUMBER = re.compile(r'(?<=\w":)\s*(NaN|-?Infinity)')
# An escaped backslash, a pair of surrogates, or in the group a lone one.
_ESCAPES = re.compile(r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..))")


def recognise(head: str, is_whole: bool, chunks: Chunks, expected: Collection[str]) -> Table | None:
    """`expected` are the fields that would hold the text."""
    lines = [line for line in head.split("\n", 4 * _LINES_JUDGED) if line.strip()][:_LINES_JUDGED]
    if _ARRAY.match(head) and not (len(lines) > 1 and _is_json(lines[0])):
        return JsonValues(chunks, "a JSON array", "item")
    if _STRINGS.match(head):
        return JsonStrings(chunks, "a JSON array", "item")
    if key := _wrapping_key(head, expected):
        return JsonValues(chunks, "a JSON array", f"{key}.item", key)
    if _are_records(lines, is_whole):
        return JsonLines(chunks)
    if _OBJECT.match(head) and _starts_with_whole_objects(head):
        return JsonValues(chunks, "JSON objects", "")
    return None


def _wrapping_key(head: str, expected: Collection[str]) -> str | None:
    """That of the records in `{"data": [...]}`, unless the object is itself a record."""
    if not _OBJECT.match(head):
        return None
    own_keys, found = {field.partition(".")[0] for field in expected}, None
    with suppress(ijson.JSONError, UnicodeError, ArithmeticError):  # the head may end anywhere
        for prefix, event, _ in ijson.parse("".join(_made_strict([head])).encode()):
            if prefix in own_keys:
                return None
            if (prefix, event) == ("", "end_map"):
                return found if found and _is_json(head) else None  # and no other object follows
            key, _, rest = prefix.partition(".")
            if (rest, event) == ("item", "start_map") and key in _WRAPPING_KEYS:
                found = found or key
    return found


def _are_records(lines: list[str], is_whole: bool) -> bool:
    """Some lines may be broken, the first among them, and the last may go on beyond the head."""
    if not lines or lines[0].rstrip().endswith(("{", "[", ",")):  # one value on many lines
        return len(lines) == 1 and not is_whole and bool(_OBJECT.match(lines[0]))
    lines = [line for line in lines if line.strip() != "null"]
    records = [line for line in lines if _RECORD.match(line)]
    is_one_long_line = not is_whole and len(records) == len(lines) == 1
    return 2 * len(records) >= len(lines) and (is_one_long_line or any(map(_is_json, records)))


def _starts_with_whole_objects(head: str) -> bool:
    head = head.lstrip()
    try:
        _, end = json.JSONDecoder().raw_decode(head)
    except (ValueError, RecursionError):
        return False
    return head[end:].lstrip()[:1] in ("", "{")


def _is_json(line: str) -> bool:
    return _parsed(0, line).fields is not None


class JsonLines(Table):
    form, unit = "JSON Lines", "line"

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks

    def rows(self, start: int = 0) -> Iterator[Row]:
        lines = enumerate(lines_in(self._chunks), 1)
        filled = ((number, line) for number, line in lines if line and not line.isspace())
        return (_parsed(number, line) for number, line in islice(filled, start, None))


def _parsed(number: int, line: str) -> Row:
    try:
        # Files that were joined with `cat` keep their byte-order marks.
        return _row(number, json.loads(line.removeprefix("\ufeff"), strict=False), line + "\n")
    except (ValueError, RecursionError):
        return Row(number, None, "is not JSON", line + "\n")


class JsonValues(Table):
    def __init__(self, chunks: Chunks, form: str, prefix: str, inside: str | None = None) -> None:
        self._chunks, self.form, self._prefix, self.inside = chunks, form, prefix, inside

    def rows(self, start: int = 0) -> Iterator[Row]:
        values = islice(enumerate(self._values(), 1), start, None)
        return (_row(number, _with_floats(value)) for number, value in values)

    def _values(self) -> Iterator[Any]:
        found = ijson.sendable_list()
        parser = ijson.items_coro(found, self._prefix, multiple_values=True)
        try:
            # To ijson, an empty chunk is the end.
            for chunk in filter(None, _made_strict(self._chunks)):
                parser.send(chunk.encode())
                yield from found
                found.clear()
            parser.close()
        except (ijson.JSONError, UnicodeError, ArithmeticError) as error:
            yield from found
            cause = str(error).partition("\n")[0].rpartition("error: ")[2].strip(". ")
            raise Damaged(f"the JSON is cut off or broken ({cause})") from None
        yield from found


class JsonStrings(JsonValues):
    """Each string is the `text` of a record, as in the datasets library."""

    def rows(self, start: int = 0) -> Iterator[Row]:
        for row in super().rows(start):
            yield row._replace(problem=None) if isinstance(row.value, str) else row


def _made_strict(chunks: Chunks) -> Iterator[str]:
    """Python's json writes NaN and lone surrogates, and ijson would stop at the first of them."""
    rest = ""
    for chunk in chain(chunks, [None]):
        text = rest + (chunk or "")
        end = len(text) if chunk is None else text.rfind(",") + 1
        text, rest = text[:end], text[end:]
        if "NaN" in text or "Infinity" in text:
            text = _NOT_A_NUMBER.sub("null", text)
        yield _ESCAPES.sub(lambda found: "\ufffd" if found[1] else found[0], text)


def _with_floats(value: Any) -> Any:
    """ijson gives decimals. Its own option for floats refuses integers such as 64-bit hashes."""
    if isinstance(value, dict):
        return {key: _with_floats(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_floats, value))
    return float(value) if isinstance(value, Decimal) else value


def _row(position: int, value: Any, written: str | None = None) -> Row:
    is_chat = isinstance(value, list) and value and isinstance(value[0], dict)
    if isinstance(value, dict) or is_chat:
        return Row(position, value, None, written)
    return Row(position, value, "is null" if value is None else "is not a JSON object", written)

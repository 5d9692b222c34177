"""The ways that JSON holds records: on lines, in an array, in an object, or one after another."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.corpus.tables.base import (
    TOO_DEEP,
    TOO_LONG,
    TOO_MANY,
    RecordTable,
    Row,
    has_too_many_values,
    written_lines,
)
from tokviz.engine.corpus.tables.json_stream import NOT_JSON, JsonStream, Parsed, checked
from tokviz.engine.corpus.tables.splits import split_in
from tokviz.engine.files.decoding import Chunks

LINES, ARRAY, KEYED, OBJECTS = "JSON Lines", "a JSON array", "JSON keyed by id", "JSON objects"
RECORD_START = re.compile(r"""[\s\ufeff]*(\[\s*)?\{\s*["']""")  # or a list of messages
REMARKS = ("#", "//", "```")  # how a line starts that is a comment or a Markdown fence
_LINE_END = re.compile("[\r\n]")
_WRAPPING_KEYS = ("data", "rows", "records", "examples", "instances")
_FIRST_KEY = re.compile(r'[\[\s]*\{\s*"([^"\\]*)"')
_STRING = r'"(?:[^"\\\n]|\\.){0,200}"'
_MOST_KEYS = 50
_DECODER = json.JSONDecoder(strict=False)


class JsonLines(RecordTable):
    form, unit = LINES, "line"

    def __init__(self, chunks: Chunks, newline: str, has_strings: bool = False) -> None:
        self._chunks, self._newline, self._has_strings = chunks, newline, has_strings

    def rows(self, start: int = 0) -> Iterator[Row]:
        lines = enumerate(written_lines(self._chunks, self._newline), 1)
        filled = ((number, line) for number, line in lines if line is None or not line.isspace())
        for number, line in islice(filled, start, None):
            yield _row(number, parsed_line(line), self._has_strings)


def parsed_line(line: str | None) -> Parsed:
    """Reads a line of `written_lines`, or says what keeps it from being JSON."""
    if line is None:
        return Parsed(None, TOO_LONG)
    if has_too_many_values(line):
        return Parsed(None, TOO_MANY, line)
    text = line.removeprefix("\ufeff")  # files that were joined keep their byte-order marks
    try:
        return checked(_DECODER.decode(text), line)
    except RecursionError:
        return Parsed(None, TOO_DEEP, line)
    except ValueError as error:
        rest = ""
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            rest = text[error.pos :]
        causes = {
            ": another record follows on the same line": bool(RECORD_START.match(rest)),
            ": it ends with a comma": text.rstrip().endswith(("},", "],")),
            ": it has Python's single quotes": text.lstrip("[ ").startswith("{'"),
            ": it is a comment or a Markdown fence": text.lstrip().startswith(REMARKS),
        }
        return Parsed(None, NOT_JSON + next(filter(causes.get, causes), ""), line)


class _Streamed(RecordTable):
    """A table that is read one JSON value at a time.

    A broken record reaches to the next one, which is known by a key that the others have.
    """

    def __init__(self, chunks: Chunks) -> None:
        self._stream = JsonStream(chunks)
        self._count = 0
        self._keys: set[str] = set()
        self._has_strings = False

    def rows(self, start: int = 0) -> Iterator[Row]:
        yield from islice(chain(self._remarks(), self._rows(), self._remarks()), start, None)
        if self._stream.damage or self._stream.peek():
            raise self._broken()

    def _rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def _remarks(self) -> Iterator[Row]:
        """Gives a bad row for each comment or Markdown fence that stands around the JSON."""
        while self._stream.ahead().startswith(REMARKS):
            yield self._numbered(parsed_line(self._stream.skip_to(_LINE_END)))

    def _broken(self) -> Damaged:
        return self._stream.damage or Damaged("the JSON is cut off or broken")

    def _record(self, boundary: str) -> Row:
        """Reads one record. In the pattern of the `boundary`, START is the start of the next."""
        parsed = self._stream.value()
        if parsed.written is None:
            parsed = self._skipped(parsed.problem, boundary)
        elif isinstance(parsed.value, dict) and len(self._keys) < _MOST_KEYS:
            self._keys.update(islice(parsed.value, _MOST_KEYS))
        return self._numbered(parsed)

    def _skipped(self, problem: str | None, boundary: str) -> Parsed:
        """Moves past a record that cannot be read."""
        stream = self._stream
        own = _FIRST_KEY.match(stream.ahead())
        keys = "|".join(map(re.escape, [*self._keys, *(own.groups() if own else ())]))
        start = rf'[\[\s]*\{{\s*"(?:{keys})"' if keys else r'\s*["{\[]'
        written = stream.skip_to(re.compile(boundary.replace("START", start)))
        is_cut = stream.damage or (self.form != OBJECTS and problem == NOT_JSON)
        if not stream.peek() and is_cut:
            raise self._broken()
        return Parsed(None, problem, written)

    def _numbered(self, parsed: Parsed) -> Row:
        self._count += 1
        return _row(self._count, parsed, self._has_strings)

    def _ended(self, row: Row, closer: str) -> Row:
        """Moves past the comma after a record. A mistake there is the record's."""
        stream, problem = self._stream, None
        if stream.take(","):
            while stream.take(",") or (stream.peek() == closer and not problem):
                problem = "is followed by a stray comma"
        elif stream.peek() not in (closer, ""):
            problem = "is not followed by a comma"
        return row._replace(problem=row.problem or problem) if problem else row

    def _items(self) -> Iterator[Row]:
        """Reads an array whose opening bracket comes next."""
        stream = self._stream
        stream.take("[")
        self._has_strings = stream.peek() == '"'
        boundary = rf",START|\]\s*(,\s*{_STRING}\s*:\s*\[START|\}}?\s*\Z)"
        while not stream.take("]"):
            if not stream.peek():
                raise self._broken()
            yield self._ended(self._record(boundary), "]")

    def _key(self) -> Parsed | None:
        """Reads the key of an object's next member with its colon, or gives None."""
        key = self._stream.value()
        return key if isinstance(key.value, str) and self._stream.take(":") else None


class JsonArray(_Streamed):
    form = ARRAY

    def _rows(self) -> Iterator[Row]:
        while self._stream.peek() == "[":
            yield from self._items()


class JsonObjects(_Streamed):
    """Objects that follow one another over several lines, as jq prints them."""

    form = OBJECTS

    def _rows(self) -> Iterator[Row]:
        while self._stream.peek() and not self._stream.ahead().startswith("```"):
            row = self._record(r"(?<=[\r\n])\{")
            if self._stream.take(","):
                row = row._replace(problem=row.problem or "is followed by a stray comma")
            yield row


class JsonKeyed(_Streamed):
    """An object with a record under each id."""

    form = KEYED

    def _rows(self) -> Iterator[Row]:
        stream, boundary = self._stream, rf",\s*{_STRING}\s*:START|\}}\s*\Z"
        stream.take("{")
        while not stream.take("}"):
            if key := self._key():
                row = self._record(boundary)._replace(key=key.written)
            else:
                row = self._numbered(self._skipped(NOT_JSON, boundary))
            yield self._ended(row, "}")


class JsonWrapped(_Streamed):
    """An object with arrays of records, such as `{"data": [...]}`, or one for each split."""

    form = ARRAY

    def __init__(self, chunks: Chunks, expected: Collection[str]) -> None:
        super().__init__(chunks)
        self._expected = expected
        self._read: list[str] = []
        self._has_more = False

    def note(self) -> str | None:
        if not self._has_more:
            return None
        return f"Read only the records under {first_few(self._read, 5)} in {{names}}."

    def _rows(self) -> Iterator[Row]:
        stream = self._stream
        stream.take("{")
        while not stream.take("}"):
            key = self._key()
            if key and stream.peek() == "[":
                yield from self._array(key.value)
            elif key and stream.value().written is not None:
                self._has_more = True
            else:
                raise self._broken()
            stream.take(",")

    def _array(self, key: str) -> Iterator[Row]:
        before, rows = self._count, self._items()
        first = list(islice(rows, 3))
        if any(wraps(key, [row.value], self._expected) for row in first) or _names_records(key):
            self._read.append(quoted(key))
            split = re.sub(r"\W", "_", key) if split_in(key) else None
            yield from (row._replace(split=split) for row in chain(first, rows))
        else:
            deque(rows, maxlen=0)
            self._has_more |= bool(first)
            self._count = before
            self._keys.clear()


class JsonColumns(_Streamed):
    """A table as pandas writes it by columns, or as `columns` and `data`. It is read whole."""

    form = OBJECTS

    def _rows(self) -> Iterator[Row]:
        table, problem, _ = self._stream.value()
        if problem:
            raise Damaged(f"the table {problem}, and is read whole unless it is JSON Lines")
        try:
            if isinstance(table.get("columns"), list):
                records = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
            else:
                ids = dict.fromkeys(chain.from_iterable(table.values()))
                records = [{name: cells.get(n) for name, cells in table.items()} for n in ids]
        except (TypeError, ValueError, AttributeError):
            raise Damaged("the rows of the table do not fit its columns") from None
        for number, record in enumerate(records, 1):
            yield Row(number, record, None, json.dumps(record, ensure_ascii=False))


def _names_records(key: str) -> bool:
    return key.lower() in _WRAPPING_KEYS or split_in(key) == key.lower()


def is_record(value: Any, expected: Collection[str]) -> bool:
    """Says whether a value is a chat, or has a field that records have.

    `content` does not count, as messages and the tokens in a tokenizer's files have that too.
    """
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], dict) and bool({"role", "from"} & set(value[0]))
    if not isinstance(value, dict) or "role" in value or "from" in value:
        return False
    return any(key in expected for key in value if key != "content")


def wraps(key: str, value: Any, expected: Collection[str]) -> bool:
    """Says whether this member of an object is an array of records."""
    if not isinstance(value, list) or not value:
        return False
    if _names_records(key) or split_in(key):
        first = value[0][0] if isinstance(value[0], list) and value[0] else value[0]
        return isinstance(first, dict) or (isinstance(value[0], str) and _names_records(key))
    return is_record(value[0], expected)


def _row(position: int, parsed: Parsed, has_strings: bool) -> Row:
    value, problem, written = parsed
    is_chat = isinstance(value, list) and value and isinstance(value[0], dict)
    if problem or isinstance(value, dict) or is_chat or (has_strings and isinstance(value, str)):
        return Row(position, value, problem, written)
    return Row(position, value, "is null" if value is None else "is not a JSON object", written)

"""What every container of records gives, and the limits of one record."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from tokviz.engine.common.errors import Damaged
from tokviz.engine.files.decoding import BAD_BYTES, Chunks, Decoder

Fields = dict[str, Any]

LONGEST_ROW = 32_000_000  # characters, as written
DEEPEST_ROW = 100  # lists and objects inside one another
MOST_MARKS = 4_000_000  # commas and opening brackets; a value can take 80 bytes for each
TOO_MANY = f"is over the limit of {MOST_MARKS:,} commas and brackets"
TOO_LONG = f"is over the limit of {LONGEST_ROW:,} characters"
TOO_DEEP = f"is nested beyond the limit of {DEEPEST_ROW} levels"


class Row(NamedTuple):
    position: int  # its line in the file, or its number there if it has no line; from 1
    value: Any
    problem: str | None = None  # why it cannot be read, worded to follow its place: "is not JSON"
    written: str | None = None  # as it stands in a text file, with any line end
    ends_file: bool = False  # the problem is then the file's, and nothing after it can be read
    key: str | None = None  # as written, in a file whose records are keyed by id
    split: str | None = None  # in a file that holds several

    @property
    def fields(self) -> Fields | None:
        """The record's fields, or None if it has a problem.

        A bare string or list of messages becomes the one field.
        """
        if self.problem:
            return None
        if isinstance(self.value, str):
            return {"text": self.value}
        return self.value if isinstance(self.value, dict) else {"messages": self.value}


class RecordTable:
    """The rows of one file. They can be read only once, as the file may be a pipe."""

    form: str  # "JSON Lines"
    unit = "record"  # what a row's position counts
    is_text = True  # whether the file can also be read raw
    may_be_document = False  # such as `package.json`, which is text unless it has a usual field
    doubt: str | None = None  # why its rows would be misread unless a column is named
    written_header = ""  # the line that a copy must start with
    decoder: Decoder | None = None

    def rows(self, start: int = 0) -> Iterator[Row]:
        """Leaves out the first `start` rows, as cheaply as the container allows."""
        raise NotImplementedError

    def keep_only(self, field: str) -> None:
        """Allows the rows still to come to lack the other fields, where that saves time."""

    def note(self) -> str | None:
        """Says what the file holds beside the rows read so far, with `{names}` for its name."""
        return None


def sound_rows(table: RecordTable, start: int = 0) -> Iterator[Row]:
    """Gives a row with bad bytes its problem. Where the file is damaged, a last row says so."""
    position, decoder = start, table.decoder
    try:
        for row in table.rows(start):
            position = row.position
            if decoder and decoder.has_bad_bytes and BAD_BYTES.search(row.written or ""):
                yield row._replace(problem=f"has bytes that are not {decoder.encoding}")
            else:
                yield row
    except Damaged as error:
        yield Row(position + 1, None, str(error), ends_file=True)


def written_lines(chunks: Chunks, newline: str) -> Iterator[str | None]:
    """Gives each line with its end, and None for one that is too long, without holding that.

    `newline` is the character that ends a line, or "" for any of LF, CRLF and CR.
    """
    pending: list[str] = []
    length, held = 0, ""
    for chunk in chunks:
        text = held + chunk
        held = "\r" if text.endswith("\r") else ""  # an LF may follow in the next chunk
        *lines, rest = _cut(text.removesuffix(held), newline)
        for line in lines:
            if length + len(line) > LONGEST_ROW:
                yield None
            else:
                yield "".join(pending) + line if length else line
            if length:
                pending, length = [], 0
        length += len(rest)
        if length <= LONGEST_ROW:
            pending.append(rest)
    if length or held:
        yield "".join(pending) + held if length <= LONGEST_ROW else None


def _cut(text: str, newline: str) -> list[str]:
    """Gives the whole lines, each with its end, and then the rest, which may be empty."""
    if newline:
        *lines, rest = text.split(newline)
        return [*(line + newline for line in lines), rest]
    lines = io.StringIO(text, newline="").readlines()
    return lines if lines and not text.endswith(("\n", "\r")) else [*lines, ""]


def has_too_many_values(written: str) -> bool:
    """Says, before JSON is parsed, whether its values could fill the memory."""
    return len(written) > MOST_MARKS and sum(map(written.count, ",[{")) > MOST_MARKS


def is_too_deep(value: object) -> bool:
    """Says whether lists and objects are nested beyond the limit, without recursion."""
    level = [value]
    for _ in range(DEEPEST_ROW + 1):
        nested = [each for each in level if isinstance(each, dict | list)]
        if not nested:
            return False
        level = []
        for each in nested:
            level += each.values() if isinstance(each, dict) else each
    return True

"""CSV and TSV. Prose and code have commas too, so a table needs a header and rows that fit it."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.wording import counted, first_few, quoted
from tokviz.engine.corpus.tables import base
from tokviz.engine.corpus.tables.base import TOO_LONG, RecordTable, Row, written_lines
from tokviz.engine.files.decoding import Chunks

_COLUMN_NAME = re.compile(r"[^\W\d][\w.:/#%()?\-]*( [\w.:/#%()?\-]+){0,3}|")
_ONE_WORD = re.compile(r"[^\W\d][\w.:/#%()\-]*|")
_LETTERS = re.compile(r"[^\W\d_]{2}|^[^\W\d_]$")  # more than the T and the Z of a time
_ESCAPED_CELL = re.compile(r'(?:^|\t)"[^"\t]*+(?:""[^"\t]*+)++"(?=\t|\r?$)', re.MULTILINE)
_ROWS_JUDGED = 100
_MOST_TITLE_ROWS = 6

csv.field_size_limit(2**31 - 1)  # by default, a cell of 131,072 characters is an error


class _Dialect(NamedTuple):
    delimiter: str
    has_quotes: bool = True  # in many TSV files, a quotation mark is just a character
    skips_spaces: bool = False  # after a delimiter, as in a file typed by hand


class _Cells(NamedTuple):
    line: int
    cells: list[str] | None  # None if its quotes are broken
    written: str | None  # None if it is too long


_DIALECTS = (_Dialect(","), _Dialect("\t"), _Dialect("\t", False), _Dialect(";"), _Dialect("|"))


class CsvTable(RecordTable):
    unit = "line"

    def __init__(self, chunks: Chunks, dialect: _Dialect, header: _Cells) -> None:
        self._chunks, self._dialect, self._header = chunks, dialect, header
        self.form = "TSV" if dialect.delimiter == "\t" else "CSV"
        self.written_header = header.written or ""
        self.names = [name.strip() for name in header.cells or ()]
        self._has_titles = False

    @property
    def has_short_names(self) -> bool:
        """Says whether each heading could be the name of a column, and no two are the same."""
        return all(map(_COLUMN_NAME.fullmatch, self.names)) and not _repeated(self.names)

    def note(self) -> str | None:
        return "Left out the lines above the header of {names}." if self._has_titles else None

    def rows(self, start: int = 0) -> Iterator[Row]:
        names = self.names
        for line, cells, written in islice(self._body(), start, None):
            if cells is None:
                problem = "has a quotation mark out of place" if written else TOO_LONG
                yield Row(line, None, problem, written)
            elif not _fits(cells, len(names)):
                problem = f"has {counted(len(cells), 'cell')} under {counted(len(names), 'column')}"
                yield Row(line, None, problem, written)
            elif self._repeats_header(cells, written or ""):
                yield Row(line, None, "repeats the header", written)
            else:
                yield Row(line, dict(zip(names, cells, strict=False)), None, written)

    def _repeats_header(self, cells: list[str], written: str) -> bool:
        """Tells where files were joined, each with its header and any byte-order mark."""
        if written.startswith("\ufeff"):
            return written[1:].strip() == self.written_header.strip()
        return cells == self._header.cells

    def _body(self) -> Iterator[_Cells]:
        for row in _Splitter(self._chunks, self._dialect, len(self.names), mends=True).rows():
            if row.line > self._header.line:
                yield row
            elif row.line < self._header.line and not (row.written or "").startswith("sep="):
                self._has_titles = True


def recognise(
    head: str, is_whole: bool, chunks: Chunks, expected: Collection[str], is_named_so: bool
) -> CsvTable | None:
    """Returns the table in the dialect that fits best, or None.

    An `expected` column, or the file's name, settles what its content leaves open.
    """
    best: tuple[tuple[bool, bool, bool, float], CsvTable] | None = None
    for dialect in _DIALECTS:
        if dialect.delimiter != "," and dialect.delimiter not in head[:4096]:
            continue
        if not dialect.has_quotes and _ESCAPED_CELL.search(head):  # only quoting writes that
            continue
        first = list(islice(_Splitter([head], dialect).rows(), _MOST_TITLE_ROWS))
        if not (header := _header(first, expected, is_named_so)):
            continue
        is_spaced = f"{dialect.delimiter} " in (header.written or "")
        table = CsvTable(chunks, dialect._replace(skips_spaces=is_spaced), header)
        names = table.names
        splitter = _Splitter([head], dialect._replace(skips_spaces=is_spaced), len(names))
        rows = list(islice(splitter.rows(), _ROWS_JUDGED))
        body = [row for row in (rows if is_whole else rows[:-1]) if row.line > header.line]
        fitting = [row.cells for row in body if row.cells and _fits(row.cells, len(names))]
        share = len(fitting) / len(body) if body else float(is_named_so or not is_whole)
        is_expected = _has_any(names, expected)
        if is_named_so or is_expected:
            is_table = share >= 0.5
        else:
            is_table = share >= 0.9 and len(fitting) >= 3
        if is_table or is_named_so or (sum(name in expected for name in names) > 1 and body):
            table.doubt = _doubt(names, fitting, is_expected)
            score = (is_expected, is_table and len(names) > 1, len(names) > 1, share)
            if not best or score > best[0]:
                best = score, table
    return best[1] if best else None


def _header(rows: list[_Cells], expected: Collection[str], is_named_so: bool) -> _Cells | None:
    """Finds the header row. Spreadsheets put titles above it, which fill fewer cells."""
    best, best_rank, widest = None, 0, 0
    for number, row in enumerate(rows):
        cells = row.cells or []
        names = [cell.strip() for cell in cells if cell.strip()]
        is_first, is_expected = number == 0, _has_any(names, expected)
        are_names = all(map(_COLUMN_NAME.fullmatch, names if is_named_so else cells))
        if len(names) <= widest or (_repeated(names) and not is_named_so):
            rank = 0
        elif len(names) == 1 and len(cells) == 1:
            is_heading = is_first and (is_named_so or names == ["text"])
            rank = 3 if is_expected and is_heading else int(is_heading)
        elif is_expected:
            rank = 3 if are_names or (is_named_so and widest < 2) else 0
        elif is_named_so:
            rank = 2 if len(names) > 1 and widest < 2 else int(is_first)
        else:
            rank = 2 if are_names and len(names) > 1 and is_first else 0
        if rank > best_rank:
            best, best_rank = row, rank
        widest = max(widest, len(names))
    if is_named_so and rows and not best:
        return rows[0]
    return best


def _doubt(names: list[str], body: list[list[str]], is_expected: bool) -> str | None:
    """Says why the first row cannot be trusted as the header, if there is a reason."""
    if repeated := _repeated(names):
        return f"its header has {quoted(repeated[0])} twice"
    if is_expected:
        return None
    columns = [(name, [row[n].strip() for row in body]) for n, name in enumerate(names) if name]
    is_like_a_row = any(name in cells or not _LETTERS.search(name) for name, cells in columns)
    is_above_numbers = any(
        any(cells) and not any(map(_LETTERS.search, cells)) for _, cells in columns
    )
    are_words = bool(names) and all(map(_ONE_WORD.fullmatch, names))
    if not is_like_a_row and (is_above_numbers or are_words):
        return None
    cells = first_few([quoted(name, 40) for name in names], 6)
    return f"its first line, {cells}, may be a row and not a header"


def _repeated(names: list[str]) -> list[str]:
    return [name for place, name in enumerate(names[:200]) if name and name in names[:place]]


def _has_any(names: list[str], expected: Collection[str]) -> bool:
    return any(name.strip() in expected or name.strip().lower() in expected for name in names)


def _fits(cells: list[str] | None, width: int) -> bool:
    return cells is not None and len(cells) >= width and not any(cells[width:])


class _Splitter:
    """Cuts a text into rows. A quotation mark that is never closed spoils only its own line.

    With `mends`, such a line of TSV is read as it stands, as TSV need have no quoting.
    """

    def __init__(
        self, chunks: Chunks, dialect: _Dialect, width: int = 0, mends: bool = False
    ) -> None:
        self._lines, self._dialect, self._width = written_lines(chunks, ""), dialect, width
        self._mends = mends and dialect.delimiter == "\t"
        self._taken: list[str | None] = []  # for the row in hand
        self._put_back = deque[str | None]()
        self._length = 0
        self._damage: Damaged | None = None

    def rows(self) -> Iterator[_Cells]:
        """Yields the rows that are not empty."""
        line, reader = 1, self._reader(self._feed())
        while True:
            self._taken, self._length = [], 0
            try:
                cells = next(reader, None)
            except csv.Error:
                cells = None
            taken = self._taken
            if not taken:
                break
            if cells is None or (len(taken) > 1 and self._has_swallowed_rows(cells)):
                self._put_back.extendleft(reversed(taken[1:]))
                taken, cells, reader = taken[:1], None, self._reader(self._feed())
            written = None if taken[0] is None else "".join(filter(None, taken))
            is_empty = cells is not None and not any(cells) and cells != [""]  # a lone "" is a row
            if not is_empty:
                if self._mends and written and len(taken) == 1 and not _fits(cells, self._width):
                    cells = self._as_it_stands(written)
                yield _Cells(line, cells, written)
            line += len(taken)
        if self._damage:
            raise self._damage

    def _reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self._dialect.delimiter,
            quoting=csv.QUOTE_MINIMAL if self._dialect.has_quotes else csv.QUOTE_NONE,
            skipinitialspace=self._dialect.skips_spaces,
            strict=True,
        )

    def _feed(self) -> Iterator[str]:
        """Gives the lines, and ends early where a row grows too long."""
        while self._length <= base.LONGEST_ROW:
            try:
                line = self._put_back.popleft() if self._put_back else next(self._lines, "")
            except Damaged as error:
                self._damage, line = error, ""
            if line == "":
                return
            self._taken.append(line)
            if line is None:
                return
            self._length += len(line)
            yield line if line.strip(" \r\n") or len(self._taken) > 1 else "\n"

    def _has_swallowed_rows(self, cells: list[str]) -> bool:
        """Says whether two stray marks have made one cell of lines that are each a row."""
        if self._width < 2 or (_fits(cells, self._width) and not self._mends):
            return False
        lines = (line for line in self._taken if line and line.strip())
        return all(_fits(self._as_it_stands(line), self._width) for line in lines)

    def _as_it_stands(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._dialect.delimiter)

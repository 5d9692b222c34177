"""CSV and TSV. Prose and code have commas too, so a table needs a header and rows that fit it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from tokviz.engine.text.files import Chunks, lines_in
from tokviz.engine.text.tables.base import Row, Table
from tokviz.engine.wording import counted

_COLUMN_NAME = re.compile(r"[^\W\d][\w.:/#%()?\-]*( [\w.:/#%()?\-]+){0,3}|")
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
    written: str


_DIALECTS = (_Dialect(","), _Dialect("\t"), _Dialect("\t", False), _Dialect(";"), _Dialect("|"))


class CsvTable(Table):
    unit = "line"

    def __init__(self, chunks: Chunks, dialect: _Dialect, header: _Cells) -> None:
        self._chunks, self._dialect, self._header = chunks, dialect, header
        self.form = "TSV" if dialect.delimiter == "\t" else "CSV"
        self.written_header = header.written

    def rows(self, start: int = 0) -> Iterator[Row]:
        names = [name.strip() for name in self._header.cells or ()]
        body = (row for row in _split(self._chunks, self._dialect) if row.line > self._header.line)
        for line, cells, written in islice(body, start, None):
            if cells is None:
                yield Row(line, None, "has a quotation mark out of place", written)
            elif not _fits(cells, names):
                problem = f"has {counted(len(cells), 'cell')} under {counted(len(names), 'column')}"
                yield Row(line, None, problem, written)
            elif cells != self._header.cells:  # as where several files were joined
                yield Row(line, dict(zip(names, cells, strict=False)), None, written)
            else:
                yield Row(line, None, "repeats the header", written)


def recognise(
    head: str, is_whole: bool, chunks: Chunks, expected: Collection[str], is_named_so: bool
) -> Table | None:
    """An `expected` column, or the file's name, settles what its content leaves open."""
    best: tuple[tuple[bool, float], CsvTable] | None = None
    for dialect in _DIALECTS:
        if dialect.delimiter != "," and dialect.delimiter not in head[:4096]:
            continue
        first = list(islice(_split([head], dialect), _MOST_TITLE_ROWS))
        if not (header := _header(first, expected, is_named_so)):
            continue
        dialect = dialect._replace(skips_spaces=f"{dialect.delimiter} " in header.written)
        rows = list(islice(_split([head], dialect), _ROWS_JUDGED))
        body = [row for row in (rows if is_whole else rows[:-1]) if row.line > header.line]
        names = header.cells or []
        fitting = sum(_fits(row.cells, names) for row in body)
        share = fitting / len(body) if body else float(is_named_so or not is_whole)
        is_likely = is_named_so or _has_any(names, expected)
        if share >= 0.5 if is_likely else share >= 0.9 and fitting >= 3:
            score = (len(names) > 1, share)
            if not best or score > best[0]:
                best = score, CsvTable(chunks, dialect, header)
    return best[1] if best else None


def _header(rows: list[_Cells], expected: Collection[str], is_named_so: bool) -> _Cells | None:
    """Spreadsheets put titles above it, which fill fewer cells."""
    best, best_rank, widest = None, 0, 0
    for number, row in enumerate(rows):
        cells = row.cells or []
        names = [cell.strip() for cell in cells if cell.strip()]
        is_first, is_expected = number == 0, _has_any(names, expected)
        are_names = all(map(_COLUMN_NAME.fullmatch, names if is_named_so else cells))
        if len(names) <= widest or len(set(names)) < len(names):
            rank = 0
        elif len(names) == 1 and len(cells) == 1:
            rank = int(is_first and are_names and (is_named_so or names == ["text"]))
        elif is_expected:
            rank = 3 * (are_names or (is_first and is_named_so))
        else:
            rank = 2 * (are_names and len(names) > 1 and (is_first or (is_named_so and widest < 2)))
        if rank > best_rank:
            best, best_rank = row, rank
        widest = max(widest, len(names))
    return best


def _has_any(names: list[str], expected: Collection[str]) -> bool:
    return any(name.strip() in expected or name.strip().lower() in expected for name in names)


def _fits(cells: list[str] | None, names: list[str]) -> bool:
    return cells is not None and len(cells) >= len(names) and not any(cells[len(names) :])


def _split(chunks: Chunks, dialect: _Dialect) -> Iterator[_Cells]:
    """Empty rows are left out."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in lines_in(chunks):
            for part in io.StringIO(line + "\n", newline="") if "\r" in line else [line + "\n"]:
                taken.append(part)
                yield part

    reader = csv.reader(
        lines(),
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.skips_spaces,
        strict=True,
    )
    while True:
        line, cells = reader.line_num + 1, None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            pass
        if cells is None or any(cells):
            yield _Cells(line, cells, "".join(taken))
        taken.clear()

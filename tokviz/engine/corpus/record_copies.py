"""Copies chosen records to a new file, unchanged."""

import io
import json
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.records import FileRecords, require_unchanged, table_of
from tokviz.engine.corpus.sources import Corpus
from tokviz.engine.corpus.tables.arrow_tables import ArrowTable
from tokviz.engine.corpus.tables.base import RecordTable, Row, sound_rows
from tokviz.engine.corpus.tables.json_tables import ARRAY, KEYED, LINES, OBJECTS
from tokviz.engine.files.output_kinds import COMPRESSED_SUFFIXES

_SUFFIXES = {
    LINES: ".jsonl", KEYED: ".json", ARRAY: ".json", "CSV": ".csv", "TSV": ".tsv",
    "Parquet": ".parquet", "Arrow": ".arrow", "plain text": ".txt",
}  # fmt: skip
_FORM_BY_SUFFIX = {suffix: form for form, suffix in _SUFFIXES.items()} | {".ndjson": LINES}
_JSON_FORMS = (LINES, ARRAY, KEYED, OBJECTS)
_STRING_OR_BREAK = re.compile(r"""("(?:[^"\\]|\\.)*+")|[\r\n]\s*""")
_PACKED_SUFFIXES = (*COMPRESSED_SUFFIXES, ".zip")
_GROUP_BYTES = 2**25  # of a Parquet file's row groups

_Tables = Iterator[tuple[int, RecordTable]]  # each with the number of its first record


def copy_records(
    corpus: Corpus, files: list[FileRecords], numbers: Container[int], target: Path
) -> Iterator[bytes]:
    """Yields the content for `target`.

    `files` are those of the `RecordReader` that gave the numbers.
    """
    form, tables = form_of_copy(files, target), _tables(corpus, files)
    if form in ("Parquet", "Arrow"):
        return _columnar(tables, numbers, form)
    if form in (ARRAY, KEYED):
        return _encoded(_bracketed(tables, numbers, form), files, form)
    return _encoded(_with_line_ends(_lines(tables, numbers, form)), files, form)


def names_a_file(target: Path) -> bool:
    """Says whether the name promises a file of records, so that it is no name for a folder."""
    return target.suffix.lower() in (*_FORM_BY_SUFFIX, *_PACKED_SUFFIXES)


def own_suffix(files: list[FileRecords]) -> str:
    """Gives the suffix under which a copy keeps the form of these files."""
    return _SUFFIXES[_own_form(files)]


def _own_form(files: list[FileRecords]) -> str:
    forms = {each.form for each in files}
    return forms.pop() if len(forms) == 1 and forms != {OBJECTS} else LINES


def form_of_copy(files: list[FileRecords], target: Path) -> str:
    """Chooses the form for `target`, or refuses it.

    Anything can be copied as JSON. Another form holds only the records that came in it.
    """
    forms, suffix, own = {each.form for each in files}, target.suffix.lower(), _own_form(files)
    if suffix in _PACKED_SUFFIXES:
        raise TokvizError(f"Cannot write {target}: copies are not compressed. Drop the {suffix}.")
    if suffix == ".json" and (forms == {LINES} or (own == KEYED and len(files) == 1)):
        return own
    form = _FORM_BY_SUFFIX.get(suffix, own)
    if form not in (LINES, ARRAY, own) and not forms | {form} <= {"Parquet", "Arrow"}:
        raise TokvizError(
            f"Cannot write {target}: records from {' and '.join(sorted(forms))} would be changed "
            f"as {form}. Name the file .jsonl."
        )
    return form


def _tables(corpus: Corpus, files: list[FileRecords]) -> _Tables:
    for each in files:
        with each.open(corpus) as file:
            yield each.first, table_of(file)
        require_unchanged(each)  # also while it was being copied


def _chosen(table: RecordTable, first: int, numbers: Container[int]) -> Iterator[Row]:
    return (row for number, row in enumerate(sound_rows(table), first) if number in numbers)


def _encoded(parts: Iterator[str], files: list[FileRecords], form: str) -> Iterator[bytes]:
    """Gives back the bytes that were read. Records that change their form become UTF-8."""
    encodings = {each.encoding for each in files if each.encoding != "ascii"}
    encoding = "utf-8"
    if len(encodings) == 1 and all(each.form == form for each in files):
        encoding = encodings.pop()
        yield next(each.mark for each in files if each.encoding == encoding)
    for part in parts:
        try:
            yield part.encode(encoding, "surrogateescape")
        except UnicodeError:
            raise _unreadable() from None


def _lines(tables: _Tables, numbers: Container[int], form: str) -> Iterator[str]:
    header = None
    for first, table in tables:
        if table.form != form:
            yield from (
                f"{_on_one_line(_as_json(table, row))}\n" for row in _chosen(table, first, numbers)
            )
            continue
        if header is None:
            yield (header := table.written_header)
        elif table.written_header.strip() != header.strip():
            raise _other_columns()
        yield from map(_as_written, _chosen(table, first, numbers))


def _with_line_ends(lines: Iterator[str]) -> Iterator[str]:
    """Ends the last line of a file if it has no end and another line follows it."""
    is_ended = True
    for line in filter(None, lines):
        yield line if is_ended else "\n" + line
        is_ended = line.endswith(("\n", "\r"))


def _bracketed(tables: _Tables, numbers: Container[int], form: str) -> Iterator[str]:
    opener, closer = "{}" if form == KEYED else "[]"
    yield opener
    rows = ((table, row) for first, table in tables for row in _chosen(table, first, numbers))
    for count, (table, row) in enumerate(rows):
        key = f"{row.key}: " if form == KEYED else ""
        comma = "," if count else ""
        yield f"{comma}\n{key}{_as_json(table, row)}"
    yield f"\n{closer}\n"


def _as_written(row: Row) -> str:
    if row.written is None:
        raise _unreadable()
    return row.written


def _as_json(table: RecordTable, row: Row) -> str:
    if table.form in _JSON_FORMS:
        return _as_written(row).removeprefix("\ufeff").strip()
    if row.problem:
        raise _unreadable()
    try:
        text = json.dumps(row.value, ensure_ascii=False)
    except TypeError as error:
        raise TokvizError(f"Cannot copy the records: {error}. Name the file .parquet.") from None
    return text.encode(errors="backslashreplace").decode()  # which escapes a lone surrogate


def _on_one_line(written: str) -> str:
    """Takes the line breaks out of JSON, and leaves each string and number as it was spelled."""
    return _STRING_OR_BREAK.sub(lambda found: (found[1] or "").replace("\n", "\\n"), written)


def _unreadable() -> TokvizError:
    return TokvizError(
        "Cannot copy a row that cannot be read. Mend it, or do not ignore the rule bad-row."
    )


def _columnar(tables: _Tables, numbers: Container[int], form: str) -> Iterator[bytes]:
    import pyarrow
    from pyarrow import ipc, parquet

    sink, writer = io.BytesIO(), None
    for batches in _groups(tables, numbers):
        if writer is None:
            schema = batches[0].schema
            writer = (parquet.ParquetWriter if form == "Parquet" else ipc.new_stream)(sink, schema)
        if not all(batch.schema.equals(schema) for batch in batches):
            raise _other_columns()
        writer.write_table(pyarrow.Table.from_batches(batches))
        yield sink.getvalue()
        sink.seek(0)  # pyarrow counts its own position, so what was given out need not be kept
        sink.truncate()
    if writer:
        writer.close()
    yield sink.getvalue()


def _groups(tables: _Tables, numbers: Container[int]) -> Iterator[list[Any]]:
    group, size = list[Any](), 0
    for first, table in tables:
        assert isinstance(table, ArrowTable)
        for before, batch in table.batches():
            if batch.num_rows:
                batch = batch.filter([first + before + n in numbers for n in range(batch.num_rows)])
            group.append(batch)
            if (size := size + batch.nbytes) >= _GROUP_BYTES:
                yield group
                group, size = [], 0
    if group:
        yield group


def _other_columns() -> TokvizError:
    return TokvizError("Cannot copy the records: the files' columns differ. Name the file .jsonl.")

"""Copies chosen records to a new file, unchanged."""

import io
import json
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from tokviz.engine.errors import TokvizError
from tokviz.engine.text.data_files import open_data
from tokviz.engine.text.records import FileRecords, table_of
from tokviz.engine.text.sources import Corpus
from tokviz.engine.text.tables.arrow_tables import ArrowTable
from tokviz.engine.text.tables.base import Row, Table, sound_rows

_LINES, _ARRAY = "JSON Lines", "a JSON array"
_FORM_BY_SUFFIX = {
    ".jsonl": _LINES, ".ndjson": _LINES, ".json": _ARRAY, ".csv": "CSV", ".tsv": "TSV",
    ".parquet": "Parquet", ".arrow": "Arrow", ".txt": "plain text",
}  # fmt: skip
_PACKED_SUFFIXES = (".gz", ".zst", ".xz", ".bz2", ".zip")
_GROUP_BYTES = 2**25  # of a Parquet file's row groups

_Tables = Iterator[tuple[int, Table]]  # each with the number of its first record


def copy_records(
    corpus: Corpus, files: list[FileRecords], numbers: Container[int], target: Path
) -> Iterator[bytes]:
    """The content for `target`. `files` are those of the `RecordReader` that gave the numbers."""
    form, tables = form_of_copy(files, target), _tables(corpus, files)
    if form in ("Parquet", "Arrow"):
        return _columnar(tables, numbers, form)
    parts = _array(tables, numbers) if form == _ARRAY else _lines(tables, numbers, form)
    return (part.encode(errors="backslashreplace") for part in parts)


def form_of_copy(files: list[FileRecords], target: Path) -> str:
    """Anything can be copied as JSON. Another form holds only the records that came in it."""
    forms, suffix = {each.form for each in files}, target.suffix.lower()
    if suffix in _PACKED_SUFFIXES:
        raise TokvizError(f"Cannot write {target}: copies are not compressed. Drop the {suffix}.")
    own = next(iter(forms)) if len(forms) == 1 and forms != {"JSON objects"} else _LINES
    form = own if (suffix, forms) == (".json", {_LINES}) else _FORM_BY_SUFFIX.get(suffix, own)
    if form not in (_LINES, _ARRAY, own) and not forms | {form} <= {"Parquet", "Arrow"}:
        raise TokvizError(
            f"Cannot write {target}: records from {' and '.join(sorted(forms))} would be changed "
            f"as {form}. Name the file .jsonl."
        )
    return form


def _tables(corpus: Corpus, files: list[FileRecords]) -> _Tables:
    for source, _, first, _ in files:
        with open_data(source.path, corpus.encoding, corpus.field) as file:
            yield first, table_of(file, corpus)


def _chosen(table: Table, first: int, numbers: Container[int]) -> Iterator[Row]:
    return (row for number, row in enumerate(sound_rows(table), first) if number in numbers)


def _lines(tables: _Tables, numbers: Container[int], form: str) -> Iterator[str]:
    header = None
    for first, table in tables:
        if table.form != form:
            yield from (f"{_as_json(table, row)}\n" for row in _chosen(table, first, numbers))
            continue
        if header is None:
            yield (header := table.written_header)
        elif table.written_header.strip() != header.strip():
            raise _other_columns()
        yield from (row.written or "" for row in _chosen(table, first, numbers))


def _array(tables: _Tables, numbers: Container[int]) -> Iterator[str]:
    yield "["
    values = (_as_json(table, row) for n, table in tables for row in _chosen(table, n, numbers))
    yield from (f"{',' * bool(count)}\n{value}" for count, value in enumerate(values))
    yield "\n]\n"


def _as_json(table: Table, row: Row) -> str:
    if table.form == _LINES:
        return (row.written or "").strip()
    try:
        return json.dumps(row.value, ensure_ascii=False)
    except TypeError as error:
        raise TokvizError(f"Cannot copy the records: {error}. Name the file .parquet.") from None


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

"""Parquet and Arrow, the formats of the Hub's data sets and of `save_to_disk`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from tokviz.engine.common.errors import Damaged
from tokviz.engine.corpus.tables.base import TOO_DEEP, RecordTable, Row, is_too_deep

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff"
_BATCH_ROWS = 256


def is_columnar(start: bytes) -> bool:
    is_stream = start.startswith(_ARROW_STREAM) and start[7:8] == b"\0"  # then a short length
    return is_stream or start.startswith((_PARQUET, _ARROW_FILE))


class ArrowTable(RecordTable):
    unit, is_text = "row", False

    def __init__(self, file: IO[bytes], start: bytes) -> None:
        self._file, self._start = file, start
        self.form = "Parquet" if start.startswith(_PARQUET) else "Arrow"
        self._field: str | None = None

    def keep_only(self, field: str) -> None:
        self._field = field

    def rows(self, start: int = 0) -> Iterator[Row]:
        with self._errors_named():
            for before, batch in self.batches(start):
                for offset in range(max(start - before, 0), batch.num_rows, _BATCH_ROWS):
                    yield from self._rows(batch.slice(offset, _BATCH_ROWS), before + offset + 1)

    def batches(self, start: int = 0) -> Iterator[tuple[int, Any]]:
        """Yields pyarrow's batches, each with the number of rows before it."""
        with self._errors_named():
            before, batches = self._parquet(start) if self.form == "Parquet" else (0, self._arrow())
            for batch in batches:
                batch.validate(full=True)  # or a garbled offset crashes the process
                yield before, batch
                before += batch.num_rows

    def _parquet(self, start: int) -> tuple[int, Iterator[Any]]:
        from pyarrow import parquet

        file = parquet.ParquetFile(self._file, buffer_size=2**20, pre_buffer=False)
        before, groups = 0, list(range(file.num_row_groups))
        while groups and before + (size := file.metadata.row_group(groups[0]).num_rows) <= start:
            before, groups = before + size, groups[1:]
        return before, file.iter_batches(_BATCH_ROWS, groups, use_threads=False)

    def _arrow(self) -> Iterator[Any]:
        from pyarrow import ipc

        if self._start.startswith(_ARROW_STREAM):
            yield from ipc.open_stream(self._file)
        else:
            file = ipc.open_file(self._file)
            yield from map(file.get_batch, range(file.num_record_batches))

    def _rows(self, batch: Any, first: int) -> Iterator[Row]:
        import pyarrow

        columns, readers = {}, {}
        for field, column in zip(batch.schema, batch.columns, strict=True):
            if not self._field or f"{self._field}.".startswith(f"{field.name}."):
                is_time = pyarrow.types.is_timestamp(column.type)  # Python has no nanoseconds
                columns[field.name] = (column.cast("string") if is_time else column).to_pylist()
                if reader := _json_reader(field):
                    readers[field.name] = reader
        for number in range(batch.num_rows):
            value, problem = {name: cells[number] for name, cells in columns.items()}, None
            try:
                value |= {name: read(value[name]) for name, read in readers.items()}
            except ValueError:
                problem = "has a cell that is not JSON, though its column's type says so"
            except RecursionError:
                problem = TOO_DEEP
            if readers and is_too_deep(value):
                problem = TOO_DEEP
            yield Row(first + number, value, problem)

    @contextmanager
    def _errors_named(self) -> Iterator[None]:
        import pyarrow

        try:
            yield
        except MemoryError:
            raise Damaged(f"the {self.form} data is garbled, or too large for the memory") from None
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
            raise Damaged(f"the {self.form} data is cut off or garbled") from None


def _json_reader(field: Any) -> Callable[[Any], Any] | None:
    """Gives what parses the `arrow.json` strings in a field's values, if it has any.

    The datasets library stores objects in this way wherever their keys differ from row to row.
    """
    import pyarrow

    kind = field.type
    unknown_extension = (field.metadata or {}).get(b"ARROW:extension:name")  # to an older pyarrow
    if getattr(kind, "extension_name", "") == "arrow.json" or unknown_extension == b"arrow.json":
        return lambda text: None if text is None else json.loads(text, strict=False)
    if pyarrow.types.is_struct(kind):
        readers = {each.name: reader for each in kind if (reader := _json_reader(each))}
        if readers:
            return lambda cell: cell and cell | {key: f(cell[key]) for key, f in readers.items()}
    elif hasattr(kind, "value_field") and (read := _json_reader(kind.value_field)):
        return lambda cell: cell and list(map(read, cell))
    return None

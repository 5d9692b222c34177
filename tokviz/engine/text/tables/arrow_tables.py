"""Parquet and Arrow, the formats of the Hub's data sets and of `save_to_disk`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from tokviz.engine.errors import Damaged
from tokviz.engine.text.tables.base import Row, Table

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff"
_BATCH_ROWS = 256


def is_columnar(start: bytes) -> bool:
    is_stream = start.startswith(_ARROW_STREAM) and start[7:8] == b"\0"  # then a short length
    return is_stream or start.startswith((_PARQUET, _ARROW_FILE))


class ArrowTable(Table):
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
                    values = self._values(batch.slice(offset, _BATCH_ROWS))
                    yield from (Row(n, each) for n, each in enumerate(values, before + offset + 1))

    def batches(self, start: int = 0) -> Iterator[tuple[int, Any]]:
        """pyarrow's batches, each with the number of rows before it."""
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

    def _values(self, batch: Any) -> list[dict[str, Any]]:
        import pyarrow

        columns = {}
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if not self._field or f"{self._field}.".startswith(f"{name}."):
                is_time = pyarrow.types.is_timestamp(column.type)  # Python has no nanoseconds
                columns[name] = (column.cast("string") if is_time else column).to_pylist()
        return [{name: each[n] for name, each in columns.items()} for n in range(batch.num_rows)]

    @contextmanager
    def _errors_named(self) -> Iterator[None]:
        import pyarrow

        try:
            yield
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError, MemoryError):
            raise Damaged(f"the {self.form} data is cut off or garbled") from None

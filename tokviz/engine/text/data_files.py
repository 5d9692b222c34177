"""Opens one data file by what it holds: unpacks it, decodes it, and finds its records."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

from tokviz.engine.errors import Damaged, TokvizError, reading
from tokviz.engine.text.fields import USUAL_FIELDS
from tokviz.engine.text.files import Decoder
from tokviz.engine.text.tables import csv_tables, json_tables
from tokviz.engine.text.tables.arrow_tables import ArrowTable, is_columnar
from tokviz.engine.text.tables.base import Table

_BLOCK_BYTES = 2**20
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def _open_zstd(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_COMPRESSIONS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
    "bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
}


class DataFile:
    """Has a `table` if it holds records. Read either that or its `chunks`, and only once."""

    def __init__(
        self, file: io.BufferedReader, path: Path, encoding: str | None, field: str | None
    ) -> None:
        self.path, self._file = path, file
        self.compression, self._unpacked = _unpacked(file)
        self.decoder = Decoder(str(path), encoding)
        self._bytes_given = 0
        self.head = ""  # the start of its text
        self.table: Table | None = None
        self._kept: list[str] | None = []  # what the table has read, while it may yet be read raw

        blocks = iter(self._block, b"")
        first = next(blocks, b"")
        if first.startswith(_LFS_POINTER):
            raise Damaged(
                "it is only a Git LFS pointer, which `git lfs pull` replaces with the data"
            )
        if is_columnar(first):
            self._rest: Iterator[str] = iter(())
            self.table = ArrowTable(self._seekable(chain([first], blocks)), first[:8])
        else:
            self._rest = self.decoder.chunks(chain([first], blocks))
            self.head = next(self._rest)
            self.table = self._text_table(len(first) < _BLOCK_BYTES, field)

    @property
    def bytes_read(self) -> int:
        return self._file.tell() if self._file.seekable() else self._bytes_given

    def chunks(self) -> Iterator[str]:
        """Its text as it stands. The table may have been sampled, until `settle_on_table`."""
        return chain([self.head], self._kept or (), self._rest)

    def settle_on_table(self) -> None:
        self._kept = None

    def _table_chunks(self) -> Iterator[str]:
        yield self.head
        for chunk in self._rest:
            if self._kept is not None:
                self._kept.append(chunk)
            yield chunk

    def _text_table(self, is_whole: bool, field: str | None) -> Table | None:
        head, chunks = self.head, self._table_chunks()
        expected = [*USUAL_FIELDS, field] if field else USUAL_FIELDS
        is_named_csv = bool({".csv", ".tsv"} & {each.lower() for each in self.path.suffixes})
        return json_tables.recognise(head, is_whole, chunks, expected) or csv_tables.recognise(
            head, is_whole, chunks, expected, is_named_csv
        )

    def _block(self) -> bytes:
        try:
            block = self._unpacked.read(_BLOCK_BYTES)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if not self.compression:
                raise
            if "too much memory" in str(error):
                raise TokvizError(
                    f"Cannot read {self.path}: it was packed with zstd's long window. "
                    "Unpack it with `zstd -d --long=31`."
                ) from None
            raise Damaged(f"the {self.compression} data is cut off or garbled") from None
        self._bytes_given += len(block)
        return block

    def _seekable(self, blocks: Iterator[bytes]) -> IO[bytes]:
        if self.compression or not self._file.seekable():
            return io.BytesIO(b"".join(blocks))
        self._file.seek(0)
        return self._file


def _unpacked(file: io.BufferedReader) -> tuple[str | None, IO[bytes]]:
    start = file.peek(16)
    for name, (magic, unpack) in _COMPRESSIONS.items():
        if re.match(magic, start):
            return name, cast(IO[bytes], unpack(file))
    return None, file


@contextmanager
def open_data(
    path: Path, encoding: str | None = None, field: str | None = None
) -> Iterator[DataFile]:
    with reading(path), path.open("rb") as file:
        yield DataFile(file, path, encoding, field)

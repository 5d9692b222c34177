"""Opens one data file by what it holds: unpacks it, decodes it, and finds its records."""

import io
import lzma
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO

from tokviz.engine.common.errors import Damaged, TokvizError, reading
from tokviz.engine.corpus.compressions import unpacked
from tokviz.engine.corpus.fields import RECORD_FIELDS
from tokviz.engine.corpus.tables import csv_tables, json_recognition
from tokviz.engine.corpus.tables.arrow_tables import ArrowTable, is_columnar
from tokviz.engine.corpus.tables.base import LONGEST_ROW, RecordTable
from tokviz.engine.files.decoding import Decoder

_BLOCK_BYTES = 2**20
_PIECE_BYTES = 2**14  # unpacked at a time, so that damage costs nothing before it
_TABLE_SUFFIXES = {
    ".json": ".json", ".jsonl": ".jsonl", ".ndjson": ".jsonl", ".csv": ".csv", ".tsv": ".csv",
}  # fmt: skip
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class DataFile:
    """An open file, with a `table` if it holds records.

    Read either that or its `chunks`, and only once.
    """

    def __init__(
        self, file: io.BufferedReader, path: Path, encoding: str | None, columns: Collection[str]
    ) -> None:
        self.path, self._file = path, file
        self.compression, self._unpacked = unpacked(file)
        self._expected = {*RECORD_FIELDS, *columns, *(name.partition(".")[0] for name in columns)}
        self._bytes_given = 0
        self._damage: Damaged | None = None  # to be raised after all that could be unpacked
        self.head = ""  # the start of its text
        self._kept: list[str] | None = []  # what the table has read, while it may yet be read raw

        blocks = iter(self._block, b"")
        first = next(blocks, b"")
        self._is_whole = len(first) < _BLOCK_BYTES and not self._damage
        self.decoder = Decoder(
            str(path), encoding, lambda: bool(self._text_table(first.decode("utf-8", "replace")))
        )
        if self._damage and not first:
            raise self._damage
        if first.startswith(_LFS_POINTER):
            raise Damaged(
                "it is only a Git LFS pointer, which `git lfs pull` replaces with the data"
            )
        self.is_text = not is_columnar(first)
        if not self.is_text:
            self._rest: Iterator[str] = iter(())
            self.table = ArrowTable(self._seekable(chain([first], blocks)), first[:8])
        else:
            self._rest = self._decoded(chain([first], blocks))
            self.head = next(self._rest)

    @cached_property
    def table(self) -> RecordTable | None:
        """Looks for records when first asked, as that takes longer than encoding a small file."""
        if table := self._text_table(self.head):
            table.decoder = self.decoder
        return table

    @property
    def bytes_read(self) -> int:
        is_plain = self.is_text and not self.compression  # which spares a system call for each row
        return self._bytes_given if is_plain or not self._file.seekable() else self._file.tell()

    @property
    def suffix(self) -> str:
        """Gives ".json", ".jsonl" or ".csv" if its name promises such a table, and otherwise ""."""
        names = [each.lower() for each in self.path.suffixes]
        last = names[-2:] if self.compression else names[-1:]
        return next((_TABLE_SUFFIXES[each] for each in last if each in _TABLE_SUFFIXES), "")

    @property
    def can_be_read_raw(self) -> bool:
        """Says whether all is still at hand that was read to sample the table."""
        return self._kept is not None

    def chunks(self) -> Iterator[str]:
        """Gives its text as it stands, with U+FFFD for bad bytes."""
        assert self._kept is not None
        return map(self.decoder.readable, chain([self.head], self._kept, self._rest))

    def settle_on_table(self) -> None:
        """Stops keeping the text that has been read, so the file can no longer be read raw."""
        self._kept = None

    def table_chunks(self) -> Iterator[str]:
        """Gives its text for a table, which must tell the rows that have bad bytes."""
        yield self.head
        length = 0
        for chunk in self._rest:
            length += len(chunk)
            if length > LONGEST_ROW:
                self.settle_on_table()
            if self._kept is not None:
                self._kept.append(chunk)
            yield chunk

    def _text_table(self, head: str) -> RecordTable | None:
        chunks, expected, suffix = self.table_chunks(), self._expected, self.suffix
        as_json = json_recognition.recognise(head, chunks, expected, suffix)
        if as_json and (suffix in (".json", ".jsonl") or head.lstrip().startswith(("{", "["))):
            return as_json
        as_csv = csv_tables.recognise(head, self._is_whole, chunks, expected, suffix == ".csv")
        if as_csv and not (as_json and as_csv.doubt):  # most lines of CSV may be JSON, in a cell
            return as_csv
        return as_json or json_recognition.as_named(head, chunks, suffix)

    def _decoded(self, blocks: Iterator[bytes]) -> Iterator[str]:
        yield from self.decoder.chunks(blocks)
        if self._damage:
            raise self._damage

    def _block(self) -> bytes:
        block = self._unpack_block() if self.compression else self._file.read(_BLOCK_BYTES)
        self._bytes_given += len(block)
        return block

    def _unpack_block(self) -> bytes:
        block = bytearray()
        try:
            while len(block) < _BLOCK_BYTES and not self._damage:
                if not (piece := self._unpacked.read1(min(_PIECE_BYTES, _BLOCK_BYTES))):
                    break
                block += piece
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if "too much memory" in str(error):
                raise TokvizError(
                    f"Cannot read {self.path}: it was packed with zstd's long window. "
                    "Unpack it with `zstd -d --long=31`."
                ) from None
            self._damage = Damaged(f"the {self.compression} data is cut off or garbled")
        return bytes(block)

    def _seekable(self, blocks: Iterator[bytes]) -> IO[bytes]:
        if self.compression or not self._file.seekable():
            return io.BytesIO(b"".join(blocks))
        self._file.seek(0)
        return self._file


@contextmanager
def open_data(
    path: Path, encoding: str | None = None, columns: Collection[str] = ()
) -> Iterator[DataFile]:
    """Opens a file. The `columns` that the user has named help to tell a table."""
    with reading(path), path.open("rb") as file:
        yield DataFile(file, path, encoding, columns)

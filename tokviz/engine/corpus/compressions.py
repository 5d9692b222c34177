"""Unpacks a file that its first bytes show to be compressed."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from functools import partial
from typing import IO, Any, Protocol


class Unpacked(Protocol):
    def read1(self, size: int, /) -> bytes: ...


class _Streams:
    """Unpacks xz or bz2 streams that follow one another, with any zeros between them.

    `lzma.open` and `bz2.open` take any damaged stream but the first for the end of the file.
    """

    def __init__(
        self, kind: type[lzma.LZMADecompressor | bz2.BZ2Decompressor], file: IO[bytes]
    ) -> None:
        self._kind, self._stream = kind, kind()
        self._blocks = iter(partial(file.read, io.DEFAULT_BUFFER_SIZE), b"")

    def read1(self, size: int, /) -> bytes:
        while True:
            data = b""
            if self._stream.eof:
                rest = (block.lstrip(b"\0") for block in self._blocks)
                data = self._stream.unused_data.lstrip(b"\0") or next(filter(None, rest), b"")
                if not data:
                    return b""
                self._stream = self._kind()
            elif self._stream.needs_input and not (data := next(self._blocks, b"")):
                raise EOFError
            if piece := self._stream.decompress(data, size):
                return piece


def _open_zstd(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_COMPRESSIONS: dict[str, tuple[bytes, Callable[[IO[bytes]], Unpacked]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd),
    "xz": (rb"\xfd7zXZ\0", partial(_Streams, lzma.LZMADecompressor)),
    "bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", partial(_Streams, bz2.BZ2Decompressor)),
}


def unpacked(file: io.BufferedReader) -> tuple[str | None, Unpacked]:
    """Gives the name of the file's compression, if it has one, and its content."""
    start = file.peek(16)
    for name, (magic, unpack) in _COMPRESSIONS.items():
        if re.match(magic, start):
            return name, unpack(file)
    return None, file

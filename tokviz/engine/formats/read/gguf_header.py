"""Reads the key-value header of a GGUF file, and none of its tensors.

The `gguf` package is not used because it takes seconds to open a vocabulary.
"""

import os
from struct import Struct
from typing import Any, BinaryIO

import numpy as np

from tokviz.engine.common.errors import Damaged, Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.json_nodes import MAX_BYTES

MAGIC = b"GGUF"
_NUMBERS = {
    0: "B",
    1: "b",
    2: "H",
    3: "h",
    4: "I",
    5: "i",
    6: "f",
    7: "?",
    10: "Q",
    11: "q",
    12: "d",
}
_STRING, _ARRAY = 8, 9


class _Reader:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.left = min(os.fstat(file.fileno()).st_size, MAX_BYTES)
        self.place = "the first bytes"
        version = self.take(8)[4:]
        self.order = ">" if version[:2] == b"\0\0" else "<"
        self.u32, self.u64 = Struct(f"{self.order}I"), Struct(f"{self.order}Q")
        if (number := self.u32.unpack(version)[0]) not in (2, 3):
            raise Unsupported(f"GGUF version {number}")

    def expect(self, size: int) -> None:
        if size > self.left:
            raise Damaged(f"the GGUF header is cut off, or a count is wrong, in {self.place}")

    def take(self, size: int) -> bytes:
        self.expect(size)
        self.left -= size
        return self.file.read(size)

    def number(self, layout: Struct) -> int:
        number: int = layout.unpack(self.take(layout.size))[0]
        return number

    def string(self) -> str:
        return self.take(self.number(self.u64)).decode(errors="replace")

    def values(self, kind: int, count: int, depth: int = 0) -> list[Any]:
        self.expect(count)
        if kind in _NUMBERS:
            layout = np.dtype(self.order + _NUMBERS[kind])
            return list(np.frombuffer(self.take(count * layout.itemsize), layout).tolist())
        if kind == _STRING:
            return [self.string() for _ in range(count)]
        if kind != _ARRAY or depth > 8:
            raise Damaged(f"{self.place} has the unknown type {kind}")
        return [
            self.values(self.number(self.u32), self.number(self.u64), depth + 1)
            for _ in range(count)
        ]


def read_header(file: BinaryIO) -> dict[str, Any]:
    reader = _Reader(file)
    reader.take(8)  # the number of tensors
    header = {}
    for _ in range(reader.number(reader.u64)):
        key = reader.string()
        reader.place = f"the entry {quoted(key)}"
        (header[key],) = reader.values(reader.number(reader.u32), 1)
    return header

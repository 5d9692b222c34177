"""Reads and writes safetensors files as streams, since a shard can be larger than the memory.

A file is 8 bytes with the length of a JSON header, the header, and the tensors' bytes in a row.
The safetensors library checks a file, but can write only what is held in memory.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

from tokviz.engine.common.errors import Damaged, reading
from tokviz.engine.vocabulary.embeddings import open_weights

_BLOCK_BYTES = 2**24
_METADATA = "__metadata__"


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    file: Path
    start: int  # of its bytes in the file
    size: int  # in bytes

    def blocks(self) -> Iterator[bytes]:
        with reading(self.file), self.file.open("rb") as file:
            file.seek(self.start)
            for done in range(0, self.size, _BLOCK_BYTES):
                wanted = min(_BLOCK_BYTES, self.size - done)
                if len(block := file.read(wanted)) < wanted:
                    raise Damaged(f"it ends within {self.name}")
                yield block


@dataclass(frozen=True)
class NewTensor:
    """A tensor to write: one of a file, perhaps with another shape and other bytes."""

    source: Tensor
    shape: tuple[int, ...]
    blocks: Callable[[], Iterable[bytes]]

    @property
    def size(self) -> int:
        return self.source.size * prod(self.shape) // max(prod(self.source.shape), 1)


def read_header(path: Path) -> tuple[list[Tensor], dict[str, str] | None]:
    """Gives a file's tensors in the order of their bytes, and its metadata."""
    with open_weights(path), path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(length))
    metadata, tensors = header.pop(_METADATA, None), []
    for name, entry in header.items():
        start, end = entry["data_offsets"]
        shape = tuple(entry["shape"])
        tensors.append(Tensor(name, entry["dtype"], shape, path, 8 + length + start, end - start))
    return sorted(tensors, key=lambda tensor: tensor.start), metadata


def file_content(tensors: Sequence[NewTensor], metadata: dict[str, str] | None) -> Iterator[bytes]:
    header: dict[str, object] = {_METADATA: metadata} if metadata else {}
    start = 0
    for each in tensors:
        offsets = (start, start + each.size)
        entry = {"dtype": each.source.dtype, "shape": each.shape, "data_offsets": offsets}
        header[each.source.name], start = entry, start + each.size
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)  # so that the tensors are aligned
    yield len(text).to_bytes(8, "little") + text
    for each in tensors:
        yield from each.blocks()

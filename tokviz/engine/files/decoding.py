"""Turns the bytes of users' files into text."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from tokviz.engine.common.errors import TokvizError, reading

Chunks = Iterable[str]  # one text, a part at a time

WINDOW_BYTES = 100 * 2**20  # the largest text file that the window opens
BAD_BYTES = re.compile("[\udc00-\udcff]+")  # how `Decoder.chunks` gives what does not decode
_MARKS = {
    "\ufeff".encode(name): name
    for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
}
_BLOCKS_JUDGED = 16
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1a]")


def _as_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    """Works as Python's `surrogateescape`, but for every byte, which UTF-16 needs."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("tokviz-bad-bytes", _as_bad_bytes)


class NotText(TokvizError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"Cannot read {name}: it is not text. If it is an archive, unpack it first. "
            "If it is text after all, name its encoding."
        )


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str  # exactly as stored, less any byte-order mark
    encoding: str
    note: str | None = None  # of a guess, or of bytes that were replaced


def encoding_of(data: bytes) -> str | None:
    """Names the encoding of bytes that have no byte-order mark, or gives None for no text."""
    if _is_utf8(data):
        return "utf-8"
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data), compat_names=False)["encoding"]
    if encoding and encoding.startswith(("utf-16", "utf-32")):  # as it names any array of ids
        text = data.decode(encoding, "replace")
        if _CONTROL.search(text) or not re.search("[ \n]", text):
            return None
    return encoding


def _is_utf8(data: bytes) -> bool:
    """Weighs valid characters against invalid bytes, since one stray byte misleads chardet."""
    valid = data.decode(errors="ignore")
    beyond_ascii = len(valid) - len(valid.encode("ascii", "ignore"))
    is_full_of_nuls = data.count(0, 0, 512) > 1 + min(len(data), 512) // 50
    return beyond_ascii >= len(data) - len(valid.encode()) and not is_full_of_nuls


def _has_lone_bad_row(data: bytes) -> bool:
    """Says whether all rows but one are UTF-8. A row ends with its line, or its JSON object."""
    rows = [row for row in re.split(rb"[\r\n]|\},", data) if row]
    return len(rows) > 1 and sum(row.decode(errors="ignore").encode() != row for row in rows) == 1


class Decoder:
    """Decodes one file, a block at a time, and remembers what it guessed or replaced."""

    def __init__(
        self, name: str, encoding: str | None = None, holds_records: Callable[[], bool] = bool
    ) -> None:
        self._name, self._holds_records = name, holds_records
        self._chosen = known_encoding(encoding) if encoding else None
        self.encoding = "ascii"  # until there is more than that
        self.mark = b""  # the byte-order mark that the file starts with
        self.guessed = self.has_bad_bytes = self.replaced = False

    @property
    def note(self) -> str | None:
        guess = f"{self._name} is not UTF-8. It was read as {self.encoding}, which is a guess."
        loss = f"{self._name} has bytes that are not {self.encoding}. They became U+FFFD."
        if self.guessed:
            return f"{guess} {loss}" if self.replaced else guess
        return loss if self.replaced else None

    def chunks(self, blocks: Iterable[bytes]) -> Iterator[str]:
        """Gives the text without its mark, and with `BAD_BYTES` for what does not decode."""
        rest = iter(blocks)
        block = next(rest, b"")
        mark = next(filter(block.startswith, _MARKS), b"")
        if mark and (not self._chosen or self._chosen.startswith("utf")):
            self.mark, self.encoding, block = mark, _MARKS[mark], block[len(mark) :]
        elif self._chosen:
            self.encoding = self._chosen.removesuffix("-sig")
        else:
            # ASCII fits most encodings, so the choice waits for the first block that is not.
            while block.isascii() and b"\0" not in block:
                yield block.decode()
                if not (block := next(rest, b"")):
                    return
            ahead = [] if _is_utf8(block) else list(islice(rest, _BLOCKS_JUDGED))
            self._choose(b"".join([block, *ahead]))
            rest = chain(ahead, rest)
        yield from self._decoded(chain([block], rest))

    def readable(self, chunk: str) -> str:
        """Puts U+FFFD in place of the bad bytes of a chunk."""
        if not self.has_bad_bytes:
            return chunk
        self.replaced = True
        return BAD_BYTES.sub(
            lambda bad: bytes(ord(c) - 0xDC00 for c in bad[0]).decode(self.encoding, "replace"),
            chunk,
        )

    def _choose(self, sample: bytes) -> None:
        if not _is_utf8(sample) and self._holds_records() and _has_lone_bad_row(sample):
            self.encoding = "utf-8"
        elif encoding := encoding_of(sample):
            self.encoding, self.guessed = encoding, encoding != "utf-8"
        else:
            raise NotText(self._name)

    def _decoded(self, blocks: Iterable[bytes]) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)("tokviz-bad-bytes")
        for block in chain(filter(None, blocks), [b""]):
            try:
                chunk = decoder.decode(block, final=not block)
            except UnicodeError as error:
                cause = f"Cannot read {self._name} as {self.encoding}: {error}."
                raise TokvizError(f"{cause} Choose another encoding.") from None
            try:
                chunk.encode()  # far quicker than a search
            except UnicodeError:
                self.has_bad_bytes = True
            yield chunk


def known_encoding(name: str) -> str:
    try:
        "a".encode(name)  # unlike a look-up, this refuses codecs such as base64
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise TokvizError(f"There is no text encoding called {name}. Try utf-8.") from None


def marked_encoding(data: bytes) -> str | None:
    """Names the codec that follows and removes the byte-order mark, if there is one."""
    name = _MARKS.get(next(filter(data.startswith, _MARKS), b""))
    if name is None:
        return None
    return "utf-8-sig" if name == "utf-8" else name[: len("utf-16")]


def read_text(path: Path, encoding: str | None = None, limit: int | None = None) -> TextFile:
    with reading(path):
        if limit and path.stat().st_size > limit:
            raise TokvizError(
                f"Cannot show {path}: it is over {limit >> 20} MB. Open a part of it, or measure "
                "all of it in the Compression view."
            )
        return decode_text(path.read_bytes(), str(path), encoding)


def decode_text(data: bytes, name: str, encoding: str | None = None) -> TextFile:
    decoder = Decoder(name, encoding)
    text = "".join(map(decoder.readable, decoder.chunks([data])))
    return TextFile(name, text, decoder.encoding, decoder.note)


def lines_in(chunks: Chunks) -> Iterator[str]:
    """Yields the lines, cut at LF alone, since JSON may hold U+2028 as it is."""
    pending: list[str] = []
    for chunk in chunks:
        *finished, rest = chunk.split("\n")
        if finished:
            yield "".join([*pending, finished[0]])
            yield from finished[1:]
            pending = []
        pending.append(rest)
    yield "".join(pending)

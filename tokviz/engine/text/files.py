"""Turns the bytes of users' files into text."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tokviz.engine.errors import TokvizError, reading

Chunks = Iterable[str]  # one text, a part at a time

WINDOW_BYTES = 100 * 2**20  # the largest text file that the window opens
_CERTAIN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")  # the last three have a mark
_PADDING = bytes(4)  # which binary files have, and no text
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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


class Decoder:
    """Decodes one file, a block at a time, and remembers what it guessed or replaced."""

    def __init__(self, name: str, encoding: str | None = None) -> None:
        self._name, self._is_chosen = name, bool(encoding)
        self.encoding = known_encoding(encoding) if encoding else "ascii"
        self._decoder: codecs.IncrementalDecoder | None = None
        self.replaced = False

    @property
    def guessed(self) -> bool:
        return not self._is_chosen and self.encoding not in _CERTAIN

    @property
    def note(self) -> str | None:
        guess = f"{self._name} is not UTF-8. It was read as {self.encoding}, which is a guess."
        loss = f"{self._name} has bytes that are not {self.encoding}. They became U+FFFD."
        return " ".join([guess] * self.guessed + [loss] * self.replaced) or None

    def chunks(self, blocks: Iterable[bytes]) -> Iterator[str]:
        for block in (rest := iter(blocks)):
            # ASCII fits most encodings, so the choice waits for the first block that is not ASCII.
            is_open = self.encoding == "ascii" and not self._is_chosen
            if is_open and not (self._decoder and block.isascii()):
                if not block[-1:].isascii():  # its only such character may be cut in two
                    block += next(rest, b"")
                self.encoding, self._decoder = _detected(block, self._name), None
            yield self._decode(block, final=False)
        yield self._decode(b"", final=True)

    def _decode(self, block: bytes, final: bool) -> str:
        if not self._decoder:
            codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
            self._decoder = codecs.getincrementaldecoder(codec)()
        try:
            return self._decoder.decode(block, final)
        except UnicodeError as error:
            if self.replaced:
                cause = f"Cannot read {self._name} as {self.encoding}: {error}."
                raise TokvizError(f"{cause} Choose another encoding.") from None
            self.replaced, self._decoder.errors = True, "replace"
            return self._decode(block, final)


def _detected(data: bytes, name: str) -> str:
    if _is_utf8(data):
        return "ascii" if data.isascii() else "utf-8"
    import chardet

    encoding = marked_encoding(data)
    encoding = encoding or chardet.detect(data, max_bytes=len(data), compat_names=False)["encoding"]
    if not encoding or (encoding in ("utf-16-le", "utf-16-be") and _PADDING in data):  # as in .pyc
        raise NotText(name)
    return encoding


def _is_utf8(data: bytes) -> bool:
    """Valid, though its ends may cut a character. NULs in bulk are UTF-16, or no text."""
    valid = data.decode(errors="ignore").encode()
    is_valid = valid == data or (not valid.isascii() and valid in data)
    return is_valid and data.count(0) <= 1 + len(data) // 50 and _PADDING not in data


def known_encoding(name: str) -> str:
    try:
        "a".encode(name)  # unlike a look-up, this refuses codecs such as base64
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise TokvizError(f"There is no text encoding called {name}. Try utf-8.") from None


def marked_encoding(data: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)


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
    text = "".join(decoder.chunks([data]))
    return TextFile(name, text, decoder.encoding, decoder.note)


def lines_in(chunks: Chunks) -> Iterator[str]:
    """Cut at LF alone: JSON may hold U+2028 as it is."""
    pending: list[str] = []
    for chunk in chunks:
        *finished, rest = chunk.split("\n")
        if finished:
            yield "".join([*pending, finished[0]])
            yield from finished[1:]
            pending = []
        pending.append(rest)
    yield "".join(pending)

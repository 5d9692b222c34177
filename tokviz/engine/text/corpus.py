"""Streams text from files, folders and JSON Lines, gzipped or not."""

import codecs
import gzip
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import NamedTuple

from tokviz.engine.errors import Damaged, TokvizError, reading
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.text.files import TextFile, detect_encoding
from tokviz.engine.text.unicode import replace_surrogates
from tokviz.engine.wording import counted, first_few, quoted


class NamedText(NamedTuple):
    name: str
    text: str


CorpusSource = str | NamedText | Path  # a text itself, or a file or folder
Chunks = Iterable[str]  # one text, a part at a time

_CHUNK_BYTES = 2**20
_JSON_LINES = (".jsonl", ".ndjson")


@dataclass(frozen=True)
class Corpus:
    sources: Iterable[CorpusSource]
    field: str | None = None  # of JSON Lines; by default "text", in files named as such


def files_in(folder: Path) -> list[Path]:
    """In a fixed order, without hidden files and folders."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += (Path(parent, name) for name in sorted(names) if not name.startswith("."))
    return [path for path in found if path.is_file()]


class CorpusReader:
    """A file in a folder that cannot be read is skipped and noted. A named one is an error."""

    def __init__(self, corpus: Corpus, report: Report = silent) -> None:
        self._corpus, self._report = corpus, report
        self.skipped: list[str] = []
        self._files: dict[str, Path] = {}
        self._notes: list[str] = []
        self._done = self._total = 0

    @property
    def notes(self) -> list[str]:
        names = first_few(self.skipped, 8)
        skipped = f"Skipped {counted(len(self.skipped), 'file')}, not readable as text: {names}."
        return self._notes[:5] + ([skipped] if self.skipped else [])

    def texts(self) -> Iterator[tuple[str, Chunks]]:
        """Each text, with the name of its file. Use one up before asking for the next."""
        sources = self._corpus.sources
        if isinstance(sources, Sequence):
            paths = (each for each in sources if isinstance(each, Path))
            files = (f for path in paths for f in (files_in(path) if path.is_dir() else [path]))
            self._total = sum(path.stat().st_size for path in files if path.is_file())
        for source in sources:
            if not isinstance(source, Path):
                name, text = ("text", source) if isinstance(source, str) else source
                yield name, [text]
                continue
            in_folder = source.is_dir()
            for path in files_in(source) if in_folder else [source]:
                name = str(path.relative_to(source)) if in_folder else path.name
                name = str(path) if self._files.setdefault(name, path) != path else name
                yield from ((name, each) for each in self._file(path, name if in_folder else None))

    def _file(self, path: Path, optional: str | None) -> Iterator[Chunks]:
        with ExitStack() as stack:
            try:
                with reading(path):
                    raw = stack.enter_context(path.open("rb"))
                    zipped = raw.peek(2)[:2] == b"\x1f\x8b"
                    file = stack.enter_context(gzip.GzipFile(fileobj=raw)) if zipped else raw
                    head = _read(file)
                    encoding = self._encoding(head, path)
            except TokvizError:
                if optional is None:
                    raise
                self.skipped.append(optional)
                return
            chunks = self._chunks(path, raw, file, head, encoding)
            suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
            if suffix in _JSON_LINES or (
                self._corpus.field and (suffix == ".json" or not optional)
            ):
                yield from ([text] for text in _records(path, chunks, self._corpus.field or "text"))
            else:
                yield chunks

    def _encoding(self, head: bytes, path: Path) -> str:
        encoding, guessed = detect_encoding(head, str(path), whole=len(head) < _CHUNK_BYTES)
        self._notes += filter(None, [TextFile(path.name, "", encoding, guessed).note])
        return encoding

    def _chunks(
        self, path: Path, raw: BufferedReader, file: BufferedIOBase, data: bytes, encoding: str
    ) -> Iterator[str]:
        decoder, before = codecs.getincrementaldecoder(encoding)(), self._done
        with reading(path):
            while True:
                try:
                    text = decoder.decode(data, final=not data)
                except UnicodeError as error:
                    bad = getattr(error, "object", b"")
                    self._notes.append(f"{path} is not all {encoding}; the rest became U+FFFD.")
                    decoder = codecs.getincrementaldecoder(encoding)("replace")
                    text = decoder.decode(bad, final=not data)
                self._done = before + raw.tell() if raw.seekable() else 0
                self._report(Progress(f"Reading {path.name}", self._done, self._total))
                yield text
                if not data:
                    return
                data = _read(file)


def _read(file: BufferedIOBase) -> bytes:
    try:
        return file.read(_CHUNK_BYTES)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise Damaged("the gzip data is cut off or garbled") from None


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


def _records(path: Path, chunks: Chunks, field: str) -> Iterator[str]:
    """A field such as `meta.title` is looked for inside objects, unless it is itself a key."""
    for number, line in enumerate(lines_in(chunks), 1):
        if not line.strip():
            continue
        place = f"Cannot read {path}: line {number:,}"
        try:
            value = record = json.loads(line)
        except (ValueError, RecursionError):
            raise TokvizError(f"{place} is not JSON. Correct it, or choose no field.") from None
        keys = list(record) if isinstance(record, dict) else []
        for key in [field] if field in keys else field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if not isinstance(value, str):
            raise TokvizError(
                f"{place} has no text in the field {quoted(field)}. "
                f"Choose one of its fields: {quoted(', '.join(keys), 200)}."
            )
        yield replace_surrogates(value)[0]

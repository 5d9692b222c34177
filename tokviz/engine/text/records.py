"""Streams the records of a corpus, numbered, with none left out."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tokviz.engine.errors import TokvizError
from tokviz.engine.progress import Report, silent
from tokviz.engine.text.data_files import DataFile, open_data
from tokviz.engine.text.files import Chunks, lines_in
from tokviz.engine.text.sources import Corpus, NamedText, SourceFile, SourceWalk
from tokviz.engine.text.tables.base import Fields, Row, Table, sound_rows


class Record(NamedTuple):
    number: int  # in the whole corpus, from 0
    fields: Fields | None  # None if it cannot be read
    problem: str | None  # why not: "is not JSON"
    place: str  # for people: "train.jsonl line 12"


class FileIdentity(NamedTuple):
    """What tells a file from a later version of it."""

    size: int
    mtime_ns: int
    inode: int

    @staticmethod
    def of(path: Path) -> "FileIdentity | None":
        """Gives None for a file that is gone, and for a pipe, which cannot be read again."""
        with suppress(OSError):
            if path.is_file():
                status = path.stat()
                return FileIdentity(status.st_size, status.st_mtime_ns, status.st_ino)
        return None


class FileRecords(NamedTuple):
    """Where a file's records are among those of the corpus."""

    source: SourceFile
    form: str  # "JSON Lines", "Parquet", "plain text"
    first: int
    identity: FileIdentity | None  # from before it was read


class TextLines(Table):
    """Plain text has a record for each line that is not blank, as in the datasets library."""

    form, unit = "plain text", "line"

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks

    def rows(self, start: int = 0) -> Iterator[Row]:
        filled = ((n, line) for n, line in enumerate(lines_in(self._chunks), 1) if line.strip())
        for number, line in islice(filled, start, None):
            yield Row(number, {"text": line.removesuffix("\r")}, None, line + "\n")


def table_of(file: DataFile, corpus: Corpus) -> Table:
    file.settle_on_table()
    if file.table and not (corpus.raw and file.table.is_text):
        return file.table
    return TextLines(file.chunks())


class RecordReader:
    """Files that cannot be opened are skipped and noted, unless nothing else is left."""

    def __init__(self, corpus: Corpus, report: Report = silent) -> None:
        self._corpus, self._walk = corpus, SourceWalk(corpus, report)
        self.files: list[FileRecords] = []  # so far; with these, a record can be read again
        self._count = 0

    @property
    def notes(self) -> list[str]:
        return self._walk.notes.sentences()

    def records(self) -> Iterator[Record]:
        for source in self._walk.sources():
            if isinstance(source, NamedText):
                raise TypeError("Records are read from files and folders.")
            try:
                yield from self._file(source)
            except TokvizError as error:
                self._walk.skip(source, error)
        if not self._count:
            self._walk.refuse_if_skipped()

    def _file(self, source: SourceFile) -> Iterator[Record]:
        identity = FileIdentity.of(source.path)
        with open_data(source.path, self._corpus.encoding, self._corpus.field) as file:
            table = table_of(file, self._corpus)
            self._walk.notes.add_table(table, source.name)
            self.files.append(FileRecords(source, table.form, self._count, identity))
            for row in sound_rows(table):
                self._walk.report_progress(file)
                self._count += 1
                yield _record(self._count - 1, row, source, table)
            self._walk.notes.add_decoding(file.decoder, source.name)


def read_record(corpus: Corpus, files: list[FileRecords], number: int) -> Record:
    """Reads one again. `files` are those of the `RecordReader` that numbered it."""
    holder = [each for each in files if each.first <= number][-1]
    require_unchanged(holder)
    source, first = holder.source, holder.first
    with open_data(source.path, corpus.encoding, corpus.field) as file:
        table = table_of(file, corpus)
        for row in sound_rows(table, number - first):
            return _record(number, row, source, table)
    raise _out_of_date(source.path, "has changed")


def require_unchanged(file: FileRecords) -> None:
    """Refuses a file whose records may no longer have the numbers that they were given."""
    path = file.source.path
    if file.identity is None:
        raise TokvizError(f"Cannot read {path} again: it is a pipe. Use a file.")
    if (identity := FileIdentity.of(path)) != file.identity:
        raise _out_of_date(path, "has changed" if identity else "has gone")


def require_same_files(corpus: Corpus, files: list[FileRecords]) -> None:
    """Refuses a corpus in which a file has changed, gone or appeared since `files` were read."""
    for each in files:
        require_unchanged(each)
    known = {each.source.path for each in files}
    for source in SourceWalk(corpus, silent).sources():
        assert isinstance(source, SourceFile)
        if source.path not in known and _can_be_opened(source.path, corpus):
            raise _out_of_date(source.path, "has appeared")


def _can_be_opened(path: Path, corpus: Corpus) -> bool:
    with suppress(TokvizError), open_data(path, corpus.encoding, corpus.field):
        return True
    return False


def _out_of_date(path: Path, event: str) -> TokvizError:
    return TokvizError(f"{path} {event} since the data was audited, so audit it again.")


def _record(number: int, row: Row, source: SourceFile, table: Table) -> Record:
    problem = f"and all after it cannot be read: {row.problem}" if row.ends_file else row.problem
    return Record(number, row.fields, problem, f"{source.name} {table.unit} {row.position:,}")

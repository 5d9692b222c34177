"""Streams the records of a corpus, numbered, with none left out."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.corpus.data_files import DataFile, open_data
from tokviz.engine.corpus.sources import Corpus, NamedText, SourceFile, SourceWalk
from tokviz.engine.corpus.tables.base import (
    TOO_LONG,
    Fields,
    RecordTable,
    Row,
    sound_rows,
    written_lines,
)
from tokviz.engine.corpus.tables.csv_tables import CsvTable
from tokviz.engine.corpus.tables.json_recognition import newline_of
from tokviz.engine.files.decoding import Chunks, NotText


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
    """Where a file's records are among those of the corpus, and how they were read."""

    source: SourceFile
    form: str  # "JSON Lines", "Parquet", "plain text"
    first: int
    identity: FileIdentity | None  # from before it was read
    columns: tuple[str, ...]  # that the user has named
    splits: tuple[tuple[int, str | None], ...]  # the first record of each, and its name
    encoding: str = "ascii"  # known only once it is read to the end
    mark: bytes = b""

    def open(self, corpus: Corpus) -> AbstractContextManager[DataFile]:
        """Opens the file again, to be read in the same way."""
        return open_data(self.source.path, corpus.encoding, self.columns)


class TextLines(RecordTable):
    """Plain text as a table, with a record for each line that is not blank, as in datasets."""

    form, unit = "plain text", "line"

    def __init__(self, chunks: Chunks, newline: str) -> None:
        self._chunks, self._newline = chunks, newline

    def rows(self, start: int = 0) -> Iterator[Row]:
        lines = enumerate(written_lines(self._chunks, self._newline), 1)
        filled = ((number, line) for number, line in lines if line is None or not line.isspace())
        for number, line in islice(filled, start, None):
            if line is None:
                yield Row(number, None, TOO_LONG)
            else:
                yield Row(number, {"text": line.removesuffix("\n").removesuffix("\r")}, None, line)


def table_of(file: DataFile) -> RecordTable:
    """Gives the rows of a file. Only one that does not look like records is plain text."""
    file.settle_on_table()
    table = file.table
    if isinstance(table, CsvTable) and table.doubt and not table.has_short_names:
        raise TokvizError(
            f"Cannot read {file.path}: {table.doubt}. Start the file with a line that names "
            "each column once, such as prompt,completion, or choose its columns with --column."
        )
    if not table:
        table = TextLines(file.table_chunks(), newline_of(file.head))
        table.decoder = file.decoder
    return table


class RecordReader:
    """Reads the records of a corpus.

    A folder's binary files are skipped and noted. Any other file must be readable.
    """

    def __init__(self, corpus: Corpus, report: Report = silent, columns: Collection[str] = ()):
        self._corpus, self._walk = corpus, SourceWalk(corpus, report, for_records=True)
        self._columns = tuple(columns)
        self.files: list[FileRecords] = []  # so far; with these, a record can be read again
        self._count = 0

    @property
    def notes(self) -> list[str]:
        return self._walk.notes.sentences()

    def records(self) -> Iterator[Record]:
        for source in self._walk.sources():
            if isinstance(source, NamedText):
                raise TypeError("Records are read from files and folders.")
            before = self._count
            try:
                yield from self._file(source)
            except NotText as error:
                if not source.in_folder or self._count > before:
                    raise
                self._walk.skip(source, error)

    def _file(self, source: SourceFile) -> Iterator[Record]:
        identity = FileIdentity.of(source.path)
        with open_data(source.path, self._corpus.encoding, self._columns) as file:
            table = table_of(file)
            read = FileRecords(source, table.form, self._count, identity, self._columns, ())
            self.files.append(read)
            own_split = source.split
            for row in sound_rows(table):
                split = row.split or own_split
                if not read.splits or (read.splits[-1][1] != split and not row.ends_file):
                    read = read._replace(splits=(*read.splits, (self._count, split)))
                    self.files[-1] = read
                self._walk.report_progress(file)
                self._count += 1
                yield _record(self._count - 1, row, source, table)
            self.files[-1] = read._replace(encoding=file.decoder.encoding, mark=file.decoder.mark)
            self._walk.notes.add_table(table, source.name)
            self._walk.notes.add_decoding(file.decoder, source.name)


def records_from(corpus: Corpus, files: list[FileRecords], number: int) -> Iterator[Record]:
    """Reads a record again, and those after it in its file.

    `files` are those of the `RecordReader` that numbered it.
    """
    holder = [each for each in files if each.first <= number][-1]
    require_unchanged(holder)
    with holder.open(corpus) as file:
        table = table_of(file)
        for later, row in enumerate(sound_rows(table, number - holder.first), number):
            yield _record(later, row, holder.source, table)
    raise _out_of_date(holder.source.path, "has changed")  # as more was asked for than it holds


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
    for source in record_files(corpus):
        if source.path not in known:
            with suppress(NotText), open_data(source.path, corpus.encoding):
                raise _out_of_date(source.path, "has appeared")


def record_files(corpus: Corpus) -> list[SourceFile]:
    """Lists the files that a `RecordReader` would open."""
    sources = SourceWalk(corpus, silent, for_records=True).sources()
    return [each for each in sources if isinstance(each, SourceFile)]


def _out_of_date(path: Path, event: str) -> TokvizError:
    return TokvizError(f"{path} {event} since the data was audited, so audit it again.")


def _record(number: int, row: Row, source: SourceFile, table: RecordTable) -> Record:
    problem = f"and all after it cannot be read: {row.problem}" if row.ends_file else row.problem
    return Record(number, row.fields, problem, f"{source.name} {table.unit} {row.position:,}")

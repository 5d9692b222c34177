"""Streams the texts of a corpus: plain files whole, and one field of each record of a table."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from tokviz.engine.common.errors import Damaged, TokvizError
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.corpus import fields
from tokviz.engine.corpus.data_files import DataFile, open_data
from tokviz.engine.corpus.folders import files_in
from tokviz.engine.corpus.sources import Corpus, CorpusSource, NamedText, SourceFile, SourceWalk
from tokviz.engine.corpus.tables.base import TOO_DEEP, RecordTable, Row, sound_rows
from tokviz.engine.corpus.tables.csv_tables import CsvTable
from tokviz.engine.corpus.tables.json_tables import ARRAY
from tokviz.engine.files.decoding import Chunks, lines_in

__all__ = ["Chunks", "Corpus", "CorpusReader", "CorpusSource", "NamedText", "files_in", "lines_in"]

ROWS_SAMPLED = 100
_WORD = re.compile(r"(?<![\w-])[^\W\d_]")  # but not the letters in a date, 1e5 or 0xff
_RECORD_KEY = re.compile(
    r'"(?:text|messages|conversations|instruction|prompt|question)"\s*:\s*["\[]'
)
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}")


class FieldNeeded(TokvizError):
    def __init__(self, path: Path, field: str | None, found: list[str]) -> None:
        cause = f"it has no text in the field {quoted(field)}" if field else "no field is obvious"
        remedy = "Choose one with --field, or under Reading options in the window."
        if found:
            cause += f", and its text fields are {first_few(list(map(quoted, found)), 12)}"
        else:
            cause, remedy = "none of its fields holds text", "Choose another file, or give --raw."
        super().__init__(f"Cannot read {path}: {cause}. {remedy}")


class CorpusReader:
    """Reads the texts of a corpus.

    What cannot be read is skipped and noted. It is an error only if nothing else is left.
    """

    def __init__(self, corpus: Corpus, report: Report = silent) -> None:
        self._corpus, self._walk = corpus, SourceWalk(corpus, report)
        self._note = self._walk.notes.add
        self._has_field = False  # whether some file has had the chosen one
        self._lack_of_field: FieldNeeded | None = None

    @property
    def notes(self) -> list[str]:
        return self._walk.notes.sentences()

    @property
    def files(self) -> dict[str, Path]:
        """The path for each name that `texts` has given."""
        return self._walk.files

    def texts(self) -> Iterator[tuple[str, Chunks]]:
        """Yields each text, named by its file or source. Use one up before asking for the next."""
        is_empty = True
        for source in self._walk.sources():
            name = self._walk.name_of(source)
            for chunks in [[source.text]] if isinstance(source, NamedText) else self._file(source):
                is_empty = False
                yield name, chunks
        if self._lack_of_field and self._corpus.field and not self._has_field:
            raise self._lack_of_field
        if is_empty:
            self._walk.refuse_if_skipped()

    def _file(self, source: SourceFile) -> Iterator[Chunks]:
        try:
            with open_data(source.path, self._corpus.encoding, self._corpus.columns) as file:
                yield from self._texts(source, file)
        except TokvizError as error:
            if isinstance(error, FieldNeeded):
                if not source.in_folder:
                    raise
                self._lack_of_field = error
            self._walk.skip(source, error)

    def _texts(self, source: SourceFile, file: DataFile) -> Iterator[Chunks]:
        if not (self._corpus.raw and file.is_text) and (table := file.table):
            rows = sound_rows(table)
            sample = _sample(file, rows)
            if field := self._field(source, file, table, sample):
                self._has_field = True
                file.settle_on_table()
                table.keep_only(field)
                for row in chain(sample, rows):
                    self._walk.report_progress(file)
                    yield from ([text] for text in self._row_texts(source, table, row, field))
                self._walk.notes.add_table(table, source.name)
                self._walk.notes.add_decoding(file.decoder, source.name)
                return
        self._note_if_unexpectedly_plain(source, file)
        yield self._plain(source, file)

    def _field(
        self, source: SourceFile, file: DataFile, table: RecordTable, sample: list[Row]
    ) -> str | None:
        """Chooses the field of the text. Gives None for a file that is itself the text."""
        records, chosen = [row.fields for row in sample if row.fields], self._corpus.field
        if chosen and any(fields.texts_in(each, chosen) for each in records):
            return chosen
        found = fields.text_fields(records)
        is_asked_for = chosen and found and not source.in_folder
        if _is_itself_text(file, table, sample) and not is_asked_for:
            return None
        if table.doubt:
            raise TokvizError(
                f"Cannot read {source.path}: {table.doubt}. Start the file with a line that names "
                "each column once, choose a column with --field, or give --raw."
            )
        if not records:
            raise _without_records(source.path, table, sample)
        if chosen and any(chosen in each for each in records) and len(sample) == ROWS_SAMPLED:
            return chosen  # it may be empty at first only
        if chosen or not (field := fields.obvious_field(found)):
            raise FieldNeeded(source.path, chosen, list(found))
        self._note(f"Took the text from the field {quoted(field)} of {{names}}.", source.name)
        return field

    def _row_texts(
        self, source: SourceFile, table: RecordTable, row: Row, field: str
    ) -> Iterator[str]:
        texts = fields.texts_in(row.fields, field) if row.fields else []
        if not texts:
            problem = row.problem or f"has no text in {quoted(field)}"
            place = f"{source.name} {table.unit} {row.position:,}"
            if row.ends_file:
                self._note("Not read to the end: {names}.", f"from {place} on, {problem}")
            else:
                self._note("Skipped {count}: {names}.", f"{place} {problem}", "record")
        for text in texts:
            text, replaced = replace_surrogates(text)
            if replaced:
                place = f"{source.name} {table.unit} {row.position:,}"
                self._note("Lone surrogates became U+FFFD in {names}.", place, "text")
            yield text

    def _plain(self, source: SourceFile, file: DataFile) -> Iterator[str]:
        try:
            for chunk in file.chunks():
                self._walk.report_progress(file)
                yield chunk
        except (TokvizError, OSError) as error:
            self._note("Not read to the end: {names}.", f"{source.name} ({error})")
        self._walk.notes.add_decoding(file.decoder, source.name)

    def _note_if_unexpectedly_plain(self, source: SourceFile, file: DataFile) -> None:
        has_field = self._corpus.field and not source.in_folder
        if not self._corpus.raw and (file.table or has_field):
            self._note("Read as plain text, being no table of records: {names}.", source.name)
            if _ESCAPE.search(file.head):
                self._note(
                    "JSON escapes count as written, not as letters, in {names}.", source.name
                )


def _sample(file: DataFile, rows: Iterator[Row]) -> list[Row]:
    """Takes the first rows, and fewer of them if they are very long."""
    sample = []
    for row in islice(rows, ROWS_SAMPLED):
        sample.append(row)
        if not file.can_be_read_raw and row.fields:
            break
    return sample


def _is_itself_text(file: DataFile, table: RecordTable, sample: list[Row]) -> bool:
    """Tells a file with no texts to pick out: `package.json`, a table of numbers, or nothing."""
    if not (table.is_text and file.can_be_read_raw):
        return False
    records = [row.fields for row in sample if row.fields]
    is_lone_object = table.form == ARRAY and len(sample) == len(records) == 1
    if table.may_be_document or is_lone_object:
        has_records_within = file.suffix == ".json" and len(_RECORD_KEY.findall(file.head)) > 1
        is_too_deep = any(row.problem == TOO_DEEP for row in sample)
        is_table = len(records) > 1 or fields.has_usual_text(records) or has_records_within
        return not (is_table or is_too_deep)
    if isinstance(table, CsvTable):
        written = "".join(row.written or "" for row in sample)
        if not written and table.doubt:
            written = table.written_header
        return bool(written) and not _WORD.search(written)
    return not sample and not file.head.strip()


def _without_records(path: Path, table: RecordTable, sample: list[Row]) -> TokvizError:
    if not sample:
        return TokvizError(f"Cannot read {path}: it has no rows. Choose another file.")
    first = sample[0]
    if first.ends_file:
        return Damaged(first.problem)
    return TokvizError(
        f"Cannot read {path}: {table.unit} {first.position:,} {first.problem}, and no record near "
        "it can be read either. Mend the file, or give --raw to read it as plain text."
    )

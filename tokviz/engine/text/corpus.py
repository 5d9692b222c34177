"""Streams the texts of a corpus: plain files whole, and one field of each record of a table."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from tokviz.engine.errors import Damaged, TokvizError
from tokviz.engine.progress import Report, silent
from tokviz.engine.text import fields
from tokviz.engine.text.data_files import DataFile, open_data
from tokviz.engine.text.files import Chunks, lines_in
from tokviz.engine.text.folders import files_in
from tokviz.engine.text.sources import Corpus, CorpusSource, NamedText, SourceFile, SourceWalk
from tokviz.engine.text.tables.base import Row, Table, sound_rows
from tokviz.engine.text.unicode import replace_surrogates
from tokviz.engine.wording import first_few, quoted

__all__ = ["Chunks", "Corpus", "CorpusReader", "CorpusSource", "NamedText", "files_in", "lines_in"]

ROWS_SAMPLED = 100
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}")
_TABLE_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv"}


class FieldNeeded(TokvizError):
    def __init__(self, path: Path, field: str | None, found: list[str]) -> None:
        cause = f"it has no text in the field {quoted(field)}" if field else "no field is obvious"
        remedy = "Choose one with --field, or under Reading options in the window."
        if found:
            cause += f", and its text fields are {first_few(list(map(quoted, found)), 12)}"
        else:
            cause, remedy = "none of its fields holds text", "Choose another file."
        super().__init__(f"Cannot read {path}: {cause}. {remedy}")


class CorpusReader:
    """What cannot be read is skipped and noted. It is an error only if nothing else is left."""

    def __init__(self, corpus: Corpus, report: Report = silent) -> None:
        self._corpus, self._walk = corpus, SourceWalk(corpus, report)
        self._note = self._walk.notes.add

    @property
    def notes(self) -> list[str]:
        return self._walk.notes.sentences()

    @property
    def files(self) -> dict[str, Path]:
        """The path for each name that `texts` has given."""
        return self._walk.files

    def texts(self) -> Iterator[tuple[str, Chunks]]:
        """Each text, with the name of its file. Use one up before asking for the next."""
        is_empty = True
        for source in self._walk.sources():
            for chunks in [[source.text]] if isinstance(source, NamedText) else self._file(source):
                is_empty = False
                yield source.name, chunks
        if is_empty:
            self._walk.refuse_if_skipped()

    def _file(self, source: SourceFile) -> Iterator[Chunks]:
        try:
            with open_data(source.path, self._corpus.encoding, self._corpus.field) as file:
                yield from self._texts(source, file)
        except TokvizError as error:
            if isinstance(error, FieldNeeded) and not source.in_folder:
                raise
            self._walk.skip(source, error)

    def _texts(self, source: SourceFile, file: DataFile) -> Iterator[Chunks]:
        table = file.table
        if table and not (self._corpus.raw and table.is_text):
            rows = sound_rows(table)
            sample = list(islice(rows, ROWS_SAMPLED))
            if field := self._field(source, table, sample):
                file.settle_on_table()
                table.keep_only(field)
                self._walk.notes.add_table(table, source.name)
                for row in chain(sample, rows):
                    self._walk.report_progress(file)
                    yield from ([text] for text in self._row_texts(source, table, row, field))
                self._walk.notes.add_decoding(file.decoder, source.name)
                return
        self._note_if_unexpectedly_plain(source, file)
        yield self._plain(source, file)

    def _field(self, source: SourceFile, table: Table, sample: list[Row]) -> str | None:
        """None where the file is better taken as plain text, as `package.json` is."""
        records, chosen = [row.fields for row in sample if row.fields], self._corpus.field
        if chosen and any(fields.texts_in(each, chosen) for each in records):
            return chosen
        if not records and not table.is_text:
            raise Damaged(sample[0].problem or "" if sample else "it has no rows")
        found = fields.text_fields(records)
        is_table = bool(found) and (len(records) > 1 or bool(fields.usual_field(found)))
        if table.is_text and not is_table and (source.in_folder or not (chosen and found)):
            return None
        if chosen and any(chosen in each for each in records) and len(sample) == ROWS_SAMPLED:
            return chosen  # it may be empty at first only
        if chosen or not (field := fields.obvious_field(found)):
            raise FieldNeeded(source.path, chosen, list(found))
        self._note(f"Took the text from the field {quoted(field)} of {{names}}.", source.name)
        return field

    def _row_texts(self, source: SourceFile, table: Table, row: Row, field: str) -> Iterator[str]:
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
        is_named_as_table = _TABLE_SUFFIXES & {each.lower() for each in source.path.suffixes}
        is_json = file.head[:200].lstrip().startswith(("{", '["', "[\n", "[\r", '"\\u'))
        has_field = self._corpus.field and not source.in_folder
        if not self._corpus.raw and (is_named_as_table or has_field or is_json):
            self._note("Read as plain text, being no table of records: {names}.", source.name)
            if _ESCAPE.search(file.head):
                self._note(
                    "JSON escapes count as written, not as letters, in {names}.", source.name
                )

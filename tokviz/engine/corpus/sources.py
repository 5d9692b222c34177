"""A corpus, and the walk through its files that both of its readers share."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tokviz.engine.common.errors import TokvizError, reading
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.corpus.data_files import DataFile
from tokviz.engine.corpus.folders import Listing
from tokviz.engine.corpus.reading_notes import ReadingNotes
from tokviz.engine.corpus.tables.splits import split_of
from tokviz.engine.files.decoding import NotText, known_encoding
from tokviz.engine.files.output_kinds import COMPRESSED_SUFFIXES


class NamedText(NamedTuple):
    name: str
    text: str


class NamedSource(NamedTuple):
    name: str
    parts: Iterable[str | Path]


CorpusSource = str | NamedText | Path | NamedSource  # a `str` is a text itself


@dataclass(frozen=True)
class Corpus:
    """The sources of some text or data, and the options for reading them."""

    sources: Iterable[CorpusSource]
    field: str | None = None  # that holds the text of each record; by default, the obvious one
    encoding: str | None = None  # by default, each file's is detected
    raw: bool = False  # whether JSON and CSV are read as the text that they are
    gitignore: bool = False  # whether what a folder's .gitignore names is left out
    # Whether each text is named by its source, and not by its file. A source is a path, named by
    # its stem, or an entry of a lone folder.
    by_source: bool = False

    @property
    def columns(self) -> list[str]:
        """Gives the field in a list, if one was chosen."""
        return [self.field] if self.field else []


class SourceFile(NamedTuple):
    name: str  # short, and unlike that of any other file of the corpus
    path: Path
    given: Path  # what the user named: this file, or a folder that it is in
    source_name: str = ""  # if the user gave one

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    @property
    def in_folder(self) -> bool:
        return self.given != self.path

    @property
    def split(self) -> str | None:
        """Names the split of a data set that its name or its folder tells, if any."""
        return split_of(self.path, self.given)


class SourceWalk:
    """Goes through a corpus's sources and its folders' files, with progress and notes."""

    def __init__(self, corpus: Corpus, report: Report, for_records: bool = False) -> None:
        self._corpus, self._report, self._for_records = corpus, report, for_records
        self.notes = ReadingNotes()
        self.files: dict[str, Path] = {}  # by name
        self._done = self._total = self._reported = 0
        self._refusal: TokvizError | None = None

    def sources(self) -> Iterator[NamedText | SourceFile]:
        if self._corpus.encoding:
            known_encoding(self._corpus.encoding)
        given = self._corpus.sources
        found: Iterable[NamedText | SourceFile] = (
            each for source in given for each in self._expanded(source)
        )
        if isinstance(given, Sequence) and not any(map(_is_streamed, given)):
            found = list(found)
            self._total = sum(each.size for each in found if isinstance(each, SourceFile))
        for each in found:
            yield each
            self._done += each.size if isinstance(each, SourceFile) else 0

    def name_of(self, found: NamedText | SourceFile) -> str:
        """Gives the name of its file, or that of its source if the corpus is read by source."""
        if isinstance(found, NamedText) or not self._corpus.by_source:
            return found.name
        path = self.source_path(found)
        if path == found.path:
            path = path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path
            return found.source_name or path.stem
        return found.source_name or Path(os.path.abspath(path)).name  # noqa: PTH100 - for ".."

    def source_path(self, file: SourceFile) -> Path:
        """Gives the path that the user named, or the entry of a lone folder that has the file."""
        given = self._corpus.sources
        if file.in_folder and isinstance(given, Sequence) and len(given) == 1:
            return file.given / file.path.relative_to(file.given).parts[0]
        return file.given

    def report_progress(self, file: DataFile) -> None:
        if (done := self._done + file.bytes_read) != self._reported:
            self._reported = done
            self._report(Progress(f"Reading {file.path.name}", done, self._total))

    def skip(self, source: SourceFile, error: TokvizError) -> None:
        """Notes a file that cannot be read, so that it does not end the run."""
        if isinstance(error, NotText):
            self.notes.add("Skipped {count} of binary data or archives: {names}.", source.name)
        else:
            cause = str(error).removeprefix(f"Cannot read {source.path}: ").partition(". ")[0]
            self.notes.add("Skipped {count}: {names}.", f"{source.name} ({cause})")
        if not (source.in_folder and isinstance(error, NotText)):
            self._refusal = self._refusal or error

    def refuse_if_skipped(self) -> None:
        """Raises the error of the first skipped file, for when nothing at all was read."""
        if self._refusal:
            raise self._refusal

    def _expanded(self, source: CorpusSource) -> Iterator[NamedText | SourceFile]:
        if isinstance(source, NamedSource):
            for each in chain.from_iterable(map(self._expanded, source.parts)):
                if isinstance(each, NamedText):
                    yield each._replace(name=source.name)
                else:
                    yield each._replace(source_name=source.name)
            return
        if not isinstance(source, Path):
            yield NamedText("text", source) if isinstance(source, str) else source
            return
        with reading(source):
            source.stat()
        in_folder = source.is_dir()
        for path in self._listed(source) if in_folder else [source]:
            name = str(path.relative_to(source)) if in_folder else path.name
            name = str(path) if self.files.setdefault(name, path) != path else name
            self.files[name] = path
            yield SourceFile(name, path, source)

    def _listed(self, folder: Path) -> list[Path]:
        listing = Listing(folder, self._corpus.gitignore)
        if not self._corpus.raw:
            listing.leave_out_leftovers()
            listing.leave_out_descriptions()
        if self._for_records:
            listing.leave_out_other_text()
        for cause, paths in listing.left_out.items():
            for path in paths:
                name = f"{path.relative_to(folder)}{'/' * path.is_dir()}"
                self.notes.add(f"Left out {{count}} that {cause}: {{names}}.", name, "path")
        return listing.files


def _is_streamed(source: CorpusSource) -> bool:
    return isinstance(source, NamedSource) and not isinstance(source.parts, Sequence)

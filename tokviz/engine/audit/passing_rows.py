"""Writes the rows that pass to a new file."""

from pathlib import Path

from tokviz.engine.arrays import BoolArray
from tokviz.engine.errors import TokvizError
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.output_files import check_output, write_output
from tokviz.engine.text.output_kinds import ROWS
from tokviz.engine.text.record_copies import copy_records, form_of_copy
from tokviz.engine.text.records import FileRecords, RecordReader, require_same_files


class _Marked:
    """The numbers of the true entries. A set of a million would take 60 MB."""

    def __init__(self, marks: BoolArray) -> None:
        self._marks = marks.tobytes()

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and number < len(self._marks) and bool(self._marks[number])


def name_for_copy(files: list[FileRecords]) -> Path:
    """Beside the data, and in its form where that can be kept."""
    path = files[0].source.path
    keeps_form = len(files) == 1 and path.suffix in (".json", ".csv", ".tsv", ".parquet", ".txt")
    place = path.parent if files[0].source.in_folder else path
    name = f"{place.name.partition('.')[0]}-passing{path.suffix if keeps_form else '.jsonl'}"
    return place.parent / name


def save_rows(
    target: Path,
    corpus: Corpus,
    files: list[FileRecords],
    passing: BoolArray,
    overwrite: bool = False,
) -> None:
    """Copies the passing rows, provided that the files are still as they were audited."""
    require_same_files(corpus, files)
    check_output(target, ROWS, *(each.source.path for each in files))
    rows = copy_records(corpus, files, _Marked(passing), target)
    write_output(target, rows, ROWS, overwrite=overwrite)


def require_copyable(corpus: Corpus, target: Path) -> None:
    """Before long work. It looks only at the first file."""
    for path in corpus.sources:
        if isinstance(path, Path) and path.exists() and not (path.is_file() or path.is_dir()):
            raise TokvizError(f"Cannot copy rows of {path}: a pipe can be read only once.")
    reader = RecordReader(corpus)
    if next(reader.records(), None):
        form_of_copy(reader.files, target)

"""Writes the rows that pass to a new file, or to one for each split."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from tokviz.engine.audit.split_rows import rows_by_split, splits_among
from tokviz.engine.common.arrays import BoolArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.record_copies import copy_records, form_of_copy, names_a_file, own_suffix
from tokviz.engine.corpus.records import FileRecords, RecordReader, record_files, require_same_files
from tokviz.engine.corpus.token_shards import shards_in
from tokviz.engine.files.output_files import check_output, write_outputs
from tokviz.engine.files.output_kinds import ROWS


class _Marked:
    """A set of row numbers, kept as marks. A real set of a million would take 60 MB."""

    def __init__(self, marks: BoolArray) -> None:
        self._marks = marks.tobytes()

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and number < len(self._marks) and bool(self._marks[number])


def name_for_copy(files: list[FileRecords]) -> Path:
    """Suggests a name beside the data: of a file in its form, or of a folder for its splits."""
    given = files[0].source.given.absolute()
    has_splits = splits_among(name for each in files for _, name in each.splits)
    suffix = "" if has_splits else own_suffix(files)
    return given.parent / f"{given.name.partition('.')[0]}-passing{suffix}"


def save_rows(
    target: Path,
    corpus: Corpus,
    files: list[FileRecords],
    passing: BoolArray,
    overwrite: bool = False,
) -> None:
    """Copies the passing rows, provided that the files are still as they were audited.

    For data with splits, `target` is a folder.
    """
    require_same_files(corpus, files)
    _require_records(corpus)
    if not passing.any():
        raise TokvizError(f"No row passes, so nothing was written to {target}. Mend the rows.")
    outputs = {}
    for path, (own_files, marks) in planned_copies(target, files, passing).items():
        check_output(path, ROWS, *(each.source.path for each in files))
        outputs[path] = (copy_records(corpus, own_files, _Marked(marks), path), ROWS)
    write_outputs(outputs, overwrite=overwrite)


def planned_copies(
    target: Path, files: list[FileRecords], passing: BoolArray
) -> dict[Path, tuple[list[FileRecords], BoolArray]]:
    """Gives each file to be written, with the files that its rows come from and those rows."""
    splits = rows_by_split(files, len(passing))
    _require_folder(target, splits)
    if not splits:
        with_rows = [each for each in files if each.splits]  # an empty file has no form
        return {target: (with_rows, passing)}
    plan = {}
    for name, rows in splits.items():
        marks = np.zeros_like(passing)
        marks[rows] = passing[rows]
        own_files = [each for each in files if np.isin([n for n, _ in each.splits], rows).any()]
        if marks.any():
            plan[target / f"{name}{own_suffix(own_files)}"] = (own_files, marks)
    return plan


def _require_records(corpus: Corpus) -> None:
    if shards_in(corpus):
        raise TokvizError("Token shards are not copied. Mend the texts, and encode them again.")


def _require_folder(target: Path, splits: Collection[str]) -> None:
    if splits and not target.is_dir() and (target.exists() or names_a_file(target)):
        raise TokvizError(
            f"Cannot write {target}: one file would mix the splits {first_few(list(splits), 5)}. "
            "Name a folder, which gets a file for each, or audit one split at a time."
        )


def require_copyable(corpus: Corpus, target: Path, columns: Collection[str]) -> None:
    """Refuses before long work what the files' names and the first of them already rule out."""
    for path in corpus.sources:
        if isinstance(path, Path) and path.exists() and not (path.is_file() or path.is_dir()):
            raise TokvizError(f"Cannot copy rows of {path}: a pipe can be read only once.")
    _require_records(corpus)
    splits = splits_among(each.split for each in record_files(corpus))
    _require_folder(target, splits)
    if not splits:
        check_output(target, ROWS, *corpus.sources)
        reader = RecordReader(corpus, columns=columns)
        if next(reader.records(), None):
            form_of_copy(reader.files[-1:], target)

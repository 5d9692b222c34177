"""Which files of a folder are read."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pathspec import GitIgnoreSpec

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import is_earlier_output
from tokviz.engine.corpus.data_files import open_data
from tokviz.engine.corpus.fields import has_usual_text
from tokviz.engine.corpus.tables.base import sound_rows
from tokviz.engine.files.output_kinds import COMPRESSED_SUFFIXES

_Rules = list[tuple[Path, GitIgnoreSpec]]  # each .gitignore with its folder, the outermost first

_DESCRIPTIONS = {
    "readme.md", "license", "license.md", "license.txt",
    "dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json",
}  # fmt: skip
_FILES_JUDGED = 8
_ROW_SUFFIXES = {
    ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".arrow", ".txt",
    *COMPRESSED_SUFFIXES,
}  # fmt: skip


class Listing:
    """A folder's files in a fixed order, without hidden ones.

    Linked folders are followed, each of them once.
    """

    def __init__(self, folder: Path, gitignore: bool = False) -> None:
        self._gitignore, self._seen = gitignore, set[Path]()
        self.left_out = defaultdict[str, list[Path]](list)  # by a cause, worded to follow "that"
        self.files = list(self._walk(folder, _rules_above(folder) if gitignore else []))

    def leave_out_leftovers(self) -> None:
        """Follows the lists that `save_to_disk` writes, as it deletes no older shard or split."""
        unlisted: list[Path] = []
        for path in self.files:
            folder = path.parent
            if path.name == "state.json" and (shards := _listed(path, "_data_files")):
                if missing := [name for name in shards if not (folder / name).is_file()]:
                    raise TokvizError(
                        f"Cannot read {folder}: {missing[0]} is missing, which its state.json "
                        "lists. Save or download the data set again."
                    )
                unlisted += (each for each in folder.glob("*.arrow") if each.name not in shards)
            elif path.name == "dataset_dict.json" and (splits := _listed(path, "splits")):
                saved = (each.parent for each in folder.glob("*/state.json"))
                unlisted += (each for each in saved if each.name not in splits)
        self._leave_out(sorted(unlisted), "the data set does not list")

    def leave_out_descriptions(self) -> None:
        """Leaves out a data set's card and bookkeeping, which are no part of its text."""
        extra = [path for path in self.files if path.name.lower() in _DESCRIPTIONS]
        data = [path for path in self.files if path.name.lower() not in _DESCRIPTIONS]
        if extra and data and all(map(holds_records, data[:: len(data) // _FILES_JUDGED + 1])):
            self._leave_out(extra, "the data set keeps beside its records")

    def leave_out_other_text(self) -> None:
        """Leaves out the scripts and notes beside records, whose lines are no rows."""
        data, other = list[Path](), list[Path]()
        for path in self.files:
            is_data = (
                path.suffix.lower() in _ROW_SUFFIXES and path.name.lower() not in _DESCRIPTIONS
            )
            (data if is_data else other).append(path)
        if other and any(map(holds_records, data[:_FILES_JUDGED])):
            extra = [p for p in other if p.name.lower() in _DESCRIPTIONS or not holds_records(p)]
            self._leave_out(extra, "the data set keeps beside its records")

    def _leave_out(self, paths: list[Path], cause: str) -> None:
        if unwanted := set(paths):
            self.files = [p for p in self.files if unwanted.isdisjoint((p, *p.parents))]
            self.left_out[cause] += paths

    def _walk(self, folder: Path, rules: _Rules) -> Iterator[Path]:
        if folder.resolve() in self._seen:
            self.left_out["a link would have read twice"].append(folder)
            return
        self._seen.add(folder.resolve())
        try:
            paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
            folders = dict.fromkeys(path for path in paths if path.is_dir())
        except OSError:
            self.left_out["cannot be opened"].append(folder)
            return
        rules = rules + _rules_in(folder) if self._gitignore else rules
        for path in sorted(paths, key=lambda path: path in folders):
            if rules and _is_ignored(path, path in folders, rules):
                self.left_out[".gitignore names"].append(path)
            elif path in folders:
                yield from self._walk(path, rules)
            elif is_earlier_output(path):
                self.left_out["this command replaces"].append(path)
            elif path.is_file():
                yield path
            else:  # a broken link, or a socket
                self.left_out["cannot be opened"].append(path)


def files_in(folder: Path) -> list[Path]:
    return Listing(folder).files


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - `resolve` would follow links


def _rules_in(folder: Path) -> _Rules:
    try:
        lines = (folder / ".gitignore").read_text("utf-8-sig", "replace").split("\n")
    except OSError:
        return []
    return [(_absolute(folder), GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]


def _is_pattern(line: str) -> bool:
    """Tells whether the line parses, since git passes over one that does not."""
    try:
        return bool(GitIgnoreSpec.from_lines([line]))
    except ValueError:
        return False


def _rules_above(folder: Path) -> _Rules:
    """Returns the rules of the enclosing repository, unless they ignore this very folder."""
    rules: _Rules = []
    for parent in [] if (folder / ".git").exists() else _absolute(folder).parents:
        rules = _rules_in(parent) + rules
        if (parent / ".git").exists():
            return [] if _is_ignored(folder, True, rules) else rules
    return []


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for folder, patterns in reversed(rules):
        name = _absolute(path).relative_to(folder).as_posix() + ("/" if is_folder else "")
        if (verdict := patterns.check_file(name).include) is not None:
            return verdict
    return False


def _listed(path: Path, key: str) -> list[str]:
    """Gives the names that a file of the datasets library lists, and none for another file."""
    try:
        entries = json.loads(path.read_bytes())[key]
        return [str(each["filename"] if isinstance(each, dict) else each) for each in entries]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return []


def holds_records(path: Path) -> bool:
    try:
        with open_data(path) as file:
            if not (file.table and file.table.is_text):
                return bool(file.table)
            records = [row.fields for row in islice(sound_rows(file.table), 20) if row.fields]
            return len(records) > 1 or has_usual_text(records)
    except TokvizError:
        return False

"""Which files of a folder are read."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pathspec import GitIgnoreSpec

from tokviz.engine.errors import TokvizError
from tokviz.engine.text.data_files import open_data
from tokviz.engine.text.fields import text_fields, usual_field
from tokviz.engine.text.tables.base import sound_rows

_Rules = list[tuple[Path, GitIgnoreSpec]]  # each .gitignore with its folder, the outermost first

_DESCRIPTIONS = {
    "readme.md", "license", "license.md", "license.txt",
    "dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json",
}  # fmt: skip
_FILES_JUDGED = 8


class Listing:
    """In a fixed order, without hidden files. Linked folders are followed, each of them once."""

    def __init__(self, folder: Path, gitignore: bool = False) -> None:
        self._gitignore, self._seen = gitignore, set[Path]()
        self.left_out = defaultdict[str, list[Path]](list)  # by a cause, worded to follow "that"
        self.files = list(self._walk(folder, _rules_above(folder) if gitignore else []))

    def leave_out_descriptions(self) -> None:
        """A data set's card and bookkeeping are no part of its text."""
        caches = [path for path in self.files if _is_unused_cache(path)]
        extra = dict.fromkeys([p for p in self.files if p.name.lower() in _DESCRIPTIONS] + caches)
        data = [path for path in self.files if path not in extra]
        if extra and data and all(map(holds_records, data[:: len(data) // _FILES_JUDGED + 1])):
            self.files, self.left_out["the data set keeps beside its records"] = data, list(extra)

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
    """git passes over a line that it cannot parse."""
    try:
        return bool(GitIgnoreSpec.from_lines([line]))
    except ValueError:
        return False


def _rules_above(folder: Path) -> _Rules:
    """Those of the repository that the folder is in, unless they name the very folder."""
    rules: _Rules = []
    for parent in [] if (folder / ".git").exists() else _absolute(folder).parents:
        rules = _rules_in(parent) + rules
        if (parent / ".git").exists():
            return [] if _is_ignored(folder, True, rules) else rules
    return []


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for folder, patterns in reversed(rules):
        name = _absolute(path).relative_to(folder).as_posix() + "/" * is_folder
        if (verdict := patterns.check_file(name).include) is not None:
            return verdict
    return False


def _is_unused_cache(path: Path) -> bool:
    """`Dataset.map` leaves its results beside the files that `save_to_disk` wrote."""
    if not path.match("cache-*.arrow"):
        return False
    try:
        return json.dumps(path.name) not in path.with_name("state.json").read_text("utf-8")
    except (OSError, ValueError):
        return False


def holds_records(path: Path) -> bool:
    try:
        with open_data(path) as file:
            if not (file.table and file.table.is_text):
                return bool(file.table)
            records = [row.fields for row in islice(sound_rows(file.table), 20) if row.fields]
            return len(records) > 1 or bool(usual_field(text_fields(records)))
    except TokvizError:
        return False

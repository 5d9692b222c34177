"""Tells the splits of a data set, such as train and test, by the datasets library's names."""

import re
from pathlib import Path

_WORDS = "train|training|validation|valid|val|dev|test|testing|eval|evaluation"
_WORD = re.compile(rf"(?<![a-z])({_WORDS})(?![a-z])")
_SHARD = re.compile(r"(\w+)-\d{5}-of-\d{5}")


def split_in(name: str) -> str | None:
    """Finds a split's word in a name: "chats_train.jsonl" gives "train"."""
    found = _WORD.search(name.lower())
    return found[1] if found else None


def split_of(path: Path, given: Path) -> str | None:
    """Names the split of a file, which is or lies in the path that the user has `given`."""
    folder = path.absolute().parent
    if (folder.parent / "dataset_dict.json").is_file():
        return folder.name
    if (shard := _SHARD.match(path.name)) and (folder.name == "data" or split_in(shard[1])):
        return shard[1]
    if split := next(
        filter(None, map(split_in, (*path.relative_to(given).parts, path.name))), None
    ):
        return split
    # Above what was given, a name such as "test-run" says nothing about the data.
    outer = given.absolute() if given != path else folder
    return outer.name if _WORD.fullmatch(outer.name) else None

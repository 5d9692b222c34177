"""Which rows of an audit belong to which split, such as train and test."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.corpus.records import FileRecords

_UNNAMED = "other"


def splits_among(names: Iterable[str | None]) -> list[str]:
    """Gives the names of the splits, and none unless there are at least two."""
    named = list(dict.fromkeys(filter(None, names)))
    return named if len(named) > 1 else []


def rows_by_split(files: list[FileRecords], count: int) -> dict[str, IntArray]:
    """Gives the numbers of each split's rows among the first `count`, if there are splits."""
    starts = [start for each in files for start in each.splits]
    if not splits_among(name for _, name in starts):
        return {}
    parts = defaultdict(list)
    for (first, name), (end, _) in pairwise([*starts, (count, None)]):
        parts[name or _UNNAMED].append(np.arange(first, min(end, count)))
    return {name: np.concatenate(each) for name, each in parts.items()}


def numbered_within(split: IntArray, rows: IntArray) -> IntArray:
    """Gives those of the rows that are in the split, by their numbers there."""
    return np.flatnonzero(np.isin(split, rows))

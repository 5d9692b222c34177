"""How often each of some whole numbers occurs, in arrays, as a corpus has one for every file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tokviz.engine.common.arrays import IntArray, Integers


def _nothing() -> Integers:
    return np.zeros(0, np.uint8)


def _narrowed(numbers: Integers) -> Integers:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


@dataclass(frozen=True, eq=False)
class Histogram:
    """Of [7, 2, 7], the values are [2, 7] and the counts [1, 2]."""

    _values: Integers = field(default_factory=_nothing)
    _counts: Integers = field(default_factory=_nothing)

    @staticmethod
    def of(values: Integers) -> "Histogram":
        return Histogram(*map(_narrowed, np.unique(values, return_counts=True)))

    @staticmethod
    def weighted(values: IntArray, weights: IntArray) -> "Histogram":
        order = values.argsort(kind="stable")  # which is quick where sorted runs are joined
        firsts = np.flatnonzero(np.diff(values[order], prepend=-1))
        counts = np.add.reduceat(weights[order], firsts)
        return Histogram(_narrowed(values[order[firsts]]), _narrowed(counts))

    @staticmethod
    def sum(parts: Sequence["Histogram"]) -> "Histogram":
        values, counts = [part.values for part in parts], [part.counts for part in parts]
        return Histogram.weighted(np.concatenate(values), np.concatenate(counts))

    @property
    def values(self) -> IntArray:
        return self._values.astype(np.int64)

    @property
    def counts(self) -> IntArray:
        return self._counts.astype(np.int64)

    def total(self) -> int:
        return int(self._counts.sum())

    def count_of(self, value: int | None) -> int:
        return int(self._counts[self._values == value].sum())

    def count_of_any(self, values: IntArray) -> int:
        return int(self._counts[np.isin(self._values, values)].sum()) if len(values) else 0

    def __len__(self) -> int:
        return len(self._values)

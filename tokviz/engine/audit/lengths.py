"""The lengths of all rows, kept so that the effect of any maximum length follows at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.audit.rows import CheckedSequence
from tokviz.engine.common.arrays import BoolArray, IntArray, lengths, starts_of

PERCENTILES = (50, 90, 95, 99, 100)
_Column = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class RowLengths:
    tokens: _Column  # -1 for a row that has none
    learns_from: _Column  # as in `CheckedSequence`
    ends_within: _Column
    # Each run of trained tokens: its row, and where it starts and stops. Truncation keeps the
    # post-processor's closing tokens, so here they count as coming first.
    run_rows: _Column
    run_starts: _Column
    run_stops: _Column

    @staticmethod
    def of(sequences: Sequence[CheckedSequence], first_row: int = 0) -> "RowLengths":
        masks = [np.roll(s.trained, s.closing) if s.closing else s.trained for s in sequences]
        gap = np.zeros(1, bool)
        joined = np.concatenate([gap, *(part for mask in masks for part in (mask, gap))])
        edges = np.flatnonzero(joined[1:] != joined[:-1])
        row_starts = starts_of(lengths(masks) + 1)
        rows = row_starts.searchsorted(edges[::2], "right") - 1
        columns = (
            [each.length for each in sequences],
            [each.learns_from for each in sequences],
            [each.ends_within for each in sequences],
            rows + first_row,
            edges[::2] - row_starts[rows],
            edges[1::2] - row_starts[rows],
        )
        return RowLengths(*(np.array(each, np.int32) for each in columns))

    @staticmethod
    def joined(parts: Sequence["RowLengths"]) -> "RowLengths":
        names = RowLengths.__dataclass_fields__
        return RowLengths(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))

    @cached_property
    def ascending(self) -> _Column:
        """The lengths of the rows that have one."""
        return np.sort(self.tokens[self.tokens >= 0])

    @cached_property
    def total(self) -> int:
        return int(self.ascending.sum(dtype=np.int64))

    @cached_property
    def trainable(self) -> int:
        """The tokens that are trained on when nothing is cut."""
        return int((self.run_stops - self.run_starts).sum(dtype=np.int64))

    def percentile(self, percent: int) -> int:
        """Returns the least length that keeps this share of the rows whole."""
        count = len(self.ascending)
        return int(self.ascending[-(-count * percent // 100) - 1]) if count else 0


@dataclass(frozen=True, eq=False)
class Cut:
    """What a maximum length does to the rows."""

    lengths: RowLengths
    max_length: int | None

    @property
    def _limit(self) -> int:
        most = np.iinfo(np.int32).max
        return min(self.max_length or most, most)

    @cached_property
    def is_cut(self) -> BoolArray:
        return self.lengths.tokens > self._limit

    @cached_property
    def loses_all(self) -> BoolArray:
        return self.lengths.learns_from > self._limit

    @cached_property
    def loses_end(self) -> BoolArray:
        return (self.lengths.ends_within > self._limit) & ~self.loses_all

    @cached_property
    def _kept_of_runs(self) -> _Column:
        each = self.lengths
        kept = np.maximum(np.minimum(each.run_stops, self._limit) - each.run_starts, 0)
        return np.where(self.loses_all[each.run_rows], 0, kept)

    @cached_property
    def total_trained(self) -> int:
        return int(self._kept_of_runs.sum(dtype=np.int64))

    @property
    def lost_share(self) -> float:
        return 1 - self.total_trained / self.lengths.trainable if self.lengths.trainable else 0

    @cached_property
    def trained(self) -> IntArray:
        """The number of trained tokens left in each row, or -1 for a row that has no tokens."""
        tokens = self.lengths.tokens
        sums = np.bincount(self.lengths.run_rows, self._kept_of_runs, len(tokens))
        return np.where(tokens < 0, -1, sums.astype(np.int64))

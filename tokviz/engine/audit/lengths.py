"""The lengths of all rows, kept so that the effect of any maximum length follows at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.audit.rows import CheckedRow
from tokviz.engine.audit.trl.settings import TrlSettings
from tokviz.engine.common.arrays import BoolArray, IntArray, lengths, starts_of
from tokviz.engine.tokenizer.settings import Side

PERCENTILES = (50, 90, 95, 99, 100)
_MOST = 2**31 - 1
_Column = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class RowLengths:
    digests: IntArray  # equal for rows that are the same; 0 for one that was not read
    tokens: _Column  # -1 for a row that has none
    # The least maximum length that leaves something to learn, that keeps the last end token, and
    # at which the sides of a pair differ.
    learns_from: _Column
    ends_within: _Column
    differs_from: _Column
    # Each run of trained tokens: its row, and where it starts and stops in the order of keeping.
    run_rows: _Column
    run_starts: _Column
    run_stops: _Column

    @staticmethod
    def of(rows: Sequence[CheckedRow], first_row: int = 0) -> "RowLengths":
        sequences = [row.measured for row in rows]
        masks = [each.in_order_of_keeping(each.trained) for each in sequences]
        gap = np.zeros(1, bool)
        joined = np.concatenate([gap, *(part for mask in masks for part in (mask, gap))])
        edges = np.flatnonzero(joined[1:] != joined[:-1])
        row_starts = starts_of(lengths(masks) + 1)
        run_rows = row_starts.searchsorted(edges[::2], "right") - 1
        columns = (
            [each.length for each in sequences],
            [each.length_to_keep(each.first_learned) for each in sequences],
            [each.length_to_keep(each.last_end) for each in sequences],
            [row.differs_from for row in rows],
            run_rows + first_row,
            edges[::2] - row_starts[run_rows],
            edges[1::2] - row_starts[run_rows],
        )
        digests = np.array([row.digest for row in rows], np.int64)
        return RowLengths(digests, *(np.array(each, np.int32) for each in columns))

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

    @cached_property
    def originals(self) -> IntArray:
        """For each row, the first one that is the same, which may be itself."""
        _, firsts, kinds = np.unique(self.digests, return_index=True, return_inverse=True)
        return np.where(self.digests == 0, np.arange(len(kinds)), firsts[kinds])

    def percentile(self, percent: int) -> int:
        """Returns the least length that keeps this share of the rows whole."""
        count = len(self.ascending)
        return int(self.ascending[-(-count * percent // 100) - 1]) if count else 0


@dataclass(frozen=True, eq=False)
class Cut:
    """What a maximum length does to the rows."""

    lengths: RowLengths
    max_length: int | None
    trl: TrlSettings | None = None
    side: Side = "right"
    # If the trainer is known, the tokens before each row in what is chopped into its inputs.
    offsets: IntArray | None = None

    @property
    def cuts_at(self) -> int | None:
        """The length beyond which tokens are lost. Some ways of packing lose none."""
        return None if self.trl and self.trl.chops else self.max_length

    @property
    def _limit(self) -> int:
        return min(self.cuts_at or _MOST, _MOST)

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
    def makes_same(self) -> BoolArray:
        return (self.lengths.differs_from > self._limit) & ~self.loses_all

    @cached_property
    def _within_limit(self) -> _Column:
        each = self.lengths
        kept = np.maximum(np.minimum(each.run_stops, self._limit) - each.run_starts, 0)
        return np.where(self.loses_all[each.run_rows], 0, kept)

    @cached_property
    def _kept_of_runs(self) -> _Column:
        """The trained tokens of each run, less any that begin an input, which nothing predicts."""
        each, kept = self.lengths, self._within_limit
        if self.offsets is None:
            return kept
        starts, stops = each.run_starts, each.run_starts + kept
        if self.side == "left":
            firsts = stops == np.minimum(each.tokens[each.run_rows], self._limit)
        else:
            step = min(self.max_length or _MOST, _MOST)
            before = self.offsets[each.run_rows] - 1
            firsts = (before + stops) // step - (before + starts) // step
        return np.where(kept > 0, kept - firsts, 0)

    @cached_property
    def total_trained(self) -> int:
        return int(self._kept_of_runs.sum(dtype=np.int64))

    @cached_property
    def total_lost(self) -> int:
        return self.lengths.trainable - int(self._within_limit.sum(dtype=np.int64))

    @property
    def lost_share(self) -> float:
        return self.total_lost / self.lengths.trainable if self.lengths.trainable else 0

    @cached_property
    def trained(self) -> IntArray:
        """The number of trained tokens left in each row, or -1 for a row that has no tokens."""
        tokens = self.lengths.tokens
        sums = np.bincount(self.lengths.run_rows, self._kept_of_runs, len(tokens))
        return np.where(tokens < 0, -1, sums.astype(np.int64))

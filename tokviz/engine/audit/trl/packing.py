"""Which rows trl packs together. That follows from their lengths alone."""

from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from tokviz.engine.audit.trl.settings import TrlSettings
from tokviz.engine.common.arrays import IntArray, Integers

_ROWS_AT_ONCE = 1000  # the batches of `Dataset.map`


class Stretch(NamedTuple):
    """The tokens of a row from `start` to `stop`."""

    row: int
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


Pack = list[Stretch]


def packs_of(
    lengths: Integers,
    rows: IntArray,
    settings: TrlSettings,
    max_length: int,
    near: int | None = None,
) -> list[Pack]:
    """Packs the `rows` of one split, or only those that are packed at once with the row `near`."""
    order = rows[_order(len(rows), settings)]
    packs: list[Pack] = []
    for first in range(0, len(order), _ROWS_AT_ONCE):
        numbers = order[first : first + _ROWS_AT_ONCE]
        if near is not None and near not in numbers:
            continue
        sizes = zip(numbers.tolist(), lengths[numbers].tolist(), strict=True)
        whole = [Stretch(row, 0, size) for row, size in sizes if size > 0]
        if settings.packing_strategy == "wrapped":
            packs += _wrapped(whole, max_length)
        elif settings.packing_strategy == "bfd_split":
            chopped = (_chopped(each, max_length) for each in whole)
            packs += _best_fit(chain.from_iterable(chopped), max_length)
        else:
            packs += _best_fit((next(_chopped(each, max_length)) for each in whole), max_length)
    return [packs[at] for at in _order(len(packs), settings).tolist()]


def wrapped_offsets(lengths: Integers, rows: IntArray, settings: TrlSettings) -> IntArray:
    """Returns for each of the `rows` of one split how many tokens `wrapped` joins before it."""
    order = _order(len(rows), settings)
    sizes = np.maximum(lengths[rows[order]], 0).astype(np.int64)
    before = sizes.cumsum() - sizes
    offsets: IntArray = np.empty_like(before)
    offsets[order] = before - before[np.arange(len(rows)) // _ROWS_AT_ONCE * _ROWS_AT_ONCE]
    return offsets


def _order(count: int, settings: TrlSettings) -> IntArray:
    """Returns the order in which `Dataset.shuffle` leaves the rows, if trl calls it."""
    if settings.shuffle_dataset:
        return np.random.default_rng(settings.seed).permutation(count)
    return np.arange(count)


def _chopped(whole: Stretch, size: int) -> Iterator[Stretch]:
    for start in range(0, whole.stop, size):
        yield Stretch(whole.row, start, min(start + size, whole.stop))


def _best_fit(stretches: Iterable[Stretch], max_length: int) -> list[Pack]:
    """Puts the longest first, each into the fullest pack that has room for it."""
    packs: list[Pack] = []
    with_room: dict[int, deque[Pack]] = defaultdict(deque)
    rooms: list[int] = []  # of every pack, ascending
    for stretch in sorted(stretches, key=lambda each: -each.size):
        place = bisect_left(rooms, stretch.size)
        if place < len(rooms):
            room = rooms.pop(place)
            pack = with_room[room].popleft()
        else:
            room, pack = max_length, []
            packs.append(pack)
        pack.append(stretch)
        insort(rooms, room - stretch.size)
        with_room[room - stretch.size].append(pack)
    return packs


def _wrapped(stretches: list[Stretch], max_length: int) -> list[Pack]:
    """Joins all, and chops that into equal lengths."""
    packs: list[Pack] = []
    room = 0
    for row, start, stop in stretches:
        at = start
        while at < stop:
            if not room:
                packs.append([])
                room = max_length
            size = min(room, stop - at)
            packs[-1].append(Stretch(row, at, at + size))
            at, room = at + size, room - size
    return packs

"""Gives each distinct piece a number, so that a model need see it only once.

A novel has half a million pieces and only 20,000 different ones. The table keeps their bytes end to
end, numbered in the order in which they first came. The text becomes a row of those numbers:

    "to", " be", " or", " be"    data: to be or    edges: 0 2 5 8    numbers: 0 1 2 1

A piece of up to seven bytes is its own key in the hash table. A longer one's key is a hash, so its
bytes are compared too.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.kernel import int_map
from tokviz.engine.kernel.array_types import Bytes, Ints, Ints32, Utf8, unsigned
from tokviz.engine.kernel.compiling import compiled, helper
from tokviz.engine.kernel.splitting import Spans
from tokviz.engine.kernel.strings import AS_UTF8, Strings, decode

Array = TypeVar("Array", bound=NDArray[Any])

_LONGEST_OWN_KEY = 7
_PIECES_AT_ONCE = 2**14  # room is made for them all to be new
_HASHED = unsigned(2**63)  # the sign bit, which no short piece's key has
_ALL_BITS = unsigned(2**64 - 1)


class PieceTable:
    def __init__(self, reserved: int = 0) -> None:
        """Makes an empty table. The first `reserved` numbers are left for the caller's own use."""
        self.count = reserved
        self._numbers = int_map.new_map(0)
        self._data = np.empty(0, np.uint8)
        self._edges = np.zeros(reserved + 1, np.int64)

    @property
    def byte_count(self) -> int:
        return int(self._edges[self.count])

    def numbers_of(self, text: Utf8, spans: Spans) -> Ints32:
        """Gives the number of each span's piece, and enters those that are new."""
        numbers = np.empty(len(spans.starts), np.int32)
        self._data = grown(self._data, self.byte_count + len(text))
        for first in range(0, len(numbers), _PIECES_AT_ONCE):
            some = slice(first, first + _PIECES_AT_ONCE)
            room = self.count + len(numbers[some])
            self._numbers = int_map.with_room(self._numbers, room)
            self._edges = grown(self._edges, room + 1)
            pieces = Spans(spans.starts[some], spans.ends[some])
            table = self._numbers, self._data, self._edges, self.count
            keys = np.empty_like(pieces.starts)
            _find_keys(text, pieces, keys)
            self.count = _enter(*table, text, pieces, keys, numbers[some])
        return numbers

    def strings(self, numbers: Ints32, alphabet: Ints32 = AS_UTF8) -> Strings:
        """Gives these pieces as code points; see `decode`."""
        size = (self._edges[numbers + 1] - self._edges[numbers]).sum()
        out = Strings(np.empty(size, np.int32), np.zeros(len(numbers) + 1, np.int64))
        decode(self._data, self._edges, numbers, alphabet, out)
        return out._replace(codes=out.codes[: out.edges[-1]])

    def tally(self, numbers: Ints32) -> tuple[Ints32, Ints]:
        """Gives each of these numbers once, in the order in which they come, with their counts."""
        counts, order = np.zeros(self.count, np.int64), np.empty(self.count, np.int32)
        distinct = order[: _tally(numbers, counts, order)]
        return distinct, counts[distinct]


class Runs:
    """Holds a run of values for each number, such as the ids of each piece."""

    def __init__(self) -> None:
        self.count = 0
        self._edges = np.zeros(1, np.int64)
        self._values = np.empty(0, np.int32)

    def extend(self, values: NDArray[np.integer[Any]], sizes: Ints) -> None:
        """Adds the runs of the next numbers, which lie end to end in `values`."""
        first, used = self.count, int(self._edges[self.count])
        self.count += len(sizes)
        self._edges = grown(self._edges, self.count + 1)
        self._edges[first + 1 : self.count + 1] = used + sizes.cumsum()
        self._values = grown(self._values, used + len(values))
        self._values[used : used + len(values)] = values

    def sizes(self, numbers: Ints32) -> Ints:
        return self._edges[numbers + 1] - self._edges[numbers]

    def expand(self, numbers: Ints32, edges: Ints) -> tuple[Ints32, Ints]:
        """Replaces each number by its run, and moves the edges between groups of them to match."""
        new_edges = np.zeros(len(edges), np.int64)
        _measure_runs(self._edges, numbers, edges, new_edges)
        values = np.empty(new_edges[-1], np.int32)
        _copy_runs(self._edges, self._values, numbers, values)
        return values, new_edges


def grown(array: Array, size: int) -> Array:
    """Gives the array, or a copy that is at least twice as long if it has fewer items than this."""
    if size <= len(array):
        return array
    larger = np.empty_like(array, shape=max(size, 2 * len(array)))
    larger[: len(array)] = array
    return larger


@helper
def _word_at(text: Utf8, start: int, end: int) -> np.uint64:
    """Reads up to eight bytes as one number. The compiler makes a single load of the loop."""
    word = unsigned(0)
    if start + 8 > len(text):
        for place in range(end - start):
            word |= unsigned(text[start + place]) << unsigned(8 * place)
        return word
    for place in range(8):
        word |= unsigned(text[unsigned(start) + unsigned(place)]) << unsigned(8 * place)
    return word & _ALL_BITS >> unsigned(64 - 8 * min(end - start, 8))


@helper
def _key(text: Utf8, start: int, end: int) -> int:
    size = end - start
    if size <= _LONGEST_OWN_KEY:  # a bit above the bytes tells their number
        word = _word_at(text, start, end) if size else unsigned(0)
        return int(np.int64(word | unsigned(1) << unsigned(8 * size)))
    mixed = unsigned(size)
    for at in range(start, end, 8):
        mixed = (mixed ^ mixed >> unsigned(32) ^ _word_at(text, at, end)) * int_map.MULTIPLIER
    return int(np.int64(mixed | _HASHED))


@helper
def _is_stored_as(number: int, data: Bytes, edges: Ints, text: Utf8, start: int, end: int) -> bool:
    """Tells whether the piece with this number has the same bytes as this span of the text."""
    first, stop = edges[number], edges[number + 1]
    if stop - first != end - start:
        return False
    for at in range(0, end - start, 8):
        if _word_at(data, first + at, stop) != _word_at(text, start + at, end):
            return False
    return True


@compiled
def _find_keys(text: Utf8, pieces: Spans, keys: Ints) -> None:
    """Works all keys out first, so that the processor can then wait for many rows at once."""
    for piece in range(len(keys)):
        keys[piece] = _key(text, pieces.starts[piece], pieces.ends[piece])


@compiled
def _enter(
    numbers: int_map.IntMap,
    data: Bytes,
    edges: Ints,
    count: int,
    text: Utf8,
    pieces: Spans,
    keys: Ints,
    out: Ints32,
) -> int:
    """Writes each piece's number into `out`, and gives the table's new count."""
    for piece in range(len(out)):
        start, end, key = pieces.starts[piece], pieces.ends[piece], keys[piece]
        number = int_map.set_default(numbers, key, count)
        while (
            key < 0 and number != count and not _is_stored_as(number, data, edges, text, start, end)
        ):
            key = int(np.int64(unsigned(key) + unsigned(1) | _HASHED))  # another has this hash
            number = int_map.set_default(numbers, key, count)
        if number == count:
            for at in range(end - start):
                data[edges[count] + at] = text[start + at]
            edges[count + 1] = edges[count] + end - start
            count += 1
        out[piece] = number
    return count


@compiled
def _tally(numbers: Ints32, counts: Ints, order: Ints32) -> int:
    distinct = 0
    for number in numbers:
        if counts[number] == 0:
            order[distinct] = number
            distinct += 1
        counts[number] += 1
    return distinct


@compiled
def _measure_runs(run_edges: Ints, numbers: Ints32, edges: Ints, out: Ints) -> None:
    size = 0
    for group in range(len(edges) - 1):
        for number in numbers[edges[group] : edges[group + 1]]:
            size += run_edges[unsigned(number + 1)] - run_edges[unsigned(number)]
        out[group + 1] = size


@compiled
def _copy_runs(run_edges: Ints, values: Ints32, numbers: Ints32, out: Ints32) -> None:
    size = 0
    for number in numbers:
        at, stop = run_edges[unsigned(number)], run_edges[unsigned(number + 1)]
        if stop - at == 1:  # as for most words, and far quicker than a loop
            out[unsigned(size)] = values[unsigned(at)]
        else:
            for place in range(stop - at):
                out[unsigned(size + place)] = values[unsigned(at + place)]
        size += stop - at

"""Small numpy tools for columns of tokens and characters."""

from collections.abc import Collection, Sequence, Sized
from typing import Any, AnyStr

import numpy as np
from numpy.typing import NDArray

IntArray = NDArray[np.int64]
Integers = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]
Values = NDArray[np.float64] | NDArray[np.int64]  # along one axis of a chart


def lengths(items: Collection[Sized]) -> IntArray:
    return np.fromiter(map(len, items), np.int64, len(items))


def starts_of(sizes: IntArray) -> IntArray:
    """Returns where each item begins when they are laid end to end: [2, 3, 1] gives [0, 2, 5]."""
    ends: IntArray = sizes.cumsum()  # np.cumsum takes twice as long on a few items
    return ends - sizes


def edges_of(sizes: IntArray) -> IntArray:
    """Returns the starts and the last end: [2, 3, 1] gives [0, 2, 5, 6]."""
    return np.append(0, np.cumsum(sizes))


def count_within(marks: BoolArray, edges: IntArray) -> IntArray:
    """Counts how many places are marked from each edge to the next."""
    return np.diff(np.flatnonzero(marks).searchsorted(edges))


def runs(starts: IntArray, sizes: IntArray) -> IntArray:
    """Returns ranges as one array: starts [7, 0] and sizes [2, 3] give [7, 8, 0, 1, 2]."""
    shifts: IntArray = (starts - starts_of(sizes)).repeat(sizes)
    return shifts + np.arange(len(shifts))


def shared_length(first: NDArray[Any], second: NDArray[Any]) -> int:
    """Counts the values that two arrays share at their start."""
    size = min(len(first), len(second))
    differing = np.flatnonzero(first[:size] != second[:size])
    return int(differing[0]) if len(differing) else size


def distinct(texts: Sequence[AnyStr]) -> tuple[list[AnyStr], IntArray]:
    """Returns each text once, and for every original its place in that list."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    return list(places), np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))


def distinct_characters(text: str) -> str:
    """Returns each character once. On a long text this is far quicker than `set(text)`."""
    if len(text) < 10_000:
        return "".join(set(text))
    present = np.zeros(0x110000, bool)
    present[code_points(text)] = True
    return "".join(map(chr, np.flatnonzero(present).tolist()))


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)

"""Qt counts UTF-16 units where Python counts characters. This is the one place that converts."""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.common.arrays import IntArray, code_points


def _wide(text: str) -> IntArray:
    if text.isascii():
        return np.zeros(0, np.int64)
    return np.flatnonzero(code_points(text) > 0xFFFF)


class Utf16:
    """Converts between the positions in one text and Qt's UTF-16 units."""

    def __init__(self, text: str, breaks: Sequence[int] = ()) -> None:
        """`breaks` are characters after which Qt is shown one unit that is not in the text."""
        self._extra = np.sort(np.append(_wide(text), np.array(breaks, np.int64)))
        self._length = len(text)

    def units(self, position: int) -> int:
        position = min(position, self._length)
        return position + int(self._extra.searchsorted(position))

    def position(self, units: int) -> int:
        extra_units = self._extra + np.arange(1, len(self._extra) + 1)
        return min(units - int(extra_units.searchsorted(units)), self._length)

    def edit(self, start: int, end: int, inserted: str) -> None:
        extra, growth = self._extra, len(inserted) - (end - start)
        parts = (extra[extra < start], _wide(inserted) + start, extra[extra >= end] + growth)
        self._extra, self._length = np.concatenate(parts), self._length + growth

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
        after = np.sort(np.append(_wide(text), np.array(breaks, np.int64)))
        self._extra = after + np.arange(1, len(after) + 1)  # the units that start no character
        self._length = len(text)

    def units(self, position: int) -> int:
        position = min(position, self._length)
        characters_before = self._extra - np.arange(len(self._extra))
        return position + int(characters_before.searchsorted(position, "right"))

    def position(self, units: int) -> int:
        return min(units - int(self._extra.searchsorted(units)), self._length)

    def breaks(self, text: str, first: int, last: int) -> list[int]:
        """Gives the position in the text of each break among these units."""
        extra = self._extra[(first <= self._extra) & (self._extra < last)].tolist()
        return [
            at
            for unit in extra
            if not (at := self.position(unit))
            or text[at - 1] <= "\uffff"
            or self.position(unit - 1) == at
        ]

    def edit(self, first: int, last: int, inserted: str) -> None:
        """Follows Qt, where the units from `first` to `last` were replaced. Breaks there go too."""
        extra, new = self._extra, Utf16(inserted)
        growth = new.units(len(inserted)) - (last - first)
        self._length += len(inserted) - (self.position(last) - self.position(first))
        parts = (extra[extra < first], new._extra + first, extra[extra >= last] + growth)
        self._extra = np.concatenate(parts)

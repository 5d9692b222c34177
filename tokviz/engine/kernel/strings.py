"""Many strings in two arrays, and the reading of UTF-8.

The strings' code points lie end to end, and string n runs from `edges[n]` to `edges[n + 1]`:

    ["low", "er"]    codes: l o w e r    edges: 0 3 5
"""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokviz.engine.kernel.array_types import Ints, Ints32, Utf8
from tokviz.engine.kernel.compiling import compiled, helper

CODE_POINTS = 0x110000
AS_UTF8 = np.zeros(0, np.int32)  # in place of an alphabet


class Strings(NamedTuple):
    codes: Ints32
    edges: Ints

    @staticmethod
    def of(texts: Collection[str]) -> "Strings":
        data = "".join(texts).encode("utf-32-le", "surrogatepass")
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        return Strings(np.frombuffer(data, np.int32).copy(), np.append(0, sizes.cumsum()))

    def texts(self) -> list[str]:
        joined = self.codes.tobytes().decode("utf-32-le", "surrogatepass")
        return [joined[start:end] for start, end in pairwise(self.edges.tolist())]

    @property
    def sizes(self) -> Ints:
        return np.diff(self.edges)


@helper
def character_at(text: Utf8, at: int) -> tuple[int, int]:
    """Gives the code point that begins at this byte, and where the next one begins."""
    first = int(np.int64(text[at]))
    if first < 0x80:
        return first, at + 1
    second = text[at + 1] & 0x3F
    if first < 0xE0:
        return (first & 0x1F) << 6 | second, at + 2
    third = text[at + 2] & 0x3F
    if first < 0xF0:
        return (first & 0x0F) << 12 | second << 6 | third, at + 3
    return (first & 0x07) << 18 | second << 12 | third << 6 | text[at + 3] & 0x3F, at + 4


@helper
def utf8_size(code: int) -> int:
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)


@helper
def utf8_byte(code: int, place: int) -> int:
    """Gives one byte of a code point's UTF-8: of "é", byte 0 is 0xC3 and byte 1 is 0xA9."""
    size = utf8_size(code)
    bits = code >> 6 * (size - 1 - place)
    if size == 1:
        return bits
    if place == 0:
        return (0xFF00 >> size) & 0xFF | bits
    return 0x80 | bits & 0x3F


@compiled
def decode(data: Utf8, edges: Ints, numbers: Ints32, alphabet: Ints32, out: Strings) -> None:
    """Turns the chosen byte strings into code points.

    With an alphabet, each byte becomes that character of it. AS_UTF8 decodes them as usual.
    """
    size = 0
    for place, number in enumerate(numbers):
        at = edges[number]
        while at < edges[number + 1]:
            if len(alphabet):
                out.codes[size] = alphabet[data[at]]
                at += 1
            else:
                out.codes[size], at = character_at(data, at)
            size += 1
        out.edges[place + 1] = size

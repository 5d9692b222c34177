"""What the compiled models have in common: their output, and text that has no token.

A model works out one piece in a `Row` of symbols. Each has an id, and a span among the piece's
characters. As in the plain models, a negative id stands for text that has no token. The finished
row is appended to the output, which is a long row with the tokens of all the pieces.

A model may decline a piece that needs one of the rarest rules. The plain model then does that one.
"""

from typing import NamedTuple

import numpy as np

from tokviz.engine.kernel.array_types import Ints32
from tokviz.engine.kernel.compiling import helper
from tokviz.engine.kernel.strings import utf8_byte, utf8_size

DECLINED = -1  # in place of a number of tokens
MISSING = -1  # in place of an id


class Row(NamedTuple):
    ids: Ints32
    starts: Ints32
    ends: Ints32

    @staticmethod
    def empty(size: int) -> "Row":
        return Row(*np.empty((3, size), np.int32))


class Fallback(NamedTuple):
    """Says what text with no token becomes."""

    unk_id: int
    byte_ids: Ints32  # of `<0x00>` to `<0xFF>`, or empty if the model does not fall back to bytes


@helper
def put(row: Row, slot: int, token_id: int, start: int, end: int) -> int:
    """Writes a token, and gives the next slot."""
    row.ids[slot], row.starts[slot], row.ends[slot] = token_id, start, end
    return slot + 1


@helper
def put_bytes(row: Row, slot: int, fallback: Fallback, codes: Ints32, start: int, end: int) -> int:
    """Writes the bytes of some characters, each with the span of them all. Gives the next slot."""
    for code in codes[start:end]:
        for place in range(utf8_size(code)):
            byte_id = fallback.byte_ids[utf8_byte(code, place)]
            if byte_id == MISSING:
                return DECLINED
            slot = put(row, slot, byte_id, start, end)
    return slot


@helper
def append_resolved(
    out: Row, first: int, fallback: Fallback, codes: Ints32, row: Row, size: int
) -> int:
    """Appends a row as `resolve_unknowns` leaves it, and gives the number of its tokens."""
    slot = first
    for at in range(size):
        start, end = row.starts[at], row.ends[at]
        if row.ids[at] >= 0:
            slot = put(out, slot, row.ids[at], start, end)
        elif len(fallback.byte_ids):
            slot = put_bytes(out, slot, fallback, codes, start, end)
            if slot == DECLINED:
                return DECLINED
        elif fallback.unk_id == MISSING:
            return DECLINED
        elif at > 0 and row.ids[at - 1] < 0:
            out.ends[slot - 1] = end
        else:
            slot = put(out, slot, fallback.unk_id, start, end)
    return slot - first

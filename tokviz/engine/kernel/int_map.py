"""A hash table from one whole number to another, which stands in for a dict.

Each row holds a key and its value, and a key of 0 marks an empty row. A key is looked for in the
row that its hash names, and then in the following ones, until it or an empty row turns up. At
most half of the rows are filled, so that happens soon.
"""

from typing import NamedTuple

import numpy as np

from tokviz.engine.kernel.array_types import Rows, unsigned
from tokviz.engine.kernel.compiling import compiled, helper

KEY, VALUE = 0, 1
EMPTY = 0
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, with its bits well mixed


class IntMap(NamedTuple):
    rows: Rows  # a power of two of them
    shift: int  # leaves as many of a hash's 64 bits as a row's number has


def new_map(room: int) -> IntMap:
    """Makes an empty table with room for so many keys."""
    bits = (2 * max(room, 4) - 1).bit_length()
    return IntMap(np.zeros((2**bits, 2), np.int64), 64 - bits)


def with_room(table: IntMap, room: int) -> IntMap:
    """Gives the table, or a larger copy if it has no room for so many keys in all."""
    if 2 * room <= len(table.rows):
        return table
    larger = new_map(room)
    put_all(larger, table.rows)
    return larger


@helper
def row_of(table: IntMap, key: int) -> np.uint64:
    """Finds the row that holds the key, or else the empty row in which it belongs."""
    row = unsigned(key) * MULTIPLIER >> unsigned(table.shift)
    while table.rows[row, KEY] != key and table.rows[row, KEY] != EMPTY:
        row = (row + unsigned(1)) & unsigned(len(table.rows) - 1)
    return row


@helper
def get(table: IntMap, key: int, default: int) -> int:
    row = row_of(table, key)
    return default if table.rows[row, KEY] == EMPTY else table.rows[row, VALUE]


@helper
def set_default(table: IntMap, key: int, default: int) -> int:
    """Gives the key's value, after setting it to `default` if it has none."""
    row = row_of(table, key)
    if table.rows[row, KEY] == EMPTY:
        table.rows[row, KEY], table.rows[row, VALUE] = key, default
    return table.rows[row, VALUE]


@compiled
def put_all(table: IntMap, entries: Rows) -> None:
    """Enters each key with its value. A key that is given twice keeps its last value."""
    for entry in range(len(entries)):
        key = entries[entry, KEY]
        if key != EMPTY:
            row = row_of(table, key)
            table.rows[row, KEY], table.rows[row, VALUE] = key, entries[entry, VALUE]

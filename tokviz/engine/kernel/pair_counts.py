"""The BPE trainer on arrays: the twin of `training/merges/trainer.py`, which explains the idea.

All distinct pieces lie in one row of slots, with NOTHING between them. Each slot is linked to its
neighbours, and weighs as much as its piece is frequent. With "hug" 10 times and "pug" 5 times:

    symbols   .  h  u  g  .  p  u  g  .
    weights   0 10 10 10 10  5  5  5  5

Each pair has a number, a count, and a linked list of the places where it has stood: (u, g) has the
count 15 and the places 2 and 6. A heap holds the counts. Once made, a pair only gets rarer, so its
entry is corrected only when it comes to the top.
"""

from typing import NamedTuple

from tokviz.engine.kernel import heap, int_map
from tokviz.engine.kernel.array_types import Ints, Rows, Rows32
from tokviz.engine.kernel.compiling import compiled, helper

NOTHING = -1
SYMBOL, BEFORE, AFTER, PAIR = range(4)  # the columns of `slots`; PAIR is the one that begins there
KEY, COUNT, FIRST_PLACE, LAST_PLACE, IS_REFUSED = range(5)  # of `pairs`
SLOT, NEXT_PLACE = range(2)  # of `places`
PAIRS, PLACES, CANDIDATES = range(3)  # the entries of `used`
_LOW_HALF = 2**32 - 1


class PairCounts(NamedTuple):
    slots: Rows32
    weights: Ints
    numbers: int_map.IntMap  # from a pair's key to its row of `pairs`
    pairs: Rows
    places: Rows32
    candidates: Rows  # the heap, of negated counts and keys
    used: Ints  # how many rows of those last three


@helper
def key_of(left: int, right: int) -> int:
    """Packs a pair, so that keys are in the order of (left, right) and none is 0."""
    return left << 32 | right + 1


@helper
def _add_pair_at(state: PairCounts, slot: int) -> None:
    """Counts the pair that begins in this slot, if there is one."""
    slots, pairs, used = state.slots, state.pairs, state.used
    left, right = slots[slot, SYMBOL], slots[slots[slot, AFTER], SYMBOL]
    if left == NOTHING or right == NOTHING:
        slots[slot, PAIR] = NOTHING
        return
    pair, place = int_map.set_default(state.numbers, key_of(left, right), used[PAIRS]), used[PLACES]
    if pair == used[PAIRS]:
        pairs[pair, KEY], pairs[pair, FIRST_PLACE] = key_of(left, right), place
        pairs[pair, COUNT] = pairs[pair, IS_REFUSED] = 0
        used[PAIRS] += 1
    else:
        state.places[pairs[pair, LAST_PLACE], NEXT_PLACE] = place
    state.places[place, SLOT], state.places[place, NEXT_PLACE] = slot, NOTHING
    used[PLACES] += 1
    pairs[pair, LAST_PLACE], slots[slot, PAIR] = place, pair
    pairs[pair, COUNT] += state.weights[slot]


@helper
def _remove_pair_at(state: PairCounts, slot: int) -> None:
    pair = state.slots[slot, PAIR]
    if pair != NOTHING:
        state.pairs[pair, COUNT] -= state.weights[slot]
        state.slots[slot, PAIR] = NOTHING


@helper
def _enter(state: PairCounts, pair: int) -> None:
    count, key = state.pairs[pair, COUNT], state.pairs[pair, KEY]
    if count > 0:
        state.used[CANDIDATES] = heap.push(state.candidates, state.used[CANDIDATES], -count, key)


@compiled
def count_pairs(state: PairCounts, first: int, stop: int) -> None:
    """Counts the pairs in these slots. Overlaps count: `aaa` holds (a, a) twice."""
    for slot in range(first, stop):
        _add_pair_at(state, slot)


@compiled
def enter_all(state: PairCounts) -> None:
    """Fills the heap, once all slots have been counted."""
    for pair in range(state.used[PAIRS]):
        _enter(state, pair)


@compiled
def find_pair(numbers: int_map.IntMap, left: int, right: int) -> int:
    """Gives a pair's number, or NOTHING."""
    return int_map.get(numbers, key_of(left, right), NOTHING)


@helper
def _list_best(state: PairCounts, out: Rows) -> int:
    found = 0
    while found < len(out) and state.used[CANDIDATES]:
        negated, key, state.used[CANDIDATES] = heap.pop(state.candidates, state.used[CANDIDATES])
        pair = int_map.get(state.numbers, key, NOTHING)
        if state.pairs[pair, IS_REFUSED]:
            continue
        if state.pairs[pair, COUNT] == -negated:
            out[found, 0], out[found, 1] = key >> 32, (key & _LOW_HALF) - 1
            out[found, 2], out[found, 3] = -negated, pair
            found += 1
        else:
            _enter(state, pair)
    for row in range(found):
        _enter(state, out[row, 3])
    return found


@compiled
def best(state: PairCounts, leaders: Rows) -> int:
    """Fills rows with the left, right, count and number of the most frequent pairs.

    A tie goes to the lowest ids. Gives the number of rows that there were pairs for.
    """
    return _list_best(state, leaders)


@compiled
def merge(state: PairCounts, left: int, right: int, new_id: int, leaders: Rows) -> tuple[int, int]:
    """Replaces the pair everywhere, from left to right, and gives the number of tokens saved.

    It also does what `best` does, since a second call would cost as much as most merges.
    """
    slots, first_new_pair, saved = state.slots, state.used[PAIRS], 0
    pair = int_map.get(state.numbers, key_of(left, right), NOTHING)
    place = NOTHING if pair == NOTHING else state.pairs[pair, FIRST_PLACE]
    while place != NOTHING:
        slot, place = state.places[place, SLOT], state.places[place, NEXT_PLACE]
        if slots[slot, PAIR] != pair:
            continue  # an earlier merge has taken one of the halves
        previous, partner = slots[slot, BEFORE], slots[slot, AFTER]
        following = slots[partner, AFTER]
        for changed in (previous, slot, partner):
            _remove_pair_at(state, changed)
        slots[slot, SYMBOL], slots[partner, SYMBOL] = new_id, NOTHING
        slots[slot, AFTER], slots[following, BEFORE] = following, slot
        for changed in (previous, slot):
            _add_pair_at(state, changed)
        saved += state.weights[slot]
    for new_pair in range(first_new_pair, state.used[PAIRS]):
        _enter(state, new_pair)
    return saved, _list_best(state, leaders)

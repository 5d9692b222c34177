"""BPE on arrays: the twin of `models/merge_loop.py`, which explains the idea.

All three rankings come down to one table, `pairs`, from two symbols to their rank and the id that
they make. Each symbol stays in its slot and is linked to its neighbours. Beside it stands the rank
of the pair that it begins. With e + r at rank 0, l + o at 1 and lo + w at 2:

    ids      l  o  w  e  r        ids      l  o  w  er .        ids      lo .  w  er .
    ranks    1  -  -  0  -        ranks    1  -  -  -  -        ranks    2  -  -  -  -
    after    1  2  3  4  5        after    1  2  3  5  .        after    2  .  3  5  .

A short piece is looked through for its least rank. A long one also keeps its ranks in a heap, so
that it never takes quadratic time.
"""

from typing import NamedTuple

import numpy as np

from tokviz.engine.kernel import heap, int_map, trie
from tokviz.engine.kernel.array_types import Flags, Ints, Ints32, Rows, Rows32
from tokviz.engine.kernel.compiling import compiled, helper
from tokviz.engine.kernel.strings import CODE_POINTS, Strings
from tokviz.engine.kernel.tokens import (
    DECLINED,
    MISSING,
    Fallback,
    Row,
    append_resolved,
    put,
    put_bytes,
)

NO_RANK = 2**31 - 1
LOW_HALF = 2**32 - 1
CONTINUING, LAST = 1, 2  # add up to the row of `symbols` for a character's place in its piece
_LONGEST_SCANNED = 128


class Bpe(NamedTuple):
    pairs: int_map.IntMap  # from `pair_key` to the rank in the high half and the id in the low
    symbols: Rows32  # the id that a character starts as, by its place and its code point
    fallback: Fallback
    merges_unknowns: bool  # as SentencePiece does, which falls back only after the merges
    user_defined: trie.Trie  # SentencePiece's, which start as one symbol
    user_defined_ids: Ints32
    whole: trie.Trie  # the tokens that a whole piece is looked up among; none without the look-up
    whole_ids: Ints32


class Slots(NamedTuple):
    """Has room to merge one piece."""

    row: Row
    before: Ints32
    after: Ints32
    ranks: Ints  # in the high half; the slot is in the low, so the leftmost of equal ranks is least
    joined: Ints32  # the id that the pair makes
    candidates: Rows  # the heap
    steps: Ints32  # the rank of each merge that was made, in order

    @staticmethod
    def empty(size: int) -> "Slots":
        before, after, joined, steps = np.empty((4, size + 1), np.int32)
        ranks, candidates = np.empty(size, np.int64), np.empty((3 * size, 2), np.int64)
        return Slots(Row.empty(size), before, after, ranks, joined, candidates, steps)


@helper
def pair_key(left: int, right: int) -> int:
    """Packs two symbols. An unknown character is ~code, so both are first moved above zero."""
    return (left + CODE_POINTS + 1) << 32 | (right + CODE_POINTS + 1)


@helper
def _first_symbols(model: Bpe, codes: Ints32, row: Row) -> int:
    """Fills the row with a symbol for each character, and gives their number."""
    size, start = 0, 0
    while start < len(codes):
        code, end = codes[start], start + 1
        symbol = MISSING
        if code < model.symbols.shape[1]:
            symbol = model.symbols[CONTINUING * (start > 0) + LAST * (end == len(codes)), code]
        if len(model.user_defined_ids):
            token, token_end = trie.longest_match(model.user_defined, trie.ROOT, codes, start)
            if token != trie.NONE:
                symbol, end = model.user_defined_ids[token], token_end
        if symbol != MISSING:
            size = put(row, size, symbol, start, end)
        elif model.merges_unknowns:
            size = put(row, size, ~code, start, end)
        elif len(model.fallback.byte_ids):
            size = put_bytes(row, size, model.fallback, codes, start, end)
        else:
            size = DECLINED
        if size == DECLINED:
            break
        start = end
    return size


@helper
def _consider_pair_at(
    slot: int, pairs: int_map.IntMap, slots: Slots, size: int, waiting: int
) -> int:
    """Ranks the pair that begins in this slot, and gives the new size of the heap."""
    rank, ids = NO_RANK, slots.row.ids
    if slots.after[slot] < size:
        found = int_map.get(pairs, pair_key(ids[slot], ids[slots.after[slot]]), NO_RANK << 32)
        rank, slots.joined[slot] = found >> 32, found & LOW_HALF
    slots.ranks[slot] = rank << 32 | slot
    if size > _LONGEST_SCANNED and rank != NO_RANK:
        return heap.push(slots.candidates, waiting, slots.ranks[slot], slot)
    return waiting


@helper
def _best_pair(slots: Slots, size: int, waiting: int) -> tuple[int, int]:
    """Gives the least entry of `ranks`, and the new size of the heap."""
    best = NO_RANK << 32
    if size <= _LONGEST_SCANNED:
        for slot in range(size):
            best = min(best, slots.ranks[slot])
    while waiting:
        candidate, slot, waiting = heap.pop(slots.candidates, waiting)
        if candidate == slots.ranks[slot]:  # or a better pair has taken one of the halves
            return candidate, waiting
    return best, waiting


@helper
def _merge(pairs: int_map.IntMap, slots: Slots, size: int) -> int:
    """Merges the row's symbols, moves the tokens to its start, and gives their number."""
    row, before, after, waiting = slots.row, slots.before, slots.after, 0
    for slot in range(size):
        before[slot], after[slot] = slot - 1, slot + 1
        waiting = _consider_pair_at(slot, pairs, slots, size, waiting)

    for step in range(size - 1):
        best, waiting = _best_pair(slots, size, waiting)
        rank, slot = best >> 32, best & LOW_HALF
        if rank == NO_RANK:
            break
        slots.steps[step] = rank
        right_slot = after[slot]
        row.ids[slot], row.ends[slot] = slots.joined[slot], row.ends[right_slot]
        slots.ranks[right_slot] = NO_RANK << 32
        following = after[right_slot]
        after[slot], before[following] = following, slot
        if slot > 0:
            waiting = _consider_pair_at(before[slot], pairs, slots, size, waiting)
        waiting = _consider_pair_at(slot, pairs, slots, size, waiting)

    count, slot = 0, 0
    while slot < size:
        count = put(row, count, row.ids[slot], row.starts[slot], row.ends[slot])
        slot = after[slot]
    return count


@compiled
def tokenize(model: Bpe, pieces: Strings, slots: Slots, out: Row, counts: Ints) -> None:
    """Appends each piece's tokens to `out`, and notes their number in `counts`."""
    used = 0
    for piece in range(len(counts)):
        codes = pieces.codes[pieces.edges[piece] : pieces.edges[piece + 1]]
        whole = trie.find(model.whole, codes)
        if whole != trie.NONE:
            count = put(slots.row, 0, model.whole_ids[whole], 0, len(codes))
        else:
            count = _first_symbols(model, codes, slots.row)
            if count != DECLINED:
                count = _merge(model.pairs, slots, count)
        if count != DECLINED:
            count = append_resolved(out, used, model.fallback, codes, slots.row, count)
        counts[piece] = count
        used += max(count, 0)


@compiled
def add_savings(
    model: Bpe,
    pieces: Strings,
    times: Ints,
    whole_ranks: Ints,
    slots: Slots,
    saved: Ints,
    declined: Flags,
) -> None:
    """Adds up the tokens that merging saves, by the highest rank that each saving needs.

    `whole_ranks` has the rank from which each token of `model.whole` is found by the look-up.
    `stats/curve.py` explains the idea, and does the pieces that are declined here.
    """
    for piece in range(len(times)):
        codes = pieces.codes[pieces.edges[piece] : pieces.edges[piece + 1]]
        size = _first_symbols(model, codes, slots.row)
        declined[piece] = size == DECLINED
        for slot in range(size):
            declined[piece] |= slots.row.ids[slot] < 0
        if declined[piece]:
            continue
        count = _merge(model.pairs, slots, size)
        whole, looked_up_from = trie.find(model.whole, codes), NO_RANK
        if whole != trie.NONE:
            looked_up_from = whole_ranks[whole]
            saved[looked_up_from] += (count - 1) * times[piece]
        needed = 0
        for rank in slots.steps[: size - count]:
            needed = max(needed, rank)
            saved[min(needed, looked_up_from)] += times[piece]


@compiled
def list_halves(tokens: Strings, vocabulary: trie.Trie, out: Rows32) -> int:
    """Lists every way to cut a token into two others, as rows of left, right and whole.

    Those are the merges of a vocabulary that ranks a pair by its joined text. Gives their number.
    """
    count = 0
    for token in range(len(tokens.edges) - 1):
        codes = tokens.codes[tokens.edges[token] : tokens.edges[token + 1]]
        node = trie.ROOT
        for cut in range(1, len(codes)):
            node = trie.child(vocabulary, node, codes[cut - 1])
            if vocabulary.tokens[node] != trie.NONE:
                right = trie.find(vocabulary, codes[cut:])
                if right != trie.NONE:
                    out[count, 0], out[count, 1], out[count, 2] = (
                        vocabulary.tokens[node],
                        right,
                        token,
                    )
                    count += 1
    return count

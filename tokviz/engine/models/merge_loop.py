"""The heart of BPE: join the best-ranked pair of neighbours, until no pair has a rank.

Suppose that the vocabulary has three merges, from the best rank to the worst:

    rank 0: e + r    rank 1: l + o    rank 2: lo + w

Then "lower" goes through these rows:

    l o w e r    e + r has rank 0 and l + o has rank 1, so e + r joins
    l o w er     l + o joins, which makes the new pair lo + w
    lo w er      lo + w joins
    low er       low + er has no rank, so these are the tokens

Looking through the whole row for each merge would take quadratic time. So the pairs wait in a
heap, and each symbol stays in its slot and is linked to its neighbours.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from tokviz.engine.models.base import Symbol, Token
from tokviz.engine.models.ranking import Join


class MergeStep(NamedTuple):
    right_slot: int  # the slot that the merge leaves empty
    left: int
    right: int
    rank: int
    joined: int


def merge(
    symbols: Sequence[Symbol], join: Join, steps: list[MergeStep] | None = None
) -> list[Token]:
    """Merges the symbols into tokens, and appends each merge to `steps`.

    `join(left, right)` gives a pair's rank and the id that it makes, or None.
    """
    size = len(symbols)
    ids: list[int | None] = [symbol for symbol, _, _ in symbols]  # None in an emptied slot
    before, after = list(range(-1, size)), list(range(1, size + 1))
    # Sorted by rank and then by slot, so of equally ranked pairs the leftmost joins first.
    candidates: list[tuple[int, int, int, int, int]] = []

    def consider_pair_at(slot: int) -> None:
        if slot >= 0 and after[slot] < size:
            left, right = ids[slot], ids[after[slot]]
            if left is not None and right is not None and (found := join(left, right)):
                rank, joined = found
                heappush(candidates, (rank, slot, left, right, joined))

    for slot in range(size - 1):
        consider_pair_at(slot)

    while candidates:
        rank, slot, left, right, joined = heappop(candidates)
        right_slot = after[slot]
        if ids[slot] != left or right_slot == size or ids[right_slot] != right:
            continue  # a better pair has taken one of the halves
        if steps is not None:
            steps.append(MergeStep(right_slot, left, right, rank, joined))
        ids[slot], ids[right_slot] = joined, None
        following = after[right_slot]
        after[slot], before[following] = following, slot
        consider_pair_at(before[slot])
        consider_pair_at(slot)

    tokens = []
    for slot, token_id in enumerate(ids):
        if token_id is not None:
            (_, start, _), (_, _, end) = symbols[slot], symbols[after[slot] - 1]
            tokens.append(Token(token_id, start, end))
    return tokens

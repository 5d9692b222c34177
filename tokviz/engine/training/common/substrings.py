"""The substrings of many words at once, found in numpy one length at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray, code_points, lengths

_CODE_BITS = 21


class Level(NamedTuple):
    """The substrings of one length. Places count through the words laid end to end."""

    length: int
    texts: list[str]  # each distinct one
    places: IntArray  # where each occurrence starts
    which: IntArray  # for each occurrence, its number in `texts`


def levels(words: Sequence[str], grows: Callable[[Level], BoolArray]) -> Iterator[Level]:
    """Yields the substrings of each length. `grows` says which are worth making longer."""
    text, sizes = "".join(words), lengths(words)
    codes, word_ends = code_points(text), np.repeat(np.cumsum(sizes), sizes)
    places, which, length = np.arange(len(text)), np.zeros(len(text), np.int64), 1
    while len(places):
        keys, which = np.unique(
            which << _CODE_BITS | codes[places + length - 1], return_inverse=True
        )
        examples = np.zeros(len(keys), np.int64)
        examples[which] = places
        level = Level(length, [text[at : at + length] for at in examples.tolist()], places, which)
        yield level
        longer = grows(level)[which] & (places + length < word_ends[places])
        places, which, length = places[longer], which[longer], length + 1


def common_substrings(words: Mapping[str, int], min_count: int, longest: int) -> dict[str, int]:
    """Gives every character, and each longer substring that occurs often enough, with their counts.

    One that always goes on in the same way is left out, as the longer one serves in its place.
    """
    weights = np.repeat(np.fromiter(words.values(), np.int64), lengths(words))
    found: dict[str, int] = {}

    def counts(level: Level) -> IntArray:
        return np.bincount(level.which, weights[level.places]).astype(np.int64)

    def grows(level: Level) -> BoolArray:
        return (counts(level) >= min_count) & (level.length < longest)

    for level in levels(list(words), grows):
        for text, count in zip(level.texts, counts(level).tolist(), strict=True):
            if count >= min_count or level.length == 1:
                found[text] = count
                if level.length > 2 and found.get(text[:-1]) == count:
                    del found[text[:-1]]
    return found

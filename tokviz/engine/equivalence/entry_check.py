"""Tries two tokenizers on every entry of the first one's vocabulary, alone and joined to others.

Fixed probes miss the tokens that a user has just trained. An entry by itself is not enough either,
as a look-up of the whole piece can hide that the merges go another way inside a longer word.
"""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

import numpy as np

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.encoding.many_texts import encode_ids
from tokviz.engine.equivalence import probes
from tokviz.engine.equivalence.pair import TokenizerPair
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_AT_ONCE = 20_000  # texts
_BETWEEN_NEIGHBOURS = 20_000  # entries; the others are joined only to themselves


def first_differing_entries(pair: TokenizerPair) -> str | None:
    """Gives a text made of entries on which the two differ, or None."""
    texts = list(_entry_texts(pair.first))
    pair.expect(texts)
    # Pieces must stay short to be quick. Vocabularies of characters are sure to cut at a space.
    between = "\n" if pair.first.is_byte_level else " "
    for start in range(0, len(texts), _AT_ONCE):
        group = texts[start : start + _AT_ONCE]
        if not _agree_in_bulk(pair, between.join(group)):
            for tried in (group, list(map(between.join, pairwise(group)))):
                if found := pair.first_of_many(tried):
                    return found
    return None


def _entry_texts(tokenizer: Tokenizer) -> Iterator[str]:
    """Yields entries alone and joined, with the last-learned first.

    Neighbouring ids tend to share a script, and so can be joined into one word.
    """
    entries, chance = probes.entries(tokenizer)[::-1], Random(0)
    for at, entry in enumerate(entries):
        continuation = entry.removeprefix(" ")
        yield entry
        yield entry + continuation
        if at < _BETWEEN_NEIGHBOURS:
            before, after = (entries[(at + chance.randint(1, 50)) % len(entries)] for _ in range(2))
            yield before + continuation + after.removeprefix(" ")


def _agree_in_bulk(pair: TokenizerPair, text: str) -> bool:
    try:
        first, second = (
            encode_ids(each, text, None, pair.options) for each in (pair.first, pair.second)
        )
    except TokvizError:  # one of them refuses some entry
        return False
    return np.array_equal(first.ids, second.ids)

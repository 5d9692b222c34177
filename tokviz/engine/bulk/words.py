"""Ids of a long text, by encoding each distinct word of it once.

The text is divided at safe cuts, in numpy, and equal stretches are found by hashing. The distinct
ones, laid end to end, still meet only at safe cuts, so they are encoded as one much shorter text.
Tests hold the result equal to encoding the text as it stands.
"""

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.arrays import (
    HASH_MULTIPLIER,
    IntArray,
    distinct,
    distinct_characters,
    runs,
    starts_of,
)
from tokviz.engine.bulk.safe_cuts import safe_cuts_of
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.pipeline.character_map import Precompiled
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.tokenizer import EncodeOptions, Tokenizer

SHORTEST_TEXT = 100_000
_MARKS = ' \n\r,.;:!?"'
_HASHED_BYTES = 16
# By a span's size: its bytes in two words of eight, with the size itself in the last byte.
_SIZES = range(_HASHED_BYTES + 1)
_LOW_MASKS = np.array([256 ** min(size, 8) - 1 for size in _SIZES], np.uint64)
_HIGH_MASKS = np.array([256 ** min(max(size - 8, 0), 7) - 1 for size in _SIZES], np.uint64)
_LENGTH_TAGS = np.array([size << 56 for size in _SIZES], np.uint64)
_TABLE_BITS = 19


def encode_ids(
    tokenizer: Tokenizer, text: str, pair: str | None, options: EncodeOptions
) -> Columns:
    """As `Tokenizer.encode`, but only the ids and the type ids are meaningful."""
    texts = [text] if pair is None else [text, pair]
    parts = [
        Columns.inserted(_ids(tokenizer, each, options.specials), type_id)
        for type_id, each in enumerate(texts)
    ]
    return tokenizer.post_process(
        parts, add_special_tokens=options.add_special_tokens, locate=False
    )


def _ids(tokenizer: Tokenizer, text: str, specials: Specials) -> IntArray:
    data = text.encode() if len(text) >= SHORTEST_TEXT else b""
    edges = _cuts(tokenizer, data) if data else np.zeros(0, np.int64)
    if len(edges) <= max(len(data) // 40, 2):  # too few words to repeat much
        return tokenizer.tokenize(tokenizer.split(text, specials)).ids
    firsts, which = distinct_spans(data, edges[:-1], np.diff(edges))
    # The text's first and last stretch keep their places, where pipelines may treat them apart.
    starts = np.concatenate([[0], edges[:-1][firsts], edges[-1:]])
    sizes = np.concatenate([edges[:1], np.diff(edges)[firsts], [len(data) - edges[-1]]])
    short = np.frombuffer(data, np.uint8)[runs(starts, sizes)]
    characters_before = np.cumsum(short & 0xC0 != 0x80)[starts_of(sizes)] - 1
    short_text = short.tobytes().decode()
    if _offsets_slip(tokenizer, short_text):
        return tokenizer.tokenize(tokenizer.split(text, specials)).ids
    columns = tokenizer.tokenize(tokenizer.split(short_text, specials, locate=True))
    first_tokens = columns.offsets[:, 0].searchsorted(characters_before)
    counts = np.diff(first_tokens, append=len(columns))
    order = np.concatenate([[0], which + 1, [len(sizes) - 1]])
    return columns.ids[runs(first_tokens[order], counts[order])]


def _offsets_slip(tokenizer: Tokenizer, text: str) -> bool:
    """As in tokenizers, they may after a character map deletes a character."""
    maps = [step for step in tokenizer.steps if isinstance(step, Precompiled)]
    return bool(maps) and any(
        not each.rewrite(char) for char in distinct_characters(text) for each in maps
    )


def _cuts(tokenizer: Tokenizer, data: bytes) -> IntArray:
    """Any stretch may come to follow any other, so every left side must suit every right side."""
    safe_cuts = safe_cuts_of(tokenizer)
    visible = [chr(code) for code in range(33, 127)]
    letters = [char for char in visible if char.isalnum() and safe_cuts.holds(char, " ")]
    rights = [mark for mark in _MARKS if all(safe_cuts.holds(char, mark) for char in letters)]
    if "," in rights or any(token.single_word for token in tokenizer.added_tokens):
        lefts = letters
    else:
        lefts = [char for char in visible if safe_cuts.holds(char, " ")]
        rights = [mark for mark in " \n" if all(safe_cuts.holds(char, mark) for char in lefts)]
    kinds = bytes((chr(code) in lefts) + 2 * (chr(code) in rights) for code in range(256))
    marked = np.frombuffer(data.translate(kinds), np.uint8)
    return np.flatnonzero((marked[:-1] == 1) & (marked[1:] == 2)) + 1


def distinct_spans(data: bytes, starts: IntArray, sizes: IntArray) -> tuple[IntArray, IntArray]:
    """One span for each distinct content, and for every span the place of its own among those."""
    padded = data + bytes(_HASHED_BYTES)
    eights: NDArray[np.uint64] = np.ndarray(len(data) + 8, "<u8", padded, strides=(1,))
    capped = np.minimum(sizes, _HASHED_BYTES)
    low = eights[starts] & _LOW_MASKS[capped]
    high = eights[starts + 8] & _HIGH_MASKS[capped] | _LENGTH_TAGS[capped]
    twins, table = np.empty(len(starts), np.int64), np.empty(2**_TABLE_BITS, np.int32)
    open_spans, a, b = np.arange(len(starts)), low, high
    hashes = (low * HASH_MULTIPLIER ^ low >> 29) + high
    while len(open_spans):  # those that lose their slot to other content try again
        hashes *= HASH_MULTIPLIER
        slots = (hashes >> 64 - _TABLE_BITS).view(np.int64)
        table[slots] = open_spans
        twins[open_spans] = holders = table[slots]
        lost = np.flatnonzero((low[holders] != a) | (high[holders] != b))
        open_spans, a, b, hashes = open_spans[lost], a[lost], b[lost], hashes[lost]
    long = np.flatnonzero(sizes >= _HASHED_BYTES)
    contents = list(
        map(data.__getitem__, map(slice, starts[long].tolist(), (starts + sizes)[long].tolist()))
    )
    unique, which = distinct(contents)
    holders = np.zeros(len(unique), np.int64)
    holders[which] = long
    twins[long] = holders[which]
    is_first = twins == np.arange(len(starts))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[twins]

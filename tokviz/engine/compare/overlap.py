"""The tokens that two vocabularies share, and those that only one has."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_RELATED_SHARE = 0.9  # of the smaller vocabulary
_SAMPLED_IDS = 300


@dataclass(frozen=True, eq=False)
class Overlap:
    """Each group holds rows of (id in the first, id in the second), with -1 for none."""

    groups: dict[str, IntArray]


def _spellings_of(byte: bytes) -> tuple[str, ...]:
    return (" ", "▁") if byte == b" " else (byte.decode("latin-1"),)


def _by_meaning(tokenizer: Tokenizer) -> dict[tuple[bytes, bool], int]:
    """Keys the tokens by their bytes, so that `Ġthe`, `▁the` and BERT's `the` meet."""
    labels, model, found = labels_of(tokenizer), tokenizer.model, {}
    for token_id, spelling in sorted(tokenizer.spellings.items(), reverse=True):
        data, added = labels.data_of(token_id), token_id in tokenizer.added_by_id
        prefix, _, suffix = labels.split_marks(spelling)
        opens_word = bool(model.continuing_subword_prefix) and not prefix and not added
        is_spare = byte_level.fallback_byte(spelling) is not None and any(
            each in model.vocab.ids for each in _spellings_of(data)
        )
        spaced = (b" " if opens_word else b"") + data + (b" " if suffix else b"")
        found[spaced, is_spare and data.isascii()] = token_id
    return found


def overlap(first: Tokenizer, second: Tokenizer) -> Overlap:
    """Sorts the tokens into those that both have, those that one has, and those that moved."""
    ours, theirs = _by_meaning(first), _by_meaning(second)
    rows = np.array(
        sorted((ours.get(key, -1), theirs.get(key, -1)) for key in ours | theirs), np.int64
    )
    a, b = (rows := rows.reshape(-1, 2)).T
    shared = (a >= 0) & (b >= 0)
    groups = {
        "shared": rows[shared],
        "first": rows[b < 0],
        "second": rows[a < 0],
        "moved": rows[shared & (a != b)],
    }
    return Overlap(groups)


def are_related(first: Tokenizer, second: Tokenizer) -> bool:
    """Tells whether one could be a conversion, an extension or a cut of the other."""
    ours, theirs = _by_meaning(first).keys(), _by_meaning(second).keys()
    return len(ours & theirs) >= _RELATED_SHARE * min(len(ours), len(theirs))


def are_numbered_alike(first: Tokenizer, second: Tokenizer) -> bool:
    """Tells whether an id means the same in both, so that ids can be compared.

    It goes by a sample.
    """
    ids = list(min(first, second, key=lambda tokenizer: tokenizer.vocab_size).spellings)
    sample = ids[:: len(ids) // _SAMPLED_IDS + 1]
    alike = sum(first.spell(token_id) == second.spell(token_id) for token_id in sample)
    return alike >= _RELATED_SHARE * len(sample)

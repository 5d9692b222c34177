"""The tokens that two vocabularies share, and those that only one has."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.arrays import IntArray
from tokviz.engine.labels import labels_of
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class Overlap:
    """Each group holds rows of (id in the first, id in the second), with -1 for none."""

    groups: dict[str, IntArray]


def _by_meaning(tokenizer: Tokenizer) -> dict[tuple[bytes, bool], int]:
    """Tokens by the bytes that they stand for, so that `Ġthe`, `▁the` and BERT's `the` meet."""
    labels, model, found = labels_of(tokenizer), tokenizer.model, {}
    for token_id, spelling in sorted(tokenizer.spellings.items(), reverse=True):
        data, added = labels.data_of(token_id), token_id in tokenizer.added_by_id
        prefix, _, suffix = labels.split_marks(spelling)
        opens_word = bool(model.continuing_subword_prefix) and not prefix and not added
        is_spare = (
            byte_level.fallback_byte(spelling) is not None
            and data.decode("latin-1") in model.vocab.ids
        )
        spaced = (b" " if opens_word else b"") + data + (b" " if suffix else b"")
        found[spaced, is_spare and data.isascii()] = token_id
    return found


def overlap(first: Tokenizer, second: Tokenizer) -> Overlap:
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

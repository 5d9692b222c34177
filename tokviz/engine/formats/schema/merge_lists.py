"""Merge lists: from their spellings in a file, and from vocabularies that rank in other ways."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.wording import quoted
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.merge_loop import merge
from tokviz.engine.models.ranking import MergeList


def read_merges(
    entries: Sequence[Any], ids: dict[str, int], place: Callable[[int], str], prefix: str = ""
) -> MergeList:
    """Reads merges given as `"a b"` or `["a", "b"]`. `place` names an entry, given its index."""
    flat: list[int] = []
    skipped = len(prefix)
    for index, entry in enumerate(entries):
        try:
            if type(entry) is str and entry.startswith("#version"):
                continue
            left, right = entry.split(" ") if type(entry) is str else entry[:]
            flat += (ids[left], ids[right], ids[left + right[skipped:]])
        except KeyError as error:
            raise Damaged(
                f"{place(index)} ({quoted(entry)}) needs the token {quoted(error.args[0])}, "
                "which is not in the vocabulary"
            ) from None
        except (TypeError, ValueError):
            raise Damaged(
                f"{place(index)} ({quoted(entry)}) is not two tokens with one space between them"
            ) from None
    return MergeList(np.array(flat, np.int64))


def as_merge_list(model: BPE) -> MergeList:
    """Returns the merges that give the same tokens as a model that ranks by joined text.

    Such a model allows any split of a token, but BPE reaches each token by only one. It is what
    remains of the token's own text when the last merge is held back.
    """
    if isinstance(model.ranking, MergeList):
        return model.ranking
    ranks, spellings = model.ranking.first_ranks(), model.vocab.spellings
    rows = []
    # Among equal scores the leftmost pair keeps growing, as it does if longer tokens go first.
    for token in sorted(ranks, key=lambda token: (ranks[token], -len(spellings[token]))):
        halves = merge(model.symbols(spellings[token]), model.join_short_of(token))
        ids = [half.id for half in halves]
        if len(ids) == 2 and min(ids) >= 0 and model.join(*ids):
            rows.append((*ids, token))
    return MergeList(np.array(rows, np.int64))

"""How a vocabulary's tokens are built from each other, and which can never come out."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# No valid UTF-8 holds these.
_IMPOSSIBLE_BYTES = frozenset([0xC0, 0xC1, *range(0xF5, 0x100)])


@dataclass(frozen=True, eq=False)
class Lineage:
    merges: IntArray  # left, right, result: the last merge of each token that merges reach
    unreachable: IntArray
    unmerged: IntArray  # longer than one symbol, and not made by merges; a look-up may find them

    def parents(self, token_id: int) -> list[int]:
        return [
            i for i in self.merges[self.merges[:, 2] == token_id, :2].ravel().tolist() if i >= 0
        ]

    def children(self, token_id: int) -> list[int]:
        found: list[int] = self.merges[(self.merges[:, :2] == token_id).any(axis=1), 2].tolist()
        return found


def trace_lineage(tokenizer: Tokenizer, report: Report = silent) -> Lineage:
    """Finds each token's last merge, and the tokens that never come out.

    A token is unreachable if the model, given that token's own text, does not produce it.
    """
    model, spellings = tokenizer.model, tokenizer.model.vocab.spellings
    merges: list[tuple[int, int, int]] = []
    unreachable, unmerged = [], []
    for done, (token_id, spelling) in enumerate(spellings.items()):
        if done % 5000 == 0:
            report(Progress("Tracing the vocabulary", done, len(spellings)))
        if token_id in tokenizer.added_by_id or token_id == model.unk_id:
            continue
        byte = byte_level.fallback_byte(spelling) if model.byte_fallback else None
        if not spelling:
            reached = False
        elif byte is not None:
            has_own_token = byte < 128 and chr(byte) in model.vocab.ids
            reached = byte not in _IMPOSSIBLE_BYTES and not has_own_token
        else:
            derivation = model.derivation(token_id)
            reached = derivation.reached
            if derivation.halves:
                merges.append((*derivation.halves, token_id))
            if derivation.unmerged:
                unmerged.append(token_id)
        if tokenizer.is_byte_level:
            reached = reached and _IMPOSSIBLE_BYTES.isdisjoint(byte_level.unspell(spelling))
        if not reached:
            unreachable.append(token_id)
    return Lineage(
        np.array(merges, np.int64).reshape(-1, 3),
        np.array(unreachable, np.int64),
        np.array(unmerged, np.int64),
    )

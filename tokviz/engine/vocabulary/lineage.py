"""How a vocabulary's tokens are built from each other, and which can never come out."""

from dataclasses import dataclass, replace

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.many_texts import encode_many
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.labels import is_partial, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# No valid UTF-8 holds these.
_IMPOSSIBLE_BYTES = frozenset([0xC0, 0xC1, *range(0xF5, 0x100)])


@dataclass(frozen=True, eq=False)
class Lineage:
    merges: IntArray  # left, right, result: the last merge of each token that merges reach
    unreachable: IntArray
    broken_up: IntArray  # the unreachable ones that the model could make, but never gets whole
    unmerged: IntArray  # longer than one symbol, and not made by merges; a look-up may find them

    def parents(self, token_id: int) -> list[int]:
        return [
            i for i in self.merges[self.merges[:, 2] == token_id, :2].ravel().tolist() if i >= 0
        ]

    def children(self, token_id: int) -> list[int]:
        found: list[int] = self.merges[(self.merges[:, :2] == token_id).any(axis=1), 2].tolist()
        return found


def trace_lineage(
    tokenizer: Tokenizer, report: Report = silent, *, find_merges: bool = True
) -> Lineage:
    """Finds each token's last merge, and the tokens that never come out.

    A token is unreachable if encoding its own text again does not produce it. Without
    `find_merges` only such tokens are traced, which is far quicker.
    """
    model, spellings = tokenizer.model, tokenizer.model.vocab.spellings
    merges: list[tuple[int, int, int]] = []
    unreachable, broken_up, unmerged = [], [], []
    given_again, doubtful = _encoded_again(tokenizer)
    for done, (token_id, spelling) in enumerate(spellings.items()):
        if done % 5000 == 0:
            report(Progress("Tracing the vocabulary", done, len(spellings)))
        if token_id in tokenizer.added_by_id or token_id == model.unk_id:
            continue
        if token_id in given_again and not find_merges:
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
        if reached and token_id in doubtful and not _reaches_the_model_whole(tokenizer, token_id):
            broken_up.append(token_id)
            reached = False
        if not reached:
            unreachable.append(token_id)
    return Lineage(
        np.array(merges, np.int64).reshape(-1, 3),
        np.array(unreachable, np.int64),
        np.array(broken_up, np.int64),
        np.array(unmerged, np.int64),
    )


def _encoded_again(tokenizer: Tokenizer) -> tuple[set[int], set[int]]:
    """Encodes the text of each token of whole characters, with no look-up of whole pieces.

    Gives the tokens that recur, and those that do not.
    """
    labels, spellings = labels_of(tokenizer), tokenizer.model.vocab.spellings
    data = {i: labels.data_of(i) for i, spelling in spellings.items() if spelling[:3] != "<0x"}
    texts = {i: each.decode() for i, each in data.items() if not is_partial(each)}
    if tokenizer.bpe and tokenizer.bpe.ignore_merges:
        tokenizer = replace(tokenizer, model=replace(tokenizer.bpe, ignore_merges=False))
    tiers.expect_new_texts(tokenizer, texts.values())
    try:
        results = encode_many(tokenizer, list(texts.values()), "plain")
    except TokvizError:  # some text needs an unknown token that is missing
        return set(), set(texts)
    recurring = {i for i, ids in zip(texts, results, strict=True) if i in ids.tolist()}
    return recurring, texts.keys() - recurring


def _reaches_the_model_whole(tokenizer: Tokenizer, token_id: int) -> bool:
    """Tells whether the stages before the model leave the token's text in one piece.

    That clears a token such as `##ing`, which needs a word around it. So does a lone space.
    """
    labels = labels_of(tokenizer)
    _, core, _ = labels.split_marks(tokenizer.spell(token_id))
    text = labels.data_of(token_id).decode()
    contexts = [text, f"a{text}a"] if text.isspace() else [text]
    return any(core in piece for each in contexts for piece in tokenizer.split(each, "plain").texts)

"""Brings a SentencePiece `.model` up to date with a tokenizer that was edited beside it.

llama.cpp and the slow classes of transformers read that file, and not `tokenizer.json`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tokviz.engine.common.errors import Unsupported
from tokviz.engine.formats.read.sentencepiece_model import PieceType, ScoredPiece, parse
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_ID_FIELDS = ("unk_id", "bos_id", "eos_id", "pad_id")


def rewrite(data: bytes, old: Tokenizer, new: Tokenizer) -> bytes:
    """Gives the model `data`, which has the ids of `old`, with the tokens and ids of `new`."""
    proto = parse(data)
    before = [(each.piece.decode(), each.score, each.type) for each in proto.pieces]
    after = list(_pieces(before, new))
    if after == before or new.model is old.model:
        return data
    if any(old.token_to_id(text) != token_id for token_id, (text, _, _) in enumerate(before)):
        raise Unsupported("ids that differ from its own")
    _renumber(proto.trainer, before, new)
    proto.trainer.vocab_size = len(after)
    proto.ClearField("self_test")  # loading checks these samples, which hold for the old tokens
    proto.ClearField("pieces")
    for text, score, kind in after:
        proto.pieces.add(piece=text.encode(), score=score, type=kind)
    content: bytes = proto.SerializeToString()
    return content


def _pieces(before: list[ScoredPiece], new: Tokenizer) -> Iterator[ScoredPiece]:
    """Yields a piece for each id. Added tokens after the last learned one stay in the configs."""
    known = {text: (score, kind) for text, score, kind in before}
    former = new.meta.renamed
    texts = new.model.vocab.spellings | {t.id: t.content for t in new.added_tokens}
    last = max(i for i, t in texts.items() if i not in new.added_by_id or former.get(t, t) in known)
    lowest = min(score for _, score, _ in before)
    for token_id in range(last + 1):
        text, added = texts.get(token_id), new.added_by_id.get(token_id)
        if text is None:
            raise Unsupported(f"an id with no token ({token_id})")
        if former.get(text, text) in known:
            yield text, *known[former.get(text, text)]
        elif added:
            yield text, 0.0, PieceType.CONTROL if added.special else PieceType.USER_DEFINED
        else:  # a new merge goes after all earlier ones
            lowest = _next_lower(lowest)
            yield text, lowest, PieceType.NORMAL


def _next_lower(score: float) -> float:
    """Steps down by 1, or by more where 32 bits cannot tell that apart, as at Llama's -1e9."""
    return float(np.float32(score) - max(np.float32(1), np.spacing(np.float32(abs(score)))))


def _renumber(trainer: Any, before: list[ScoredPiece], new: Tokenizer) -> None:
    now_called = {old: text for text, old in new.meta.renamed.items()}
    for field in _ID_FIELDS:
        if 0 <= (old_id := getattr(trainer, field)) < len(before):
            old_text = before[old_id][0]
            text = now_called.get(old_text, old_text)
            new_id = new.token_to_id(text)
            setattr(trainer, field, -1 if new_id is None else new_id)
            if text != old_text:
                setattr(trainer, field.replace("_id", "_piece"), text.encode())

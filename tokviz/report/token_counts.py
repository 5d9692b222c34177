"""One text's number of tokens under several tokenizers, marked where losing text lowers it."""

from collections.abc import Sequence

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.wording import counted
from tokviz.engine.compare.alignment import Alignment, align
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.stats.metrics import Loss
from tokviz.engine.stats.text_counts import TextCounter
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def aligned_and_counted(
    tokenizers: Sequence[Tokenizer], text: str, specials: Specials
) -> tuple[Alignment, list[str]]:
    alignment, counts = align(tokenizers, text, specials), []
    for tokenizer, ids in zip(tokenizers, alignment.ids, strict=True):
        count = f"{tokenizer.meta.name}: {counted(len(ids), 'token')}"
        reason = _loss(tokenizer, text, ids, specials).reason
        counts.append(f"{count} ({reason})" if reason else count)
    return alignment, counts


def _loss(tokenizer: Tokenizer, text: str, ids: IntArray, specials: Specials) -> Loss:
    """An unknown token that is typed in the text is no loss."""
    unknown, unk_id = 0, tokenizer.model.unk_id
    if unk_id is not None and (unknown := int((ids == unk_id).sum())):
        unknown -= sum(each.token.id == unk_id for each in tokenizer.split(text, specials).found)
    return Loss(unknown, *TextCounter(tokenizer).losses(text))

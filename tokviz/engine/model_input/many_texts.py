"""Tokens with offsets for many short texts, in one pass through the pipeline."""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.common.arrays import lengths, starts_of
from tokviz.engine.pipeline.added_tokens import AddedToken, AddedTokenMatcher
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.pipeline.pieces import FoundToken, Pieces
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# No stage looks past an added token, so one that no vocabulary has can keep the texts apart.
_DIVIDER = FoundToken(AddedToken(-1, ""), "", (0, 0))


def encode_texts(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Columns]:
    """Encodes each text as `Tokenizer.encode` does with `locate`, up to the post-processors."""
    if not texts or any(step.opening_only for step in tokenizer.steps):
        return [tokenizer.tokenize(tokenizer.split(text, locate=True)) for text in texts]
    sizes = lengths(texts)
    places = np.arange(sizes.sum()) - np.repeat(starts_of(sizes), sizes)
    divided = [each for text in texts for each in ((text, "") if text else ("",))]
    pieces = Pieces(divided, [_DIVIDER] * len(texts), np.stack([places, places + 1], axis=1))
    for stage in tokenizer.stages_before_model:
        if isinstance(stage, AddedTokenMatcher):
            pieces = pieces.without_added(stage, "parse")
        else:
            pieces = pieces.through([stage])
    whole = tokenizer.tokenize(pieces)
    ends = np.flatnonzero(whole.ids == _DIVIDER.token.id).tolist()
    rows = map(slice, [0, *(end + 1 for end in ends)], ends)
    return [
        Columns(
            whole.ids[each],
            whole.type_ids[each],
            whole.offsets[each],
            whole.pieces[each],
            whole.piece_texts,
        )
        for each in rows
    ]

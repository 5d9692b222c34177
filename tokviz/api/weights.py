"""What a model's weights say about its tokens."""

import os
from dataclasses import dataclass
from pathlib import Path

from tokviz.api.tokenizer import Tokenizer, inner_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.vocabulary.embeddings import Floats
from tokviz.engine.vocabulary.undertrained import score_tokens


@dataclass(frozen=True, eq=False)
class Undertrained:
    """Made by `tokviz.undertrained`. Only running the model can prove a candidate."""

    scores: Floats  # by id; low is suspect, and NaN means that the id has no row
    ids: list[int]  # the candidates, the most suspect first

    def __repr__(self) -> str:
        return f"<Undertrained: {len(self.ids):,} candidates among {len(self.scores):,} ids>"


def undertrained(tok: Tokenizer, weights: str | os.PathLike[str] | None = None) -> Undertrained:
    """`weights` is a folder or a safetensors file; by default, the tokenizer's own folder."""
    if not isinstance(weights, str | os.PathLike | None):
        raise TokvizError(
            f"Give the path of the safetensors weights, not a {type(weights).__name__}."
        )
    found = score_tokens(inner_of(tok), None if weights is None else Path(weights).expanduser())
    return Undertrained(found.scores, found.ids)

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
    """The tokens that a model seems to have hardly seen. Made by `tokviz.undertrained`.

    Only running the model can prove a candidate.

    Attributes:
        scores: An array by id. Low is suspect, and NaN means that the id has no row.
        ids: The candidates, which are the lowest 2% of the ordinary tokens, the lowest first.

    >>> import numpy, safetensors.numpy
    >>> rows = {"wte.weight": numpy.ones((8192, 4)), "lm_head.weight": numpy.eye(8192, 4)}
    >>> safetensors.numpy.save_file(rows, "model.safetensors")
    >>> tokviz.undertrained(tokviz.load(), "model.safetensors").scores[:3].tolist()
    [2.0, 2.0, 2.0]
    """

    scores: Floats
    ids: list[int]

    def __repr__(self) -> str:
        return f"<Undertrained: {len(self.ids):,} candidates among {len(self.scores):,} ids>"


def undertrained(tok: Tokenizer, weights: str | os.PathLike[str] | None = None) -> Undertrained:
    """Scores each token by its embedding row, and returns an `Undertrained`.

    Args:
        tok: A `Tokenizer`.
        weights: A folder or a safetensors file. By default, the tokenizer's own folder.

    In this made-up model, one token's row is nearly zero:

    >>> import numpy, safetensors.numpy
    >>> tok, table = tokviz.load(), numpy.ones((8192, 4))
    >>> table[tok.token_to_id("Ġcat")] = 0.01
    >>> rows = {"wte.weight": table, "lm_head.weight": numpy.eye(8192, 4)}
    >>> safetensors.numpy.save_file(rows, "model.safetensors")
    >>> tok.id_to_token(tokviz.undertrained(tok, "model.safetensors").ids[0])
    'Ġcat'
    """
    if not isinstance(weights, str | os.PathLike | None):
        raise TokvizError(
            f"Give the path of the safetensors weights, not a {type(weights).__name__}."
        )
    found = score_tokens(inner_of(tok), None if weights is None else Path(weights).expanduser())
    return Undertrained(found.scores, found.ids)

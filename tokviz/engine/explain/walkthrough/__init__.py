"""A model's recorded steps, as frames that can be shown and put into words."""

from tokviz.engine.explain.walkthrough.base import Walkthrough
from tokviz.engine.explain.walkthrough.bpe import BPEWalkthrough
from tokviz.engine.explain.walkthrough.unigram import UnigramWalkthrough
from tokviz.engine.explain.walkthrough.wordpiece import WordPieceWalkthrough
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_BY_MODEL: dict[str, type[Walkthrough]] = {
    "BPE": BPEWalkthrough,
    "WordPiece": WordPieceWalkthrough,
    "Unigram": UnigramWalkthrough,
    "WordLevel": Walkthrough,
}


def walk_through(tokenizer: Tokenizer, piece: str, *, merges_anyway: bool = False) -> Walkthrough:
    return _BY_MODEL[tokenizer.model.kind](tokenizer, piece, merges_anyway=merges_anyway)

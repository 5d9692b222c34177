"""A short text as training cuts it, with each special token whole."""

from collections.abc import Callable, Iterable

from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


class Sample:
    def __init__(self, splitter: Tokenizer, text: str) -> None:
        pieces, labels = splitter.split(text), labels_of(splitter)
        self.words = pieces.for_model
        added = (labels[found.token.id] for found in pieces.found)
        self._pieces = [piece or next(added) for piece in pieces.texts]

    def tokens(self, cut: Callable[[str], Iterable[Label]]) -> list[Label]:
        """Gives the sample's tokens, where `cut` gives those of one word."""
        return [
            token
            for piece in self._pieces
            for token in (cut(piece) if isinstance(piece, str) else [piece])
        ]

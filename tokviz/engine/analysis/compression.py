"""How many tokens a text takes at every size of a BPE vocabulary, from one pass over it.

Cut down to its first k tokens, a vocabulary runs a piece as usual until the first merge that
needs a later token, and stops there. So each merge saves one token at every size from the
largest that it, or any merge before it in its piece, needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokviz.engine.arrays import IntArray
from tokviz.engine.corpus import Corpus, CorpusReader
from tokviz.engine.counting import PieceCounter
from tokviz.engine.models.bpe import BPE, merge
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class Curve:
    """Sizes count every token, special ones too. A model other than BPE has only its own size."""

    name: str
    text_bytes: int
    sizes: IntArray
    tokens: IntArray

    @property
    def bytes_per_token(self) -> np.ndarray[tuple[int], np.dtype[np.float64]]:
        return self.text_bytes / np.maximum(self.tokens, 1)


def size_curves(
    tokenizers: Sequence[Tokenizer], corpus: Corpus, report: Report = silent
) -> tuple[list[Curve], list[str]]:
    """No special tokens are added, and each text counts as if encoded whole. Also gives notes."""
    curves, notes = [], []
    for tokenizer in tokenizers:
        reader, counter = CorpusReader(corpus, report), PieceCounter(tokenizer)
        for _, chunks in reader.texts():
            counter.add(chunks)
        curves.append(_curve(tokenizer, counter, report))
        notes = reader.notes
    return curves, notes


def _curve(tokenizer: Tokenizer, counter: PieceCounter, report: Report) -> Curve:
    label = f"Measuring {tokenizer.meta.name}"
    pieces, text_bytes, total = counter.pieces(), counter.text_bytes, counter.added.total()
    model = tokenizer.model
    savings = _Savings(tokenizer, model) if isinstance(model, BPE) else None
    for done, (piece, count) in enumerate(pieces.items()):
        total += count * len(model.cached(piece))
        if savings:
            savings.add(piece, count)
        if done % 4000 == 3999:
            report(Progress(label, done, len(pieces)))
    if savings is None:
        return Curve(
            tokenizer.meta.name, text_bytes, np.array([tokenizer.vocab_size]), np.array([total])
        )
    saved = np.cumsum(savings.by_level)
    return Curve(tokenizer.meta.name, text_bytes, savings.sizes, total + saved[-1] - saved)


class _Savings:
    """Level n is the vocabulary with the tokens of the n lowest ranks that make any.

    Levels are not merges: Llama 3 has over two merges a token. Tokens of equal score share one.
    """

    def __init__(self, tokenizer: Tokenizer, model: BPE) -> None:
        self.model = model
        ranks = model.ranking.first_ranks()
        self.first_ranks = {i: rank for i, rank in ranks.items() if i not in tokenizer.added_by_id}
        self.ranks, new_tokens = np.unique(list(self.first_ranks.values()), return_counts=True)
        fixed = tokenizer.vocab_size - len(self.first_ranks)
        self.sizes: IntArray = fixed + np.cumsum([0, *new_tokens], dtype=np.int64)
        self.by_level = np.zeros(len(self.sizes), np.int64)

    def add(self, piece: str, count: int) -> None:
        ranks: list[int] = []
        symbols = self.model.symbols(piece)
        left = len(merge(symbols, self.model.join, lambda *step: ranks.append(step[3])))
        levels = self.ranks.searchsorted(np.maximum.accumulate(ranks), "right")
        whole = self.model.vocab.ids.get(piece) if self.model.ignore_merges else None
        if whole is not None:  # once the piece itself is a token, the look-up saves all the rest
            found_from = self.ranks.searchsorted(self.first_ranks.get(whole, -1), "right")
            levels = np.append(levels.clip(max=found_from), np.full(max(left - 1, 0), found_from))
        np.add.at(self.by_level, levels, count)

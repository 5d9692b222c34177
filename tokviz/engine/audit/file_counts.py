"""The number of tokens in each file of a corpus."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from tokviz.engine.bulk.counting import PieceCounter, stretches
from tokviz.engine.parallel import map_here_at_first
from tokviz.engine.text.corpus import CorpusReader
from tokviz.engine.tokenizer import Tokenizer

Unit = dict[str, list[tuple[str, str]]]  # by a file's name, some stretches of its texts
_UNIT_LENGTH = 2**21
_ALONE = 2**23  # characters
_REMEMBERED = 200_000  # pieces


def count_tokens(tokenizer: Tokenizer, reader: CorpusReader) -> dict[str, int]:
    """By the reader's names. Each text counts as if encoded whole, with no special tokens added."""
    counts = Counter[str]()
    units = _units(tokenizer, reader)
    for each in map_here_at_first(partial(_counter, tokenizer), units, _length, _ALONE):
        counts.update(each)
    return dict(counts)


def _length(unit: Unit) -> int:
    return sum(len(text) for parts in unit.values() for _, text in parts)


def _units(tokenizer: Tokenizer, reader: CorpusReader) -> Iterator[Unit]:
    unit, size = Unit(), 0
    for name, chunks in reader.texts():
        for lead, text in stretches(tokenizer, chunks):
            unit.setdefault(name, []).append((lead, text))
            if (size := size + len(text) + 1) >= _UNIT_LENGTH:
                yield unit
                unit, size = {}, 0
    yield unit


def _counter(tokenizer: Tokenizer) -> Callable[[Unit], dict[str, int]]:
    @lru_cache(_REMEMBERED)
    def tokens_in(piece: str) -> int:
        return len(tokenizer.model.tokenize(piece))

    def count(parts: list[tuple[str, str]]) -> int:
        counter = PieceCounter(tokenizer)
        for lead, text in parts:
            counter.add_stretch(lead, text)
        pieces = counter.pieces().items()
        return counter.added.total() + sum(tokens_in(piece) * times for piece, times in pieces)

    return lambda unit: {name: count(parts) for name, parts in unit.items()}

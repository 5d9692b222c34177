"""The number of tokens in each file of a corpus."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from tokviz.engine.bulk.counting import PieceCounter, stretches
from tokviz.engine.models.bulk import tokenize_all
from tokviz.engine.parallel import map_here_at_first
from tokviz.engine.text.corpus import CorpusReader
from tokviz.engine.tokenizer import Tokenizer

Unit = dict[str, list[tuple[str, str]]]  # by a file's name, some stretches of its texts
_UNIT_LENGTH = 2**21
_ALONE = 2**23  # characters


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
    return partial(_count, tokenizer)


def _count(tokenizer: Tokenizer, unit: Unit) -> dict[str, int]:
    """The model runs once on the distinct pieces of all the unit's files."""
    added, pieces = {}, {}
    for name, parts in unit.items():
        counter = PieceCounter(tokenizer)
        for lead, text in parts:
            counter.add_stretch(lead, text)
        added[name], pieces[name] = counter.added.total(), counter.pieces()
    distinct = list(set[str]().union(*pieces.values()) - {""})
    _, _, _, sizes = tokenize_all(tokenizer.model, distinct, locate=False)
    size_of = dict(zip(distinct, sizes.tolist(), strict=True))
    return {
        name: added[name] + sum(size_of.get(piece, 0) * times for piece, times in own.items())
        for name, own in pieces.items()
    }

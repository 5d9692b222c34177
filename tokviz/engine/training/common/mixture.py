"""Named sources: their weights, and the part of each that is held out."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from math import gcd

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.corpus.corpus import Chunks, Corpus, CorpusReader, NamedText
from tokviz.engine.encoding.piece_counts import PieceCounts

LEAST_WEIGHT, MOST_WEIGHT = 0.01, 10_000
_BLOCK_LENGTH = 2**19  # characters. A share is held out of each block of a longer text
_FURTHEST_SPACE = 100


def whole_weights(names: Collection[str], mix: Mapping[str, float]) -> dict[str, int]:
    """Gives whole numbers in the ratio of the weights, so that counts stay exact.

    With a weight of 0.5, that source counts once and the others twice. Equal weights are all 1.
    """
    hundredths = {name: round(100 * mix.get(name, 1)) for name in names}
    unit = gcd(*hundredths.values())
    return {name: weight // unit for name, weight in hundredths.items()}


def pooled(sources: Mapping[str, PieceCounts], mix: Mapping[str, float]) -> PieceCounts:
    """Adds the sources up, each as if its text were there as many times as it weighs."""
    if len(sources) == 1 and not mix:
        return next(iter(sources.values()))
    total = PieceCounts()
    for name, weight in whole_weights(sources, mix).items():
        own = sources[name]
        pieces = Counter({piece: times * weight for piece, times in own.pieces.items()})
        total.update(PieceCounts(pieces, own.bytes * weight, own.added_tokens * weight))
    return total


def require_sources(names: Collection[str], mix: Mapping[str, float]) -> None:
    """Refuses a lone source, and a weight for one that is not there."""
    if len(names) < 2:
        raise TokvizError(
            "Weights and equal cost share the merges among sources, and there is only one. Give "
            "several paths, or a folder with a file for each. In Python, give a dict of sources."
        )
    if unknown := [name for name in mix if name not in names]:
        raise TokvizError(
            f"There is no source called {quoted(unknown[0])} to weigh. Choose from "
            f"{_listed(names)}."
        )


def require_parallel(names: Collection[str], parallel: Collection[str]) -> None:
    if missing := [name for name in names if name not in parallel]:
        raise TokvizError(
            f"Equal cost needs a parallel text under each source's name, and there is none for "
            f"{_listed(missing)}. Add that, or leave the source out."
        )


def _listed(names: Collection[str]) -> str:
    return first_few(list(map(quoted, names)), 8)


def divided(chunks: Chunks, share: float) -> Iterator[tuple[str, str]]:
    """Yields parts of a text to train on, each with the part after it that is held out.

    No tokenizer has a say, so that all runs on one corpus hold out the same text.
    """
    text = ""
    for chunk in chunks:
        text, start = text + chunk, 0
        while len(text) - start > _BLOCK_LENGTH + _FURTHEST_SPACE:
            end = _at_space(text, start + _BLOCK_LENGTH)
            yield _in_two(text[start:end], share)
            start = end
        text = text[start:]
    yield _in_two(text, share)


def _in_two(text: str, share: float) -> tuple[str, str]:
    cut = _at_space(text, len(text) - int(len(text) * share))
    return text[:cut], text[cut:]


def _at_space(text: str, place: int) -> int:
    return max(text.find(" ", place, place + _FURTHEST_SPACE), place)


def held_out_ends(corpus: Corpus, share: float) -> Corpus:
    """Gives the text that a run with this share held out. It can be read once."""
    ends = (
        NamedText(name, end)
        for name, chunks in CorpusReader(corpus).texts()
        for _, end in divided(chunks, share)
    )
    return replace(corpus, sources=ends)

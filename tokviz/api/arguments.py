"""Checks what callers pass in, and warns them."""

import operator
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import SupportsIndex

from tokviz.engine.common.errors import TokvizError, TokvizWarning
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.sources import NamedSource

Texts = Iterable[str | os.PathLike[str]]
Sources = Mapping[str, Texts | os.PathLike[str]]


def warn(notes: Iterable[str], depth: int = 3) -> None:
    for note in notes:
        warnings.warn(note, TokvizWarning, stacklevel=depth)


def checked(text: str) -> str:
    """Refuses anything but a `str`, and replaces its lone surrogates with a warning."""
    if not isinstance(text, str):
        raise TokvizError(f"The text must be a str, not {type(text).__name__}.")
    text, replaced = replace_surrogates(text)
    if replaced:
        warn([f"Each lone surrogate in the text ({replaced:,}) was replaced by U+FFFD."], 4)
    return text


def whole_numbers(ids: Iterable[SupportsIndex]) -> list[int]:
    try:
        return list(map(operator.index, ids))
    except TypeError:
        raise TokvizError("The ids must be one flat sequence of whole numbers.") from None


def several(words: Iterable[str]) -> tuple[str, ...]:
    """Returns the words as a tuple, and takes a lone `str` as one word."""
    return (words,) if isinstance(words, str) else tuple(words)


def corpus_of(texts: Texts | Sources | os.PathLike[str], reading: Corpus) -> Corpus:
    """Makes a corpus in which a `str` is text, and a path is read as `reading` says.

    A mapping gives named sources.
    """
    if not isinstance(texts, Mapping):
        return replace(reading, sources=_parts(texts))
    sources = []
    for name, own in texts.items():
        if not (name and isinstance(name, str) and isinstance(own, Iterable | os.PathLike)):
            raise TokvizError(
                f"A dict must give each source's texts under its name, and {quoted(name)} has "
                f"{quoted(own)}. If these are counts of words, add word_counts=True."
            )
        sources.append(NamedSource(name, _parts(own)))
    return replace(reading, sources=sources, by_source=True)


def _parts(texts: Texts | os.PathLike[str]) -> Iterable[str | Path]:
    given = [texts] if isinstance(texts, str | os.PathLike) else texts
    if isinstance(given, Sequence) and any(map(_names_a_file, given[:1])):
        warn(["A str is taken as the text itself. To read a file, give a pathlib.Path."], 5)
    parts = (Path(each) if isinstance(each, os.PathLike) else checked(each) for each in given)
    are_paths = isinstance(given, Sequence) and all(isinstance(e, os.PathLike) for e in given)
    return list(parts) if are_paths else parts


def _names_a_file(text: object) -> bool:
    return isinstance(text, str) and len(text) < 1000 and os.path.isfile(text)  # noqa: PTH113

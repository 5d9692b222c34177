"""Checks what callers pass in, and warns them."""

import operator
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import SupportsIndex

from tokviz.engine.common.errors import TokvizError, TokvizWarning
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.corpus.corpus import Corpus

Texts = Iterable[str | os.PathLike[str]]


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


def corpus_of(texts: Texts, reading: Corpus) -> Corpus:
    """Makes a corpus in which a `str` is text, and a path is read as `reading` says."""
    given = [texts] if isinstance(texts, str | os.PathLike) else texts
    if isinstance(given, Sequence) and any(map(_names_a_file, given[:1])):
        warn(["A str is taken as the text itself. To read a file, give a pathlib.Path."], 4)
    sources = (Path(each) if isinstance(each, os.PathLike) else checked(each) for each in given)
    return replace(reading, sources=sources)


def _names_a_file(text: object) -> bool:
    return isinstance(text, str) and len(text) < 1000 and os.path.isfile(text)  # noqa: PTH113

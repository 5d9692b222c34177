"""Checks what callers pass in, and warns them."""

import operator
import warnings
from collections.abc import Iterable
from typing import SupportsIndex

from tokviz.engine.errors import TokvizError, TokvizWarning
from tokviz.engine.text.unicode import replace_surrogates


def warn(notes: Iterable[str], depth: int = 3) -> None:
    for note in notes:
        warnings.warn(note, TokvizWarning, stacklevel=depth)


def checked(text: str) -> str:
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
    return (words,) if isinstance(words, str) else tuple(words)

"""The well-known tokenizers, and finding one by a name however it is written."""

import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import TypeVar

from tokviz.engine.common.resources import resource

T = TypeVar("T")
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_LEAST_LIKENESS = 0.75


@dataclass(frozen=True)
class Preset:
    key: str
    name: str
    maker: str
    repository: str = ""
    also: str = ""
    public_copy: str = ""

    @property
    def names(self) -> list[str]:
        return [self.key, self.name, *self.also.split(", "), self.repository, self.maker]


@cache
def presets() -> dict[str, Preset]:
    tables = tomllib.loads(resource("catalogue.toml").read_text("utf-8"))
    return {key: Preset(key, **table) for key, table in tables.items()}


def preset_of(source: str) -> Preset | None:
    """Finds the preset with this name, whatever the case and spacing, or with this repository."""
    wanted = "" if "/" in source else _squeezed(source)
    for each in presets().values():
        if wanted == _squeezed(each.key) or source.lower() == (each.repository.lower() or None):
            return each
    return None


def original_of(source: str) -> Preset | None:
    """Finds the preset of which this repository is the public copy."""
    return next(
        (each for each in presets().values() if source and each.public_copy == source), None
    )


def _squeezed(text: str) -> str:
    """Leaves out case, spaces and dashes, so that "Llama 3" and "llama-3" are both "llama3"."""
    return "".join(_WORD.findall(text.casefold()))


def _closeness(query: str, name: str) -> int:
    """Gives 3 for the name itself, 2 for a run of its words, 1 for scattered parts, or 0."""
    words, wanted = _WORD.findall(name.casefold()), _squeezed(query)
    if wanted == "".join(words):
        return 3
    if any("".join(words[at:]).startswith(wanted) for at in range(len(words))):
        return 2

    def has(part: str) -> bool:
        if part[0].isdigit() or len(part) < 3:
            return any(word.startswith(part) for word in words)
        return part in "".join(words)

    return int(all(map(has, _WORD.findall(query.casefold()))))


def matching(query: str, items: Iterable[T], names_of: Callable[[T], Sequence[str]]) -> list[T]:
    """Returns the items that the query names, the closest first, or else those it misspells."""
    items = list(items)
    if not _squeezed(query):
        return [] if query.strip() else items
    scores = [
        max(_closeness(query, name) for name in (*names_of(item), " ".join(names_of(item))))
        for item in items
    ]
    if any(scores):
        ranked = sorted(zip(scores, items, strict=True), key=lambda pair: -pair[0])
        return [item for score, item in ranked if score]
    return [
        item
        for item in items
        if get_close_matches(_squeezed(query), map(_squeezed, names_of(item)), 1, _LEAST_LIKENESS)
    ]

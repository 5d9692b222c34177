"""What normalizers and pre-tokenizers are made of.

A step turns one text into pieces, and can say which input character each output character came
from. Those sources, followed through all the steps, become the tokens' offsets.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from tokviz.engine.common.arrays import IntArray, code_points, lengths, runs, starts_of
from tokviz.engine.patterns.pattern import Span

NOWHERE = -1  # the source of text that is inserted before the first character


@dataclass(frozen=True)
class Stage(ABC):
    """One entry of a tokenizer's normalizers or pre-tokenizers."""

    @property
    @abstractmethod
    def steps(self) -> Sequence["Step"]: ...


class Step(Stage):
    opening_only = False  # applies only where the original text begins
    only_prepends = False

    @property
    def context_free(self) -> bool:
        """Tells whether it treats each character alone, so that all pieces are aligned at once."""
        return False

    @property
    def steps(self) -> Sequence["Step"]:
        return (self,)

    @abstractmethod
    def apply(self, text: str) -> list[str]:
        """Gives the pieces that the text becomes. None of them is empty."""

    def is_idle_on(self, texts: list[str]) -> bool:
        """Tells whether a quick look shows that the step has nothing to do."""
        return False

    def apply_to_all(self, texts: list[str]) -> list[str]:
        """Applies the step once for each distinct text, as most repeat. Empty ones stay."""
        results = {text: self.apply(text) if text else [""] for text in dict.fromkeys(texts)}
        return list(chain.from_iterable(map(results.__getitem__, texts)))

    @abstractmethod
    def sources(self, text: str) -> IntArray:
        """Gives for each character of those pieces an index into the text."""

    @property
    def keeps_characters(self) -> bool:
        """Tells whether the step only cuts, so that there is nothing to align."""
        return False


class Rewrite(Step):
    """A step that changes the text and does not cut it."""

    @abstractmethod
    def rewrite(self, text: str) -> str: ...

    def apply(self, text: str) -> list[str]:
        result = self.rewrite(text)
        return [result] if result else []


class _Memo(dict[int, str]):
    def __init__(self, convert: Callable[[str], str]) -> None:
        self.convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = self.convert(chr(code))
        return self[code]


class CharRewrite(Rewrite):
    """Replaces each character, whatever its neighbours, by any number of others."""

    @property
    def context_free(self) -> bool:
        return True

    @abstractmethod
    def convert(self, char: str) -> str: ...

    @cached_property
    def _table(self) -> _Memo:
        return _Memo(self.convert)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_table"}

    def rewrite(self, text: str) -> str:
        return text.translate(self._table)

    def sources(self, text: str) -> IntArray:
        codes, which = np.unique(code_points(text), return_inverse=True)
        sizes = lengths([self._table[code] for code in codes.tolist()])
        return np.repeat(np.arange(len(text)), sizes[which])


class Cut(Step):
    """A step that cuts the text, and may leave parts of it out."""

    @abstractmethod
    def spans(self, text: str) -> Iterable[Span]: ...

    def apply(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans(text) if start < end]

    def sources(self, text: str) -> IntArray:
        spans = np.array(list(self.spans(text)), np.int64).reshape(-1, 2)
        return runs(spans[:, 0], spans[:, 1] - spans[:, 0])


def sources_by_weight(weights: Sequence[int] | IntArray) -> IntArray:
    """Sources, given how many input characters each output character uses up.

    One that uses none was inserted, and shares the source of the last character used.
    """
    used = np.asarray(weights, np.int64)
    return np.where(used == 0, starts_of(used) - 1, starts_of(used))

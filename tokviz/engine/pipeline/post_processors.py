"""Post-processors. Public classes and their fields are named as in `tokenizer.json`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tokviz.engine.common import unicode
from tokviz.engine.common.errors import Damaged
from tokviz.engine.pipeline.columns import Columns

_BLANKS = unicode.WHITESPACE + "Ġ"


@dataclass(frozen=True)
class ProcessingOptions:
    add_special_tokens: bool
    # Gives an id's spelling. None if the offsets are not wanted, so that trimming can be skipped.
    spell: Callable[[int], str] | None


@dataclass(frozen=True)
class PostProcessor(ABC):
    @abstractmethod
    def process(self, parts: list[Columns], request: ProcessingOptions) -> list[Columns]: ...


def _typed(part: Columns, type_id: int) -> Columns:
    return replace(part, type_ids=np.full(len(part), type_id))


def _wrapped(before: list[int], part: Columns, after: list[int], type_id: int) -> Columns:
    return Columns.joined(
        [Columns.inserted(before, type_id), part, Columns.inserted(after, type_id)]
    )


def _margins(text: str) -> tuple[int, int]:
    return len(text) - len(text.lstrip(_BLANKS)), len(text) - len(text.rstrip(_BLANKS))


@dataclass(frozen=True)
class ByteLevel(PostProcessor):
    """Takes the spaces at a token's ends out of its offsets."""

    add_prefix_space: bool = True
    trim_offsets: bool = True
    use_regex: bool = True  # stored in the files, and read only by the pre-tokenizer

    def process(self, parts: list[Columns], request: ProcessingOptions) -> list[Columns]:
        if not self.trim_offsets or request.spell is None:
            return parts
        return [self._trim(part, request.spell) if len(part) else part for part in parts]

    def _trim(self, part: Columns, spell: Callable[[int], str]) -> Columns:
        ids, which = np.unique(part.ids, return_inverse=True)
        margins = np.array([_margins(spell(token_id)) for token_id in ids.tolist()])[which]
        for place, text in part.surfaces.items():
            margins[place] = _margins(text)
        (leading, trailing), (starts, ends) = margins.T, part.offsets.T
        if self.add_prefix_space:  # that space was never in the text
            opens = (starts == 0) | (np.arange(len(part)) == 0)
            leading = np.where(opens & (leading == 1), 0, leading)
        starts = np.minimum(starts + leading, ends)
        ends = np.where(ends >= trailing, np.maximum(ends - trailing, starts), ends)
        return replace(part, offsets=np.column_stack([starts, ends]))


@dataclass(frozen=True)
class BertProcessing(PostProcessor):
    sep: tuple[str, int]
    cls: tuple[str, int]

    def process(self, parts: list[Columns], request: ProcessingOptions) -> list[Columns]:
        if not request.add_special_tokens:
            return parts
        first = _wrapped([self.cls[1]], parts[0], [self.sep[1]], 0)
        return [first, *(_wrapped([], part, [self.sep[1]], 1) for part in parts[1:])]


@dataclass(frozen=True)
class RobertaProcessing(PostProcessor):
    sep: tuple[str, int]
    cls: tuple[str, int]
    trim_offsets: bool = True
    add_prefix_space: bool = True

    def process(self, parts: list[Columns], request: ProcessingOptions) -> list[Columns]:
        parts = ByteLevel(self.add_prefix_space, self.trim_offsets).process(parts, request)
        parts = [_typed(part, 0) for part in parts]
        if not request.add_special_tokens:
            return parts
        return [
            _wrapped([self.sep[1] if place else self.cls[1]], part, [self.sep[1]], 0)
            for place, part in enumerate(parts)
        ]


@dataclass(frozen=True)
class Slot:
    """One entry of a template: the first text, the second, or ids to insert."""

    content: Literal["A", "B"] | tuple[int, ...]
    type_id: int = 0


@dataclass(frozen=True)
class TemplateProcessing(PostProcessor):
    single: tuple[Slot, ...]
    pair: tuple[Slot, ...]

    def __post_init__(self) -> None:
        if any(slot.content == "B" for slot in self.single):
            raise Damaged("the template for one text refers to a second text")

    @staticmethod
    def around(before: tuple[int, ...], after: tuple[int, ...]) -> "TemplateProcessing":
        """Gives the template that puts the same ids around each text."""

        def wrap(name: Literal["A", "B"], type_id: int) -> tuple[Slot, ...]:
            return tuple(Slot(content, type_id) for content in (before, name, after) if content)

        return TemplateProcessing(wrap("A", 0), wrap("A", 0) + wrap("B", 1))

    def process(self, parts: list[Columns], request: ProcessingOptions) -> list[Columns]:
        if len(parts) not in (1, 2):
            raise Damaged("a template follows another template, which tokenizers cannot run")
        result = []
        for slot in self.single if len(parts) == 1 else self.pair:
            if isinstance(slot.content, str):
                result.append(_typed(parts[slot.content == "B"], slot.type_id))
            elif request.add_special_tokens:
                result.append(Columns.inserted(slot.content, slot.type_id))
        return result


def renumbered(processor: PostProcessor, ids: Mapping[int, int]) -> PostProcessor:
    """Replaces each id that the processor inserts, if `ids` has another for it."""

    def slot(old: Slot) -> Slot:
        if isinstance(old.content, str):
            return old
        return replace(old, content=tuple(ids.get(i, i) for i in old.content))

    if isinstance(processor, BertProcessing | RobertaProcessing):
        sep, cls = ((text, ids.get(i, i)) for text, i in (processor.sep, processor.cls))
        return replace(processor, sep=sep, cls=cls)
    if isinstance(processor, TemplateProcessing):
        return TemplateProcessing(
            tuple(map(slot, processor.single)), tuple(map(slot, processor.pair))
        )
    return processor

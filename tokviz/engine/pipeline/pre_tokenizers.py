"""Pre-tokenizers. Public classes and their fields are named as in `tokenizer.json`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Literal

import regex

from tokviz.engine.common import unicode
from tokviz.engine.common.errors import Damaged, TokvizError, Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.pattern import Pattern, Span
from tokviz.engine.pipeline import normalizers
from tokviz.engine.pipeline.steps import Cut, Stage, Step

Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
PrependScheme = Literal["always", "first", "never"]
WORDS_OR_SYMBOLS = r"\w+|[^\w\s]+"


def joins_previous(behavior: Behavior, after_delimiter: bool, is_delimiter: bool) -> bool:
    """Tells whether a part of the text goes into one piece with the part before it."""
    match behavior:
        case "Contiguous":
            return after_delimiter == is_delimiter
        case "MergedWithPrevious":
            return is_delimiter and not after_delimiter
        case "MergedWithNext":
            return after_delimiter and not is_delimiter
    return False


def _join_neighbours(parts: list[tuple[int, int, bool]], behavior: Behavior) -> list[Span]:
    """Gives the pieces, given the text as (start, end, is a delimiter)."""
    if behavior == "Removed":
        return [(start, end) for start, end, delimiter in parts if not delimiter]
    spans: list[Span] = []
    before = None
    for start, end, delimiter in parts:
        joins = before is not None and joins_previous(behavior, before, delimiter)
        spans.append((spans.pop()[0] if joins else start, end))
        before = delimiter
    return spans


def _cut_at(matches: Iterable[Span], size: int, behavior: Behavior, invert: bool) -> list[Span]:
    parts, done = [], 0
    for start, end in matches:
        if done < start:
            parts.append((done, start, invert))
        parts.append((start, end, not invert))
        done = end
    if done < size:
        parts.append((done, size, invert))
    return _join_neighbours(parts, behavior)


@dataclass(frozen=True)
class Split(Cut):
    pattern: Pattern
    behavior: Behavior = "Isolated"
    invert: bool = False

    @property
    def keeps_characters(self) -> bool:
        return self.behavior != "Removed"

    def spans(self, text: str) -> list[Span]:
        return _cut_at(self.pattern.spans(text), len(text), self.behavior, self.invert)

    @property
    def keeps_matches(self) -> bool:
        """Tells whether each match becomes a piece."""
        return self.behavior == "Isolated" or (self.behavior == "Removed" and self.invert)

    def apply(self, text: str) -> list[str]:
        before_marks = self.behavior == "MergedWithNext" and self.pattern.syntax == "literal"
        if before_marks and len(mark := self.pattern.source) == 1 and mark not in text[1:]:
            return [text]  # as for every word that reaches Metaspace by itself
        return (self.keeps_matches and self.pattern.tiles(text)) or super().apply(text)


@dataclass(frozen=True)
class CutAtClass(Cut):
    """Cuts at each character of one of the Unicode tables."""

    table: str
    behavior: Behavior

    @property
    def keeps_characters(self) -> bool:
        return self.behavior != "Removed"

    def spans(self, text: str) -> list[Span]:
        members = {char for char in set(text) if _in_table(self.table, char)}
        matches = [(i, i + 1) for i, char in enumerate(text) if char in members] if members else []
        return _cut_at(matches, len(text), self.behavior, invert=False)

    def apply(self, text: str) -> list[str]:
        if self.behavior != "Isolated":
            return super().apply(text)
        return _isolating(self.table).findall(text)


@cache
def _isolating(table: str) -> re.Pattern[str]:
    members = unicode.ranges(table)
    return re.compile(f"[^{members}]+|[{members}]")


_in_table = cache(unicode.contains)
_NOT_SPACE = regex.compile(r"\S+")


class WhitespaceSplit(Cut):
    def spans(self, text: str) -> list[Span]:
        return [match.span() for match in _NOT_SPACE.finditer(text)]

    def apply(self, text: str) -> list[str]:
        return _NOT_SPACE.findall(text)


class Whitespace(Stage):
    @property
    def steps(self) -> Sequence[Step]:
        return (Split(Pattern(WORDS_OR_SYMBOLS, "fancy_regex"), "Removed", invert=True),)


@dataclass(frozen=True)
class Punctuation(Stage):
    behavior: Behavior = "Isolated"

    @property
    def steps(self) -> Sequence[Step]:
        return (CutAtClass("punctuation", self.behavior),)


@dataclass(frozen=True)
class Digits(Stage):
    individual_digits: bool = False

    @property
    def steps(self) -> Sequence[Step]:
        return (CutAtClass("numeric", "Isolated" if self.individual_digits else "Contiguous"),)


class BertPreTokenizer(Stage):
    @property
    def steps(self) -> Sequence[Step]:
        return (WhitespaceSplit(), *Punctuation().steps)


@dataclass(frozen=True)
class CharDelimiterSplit(Stage):
    delimiter: str

    @property
    def steps(self) -> Sequence[Step]:
        return (Split(Pattern(self.delimiter, "literal"), "Removed"),)


@dataclass(frozen=True)
class FixedLength(Cut):
    length: int = 5

    def __post_init__(self) -> None:
        if self.length < 1:
            raise Damaged("the length must be at least 1")

    def spans(self, text: str) -> list[Span]:
        return list(pairwise([*range(0, len(text), self.length), len(text)]))


class UnicodeScripts(Cut):
    def spans(self, text: str) -> list[Span]:
        """Cuts where the script changes. As in tokenizers, what precedes the first is lost."""
        starts, current = [], 0
        for place, script in enumerate(map(unicode.script_number, text)):
            if script and script != current:
                starts.append(place)
                current = script
        return list(pairwise([*starts, len(text)]))


class EnsurePrefix(normalizers.Prepend):
    def rewrite(self, text: str) -> str:
        return text if text.startswith(self.prepend) else self.prepend + text


class _EnsureOpeningPrefix(EnsurePrefix):
    opening_only = True


@dataclass(frozen=True)
class ByteLevel(Stage):
    add_prefix_space: bool = True
    trim_offsets: bool = True  # stored in the files, and read only by the post-processor
    use_regex: bool = True

    @cached_property
    def steps(self) -> Sequence[Step]:
        prefix = [EnsurePrefix(" ")] if self.add_prefix_space else []
        cut = [Split(Pattern(splits.GPT2))] if self.use_regex else []
        return (*prefix, *cut, normalizers.ByteLevel())


@dataclass(frozen=True)
class Metaspace(Stage):
    replacement: str = "▁"
    prepend_scheme: PrependScheme = "always"
    split: bool = True

    @cached_property
    def steps(self) -> Sequence[Step]:
        steps: list[Step] = [normalizers.Replace(Pattern(" ", "literal"), self.replacement)]
        if self.prepend_scheme != "never":
            prefix = EnsurePrefix if self.prepend_scheme == "always" else _EnsureOpeningPrefix
            steps.append(prefix(self.replacement))
        if self.split:
            steps.append(Split(Pattern(self.replacement, "literal"), "MergedWithNext"))
        return steps


@dataclass(frozen=True)
class JoinWords(Stage):
    """Version 2.0's Metaspace for any whitespace: each gap between words becomes one mark."""

    replacement: str
    prepend_scheme: PrependScheme

    @cached_property
    def steps(self) -> Sequence[Step]:
        before_mark = Pattern(rf"(?<!\s)\s+(?={re.escape(self.replacement)})")
        return (
            normalizers.Strip(),
            normalizers.Replace(before_mark, ""),
            normalizers.Replace(Pattern(r"\s+"), " "),
            *Metaspace(self.replacement, self.prepend_scheme, split=False).steps,
        )


class MarkedWords(Split):
    """Not from any file: cuts where the model could never merge, so that words can be cached."""

    @staticmethod
    def before(mark: str) -> "MarkedWords":
        return MarkedWords(Pattern(f"{mark}*[^{mark}]+|{mark}+"))


def bytes_split_by(pattern: Pattern | None, *, drop_unmatched: bool = False) -> tuple[Stage, ...]:
    """Gives the pre-tokenizers of a byte-level vocabulary that has one split pattern, or none."""
    if pattern is None or pattern.source == splits.GPT2:
        return (ByteLevel(add_prefix_space=False, use_regex=pattern is not None),)
    drops = drop_unmatched and pattern.source not in splits.LINEAR
    cut = Split(pattern, "Removed", invert=True) if drops else Split(pattern)
    return (cut, ByteLevel(add_prefix_space=False, use_regex=False))


def chosen_pattern(split: str | None) -> Pattern | None:
    """Gives the pattern that a user means by a name, by "none", or by a regular expression."""
    if split is None or split == "none":
        return None
    pattern = Pattern(splits.BY_NAME.get(split, split), "fancy_regex")
    remedy = f"Correct it, or choose one of {', '.join(splits.BY_NAME)} and none."
    if regex.fullmatch(r"[A-Za-z0-9_-]*", split) and split not in splits.BY_NAME:
        raise TokvizError(f"There is no split pattern called {quoted(split)}. {remedy}")
    try:
        pattern.validate()
    except (Damaged, Unsupported) as error:
        raise TokvizError(f"Cannot split by {quoted(split)}: {error}. {remedy}") from None
    return pattern

"""SentencePiece's precompiled character map, read in each of its two libraries' ways."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import regex

from tokviz.engine.common import unicode
from tokviz.engine.common.arrays import IntArray, distinct_characters
from tokviz.engine.common.errors import Damaged
from tokviz.engine.pipeline.added_tokens import longest_first
from tokviz.engine.pipeline.steps import Rewrite, sources_by_weight

_GRAPHEME = regex.compile(r"\X")
_JOINING = regex.compile(r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=LV}\p{GCB=LVT}\r\n]")
_NOT_PLAIN = re.compile("([ -~]?(?:[^ -~]+[ -~]?)+)")  # with the neighbours that may join it


# tokenizers ends a grapheme in two places where the newer Unicode of `regex` may not: before a mark
# that it does not know, and after a virama that does not follow a consonant.
_NO_PREFIX = r"(?<!\p{GCB=Prepend})"
_AFTER_LONE_VIRAMA = regex.compile(
    r"(?=\p{InCB=Consonant})(?<!\p{InCB=Consonant}[\p{InCB=Extend}\p{InCB=Linker}]+)" + _NO_PREFIX
)


@cache
def _before_new_mark() -> regex.Pattern[str]:
    known = unicode.ranges("grapheme_joining")
    return regex.compile(rf"(?=[\p{{GCB=Extend}}\p{{GCB=SpacingMark}}])(?![{known}]){_NO_PREFIX}")


@lru_cache(maxsize=2**14)
def _as_in_tokenizers(grapheme: str) -> list[str]:
    parts = _before_new_mark().split(grapheme)
    return [each for part in parts for each in _AFTER_LONE_VIRAMA.split(part) if each]


def _graphemes(text: str) -> list[str]:
    found = _GRAPHEME.findall(text)
    if len(found) == len(text):
        return found
    return [part for each in found for part in (_as_in_tokenizers(each) if each[1:] else each)]


class CharacterMap:
    """A size, a double-array trie over UTF-8, then the replacements, each ended by NUL."""

    def __init__(self, blob: bytes) -> None:
        size = int.from_bytes(blob[:4], "little")
        if blob and (size % 4 or not 0 < size <= len(blob) - 4):
            raise Damaged("the character map is cut off")
        self._units: list[int] = np.frombuffer(blob[4 : 4 + size], "<u4").tolist()
        self._replacements = blob[4 + size :]

    def matches(self, text: str, start: int = 0) -> Iterator[tuple[int, str]]:
        """Gives the end and the replacement of each rule that fits at `start`, shortest first."""
        node = self._child_base(0)
        for end in range(start + 1, len(text) + 1):
            for byte in text[end - 1].encode():
                node ^= byte
                unit = self._unit(node)
                if not byte or unit & 0x800000FF != byte:
                    return
                node ^= self._child_base(node)
            if unit & 0x100:
                at = self._unit(node) & 0x7FFFFFFF
                found = self._replacements[at : self._replacements.find(b"\0", at)]
                yield end, found.decode(errors="replace")

    def _unit(self, node: int) -> int:
        return self._units[node] if node < len(self._units) else 0

    def _child_base(self, node: int) -> int:
        unit = self._unit(node)
        return (unit >> 10) << ((unit & 0x200) >> 6)


@dataclass(frozen=True)
class Precompiled(Rewrite):
    """tokenizers' way: a short grapheme is replaced whole by the first rule that fits its start."""

    precompiled_charsmap: bytes

    def __post_init__(self) -> None:
        self.rewrite("a")

    @cached_property
    def _map(self) -> CharacterMap:
        return CharacterMap(self.precompiled_charsmap)

    @cached_property
    def _known_edits(self) -> dict[str, list[tuple[str, str]]]:
        return {}

    def _edits(self, grapheme: str) -> list[tuple[str, str]]:
        """Remembers those of single characters and CRLF, which are few and the most frequent."""
        if len(grapheme) > 1 and grapheme != "\r\n":
            return self._find_edits(grapheme)
        if grapheme not in self._known_edits:
            self._known_edits[grapheme] = self._find_edits(grapheme)
        return self._known_edits[grapheme]

    def _find_edits(self, grapheme: str) -> list[tuple[str, str]]:
        if len(grapheme.encode()) < 6 and (rule := next(self._map.matches(grapheme), None)):
            return [(grapheme, rule[1])]
        return [(char, next(self._map.matches(char), (0, char))[1]) for char in grapheme]

    @cached_property
    def _keeps_ascii(self) -> bool:
        return all(self._edits(chr(code)) == [(chr(code), chr(code))] for code in range(32, 127))

    def _units(self, text: str) -> list[str]:
        """Graphemes, but plain ASCII stays in one run if no rule touches it."""
        if not self._keeps_ascii:
            return _graphemes(text)
        parts = _NOT_PLAIN.split(text)
        return [u for n, part in enumerate(parts) for u in (_graphemes(part) if n % 2 else [part])]

    def _all_edits(self, units: list[str]) -> dict[str, list[tuple[str, str]]]:
        plain = (
            {u for u in units if u.isascii() and u.isprintable()} if self._keeps_ascii else set()
        )
        return {unit: [(unit, unit)] if unit in plain else self._edits(unit) for unit in set(units)}

    def rewrite(self, text: str) -> str:
        characters = distinct_characters(text)
        if not _JOINING.search(characters):  # as in most text, only CR and LF share a grapheme
            table = {ord(char): self._edits(char)[0][1] for char in characters}
            line_end = "".join(new for _, new in self._edits("\r\n"))
            return line_end.join([line.translate(table) for line in text.split("\r\n")])
        units = self._units(text)
        results = {
            u: "".join(new for _, new in edits) for u, edits in self._all_edits(units).items()
        }
        return "".join(map(results.__getitem__, units))

    def sources(self, text: str) -> IntArray:
        units = self._units(text)
        edits = self._all_edits(units)
        weights: list[int] = []
        for unit in units:
            for old, new in edits[unit]:
                growth = len(new) - len(old)
                weights += [1] * min(len(old), len(new)) + [0] * growth
                if growth < 0 and weights:  # tokenizers loses count of a deletion at the start
                    weights[-1] -= growth
        return sources_by_weight(weights)


@dataclass(frozen=True)
class SentencePieceNormalizer(Rewrite):
    """SentencePiece's way: the longest rule that fits, then its treatment of spaces."""

    precompiled_charsmap: bytes = b""
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True
    treat_whitespace_as_suffix: bool = False
    protected: tuple[str, ...] = ()  # user-defined pieces, which no rule may touch

    def __post_init__(self) -> None:
        self._run("a")

    @cached_property
    def _map(self) -> CharacterMap:
        return CharacterMap(self.precompiled_charsmap)

    @cached_property
    def _protected(self) -> re.Pattern[str]:
        return longest_first(self.protected)

    @property
    def space(self) -> str:
        return "▁" if self.escape_whitespaces else " "

    @property
    def only_marks_spaces(self) -> bool:
        """Tells whether it has no rules, as in Llama 2, and so can skip the slow loop."""
        has_rules = self.precompiled_charsmap or self.remove_extra_whitespaces or self.protected
        return not has_rules and not self.treat_whitespace_as_suffix

    def rewrite(self, text: str) -> str:
        if self.only_marks_spaces and text:
            return (" " * self.add_dummy_prefix + text).replace(" ", self.space)
        return self._run(text)[0]

    def sources(self, text: str) -> IntArray:
        if self.only_marks_spaces and text:
            return np.arange(-self.add_dummy_prefix, len(text)).clip(0)
        return np.array(self._run(text)[1], np.int64)

    def _chunks(self, text: str) -> Iterator[tuple[int, str]]:
        start = 0
        while start < len(text):
            end, chunk = start + 1, text[start]
            if self.protected and (kept := self._protected.match(text, start)):
                end, chunk = kept.end(), kept[0]
            elif self.precompiled_charsmap:
                end, chunk = max(self._map.matches(text, start), default=(end, chunk))
            yield start, chunk
            start = end

    def _run(self, text: str) -> tuple[str, list[int]]:
        squeeze = self.remove_extra_whitespaces
        chunks: list[str] = []
        sources: list[int] = []
        after_space, first = squeeze, None
        for start, chunk in self._chunks(text):
            if first is None and not (squeeze and chunk == " "):
                first = start
            if chunk := chunk.lstrip(" ") if after_space else chunk:
                chunks.append(chunk)
                sources += [start] * len(chunk)
                after_space = squeeze and chunk.endswith(" ")
        if first is None:
            return "", []
        result = "".join(chunks).replace(" ", self.space)
        if self.add_dummy_prefix and not self.treat_whitespace_as_suffix:
            result, sources = self.space + result, [first, *sources]
        if squeeze:
            result = result.rstrip(self.space)
            del sources[len(result) :]
        if self.add_dummy_prefix and self.treat_whitespace_as_suffix:
            result, sources = result + self.space, [*sources, sources[-1] if sources else first]
        return result, sources

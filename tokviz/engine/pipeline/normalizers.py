"""Normalizers. Public classes and their fields are named as in `tokenizer.json`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokviz.engine.common import unicode
from tokviz.engine.common.arrays import IntArray, code_points
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level
from tokviz.engine.pipeline.steps import CharRewrite, Rewrite, Stage, Step
from tokviz.engine.pipeline.unicode_forms import NFD

_NMT_DROPS = frozenset([*range(1, 9), 0x0B, *range(0x0E, 0x20), 0x7F, 0x8F, 0x9F])
_NMT_SPACES = frozenset("\t\n\f\r\u1680\u200b\u200c\u200d\u200e\u200f\u2028\u2029▁\ufeff\ufffd")
_IDEOGRAPHS = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2B81F),
    (0x2B920, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)


class Lowercase(CharRewrite):
    """One character at a time, so a final Σ becomes σ where `str.lower` gives ς."""

    def convert(self, char: str) -> str:
        return unicode.lowercase().get(char, char)


class StripAccents(CharRewrite):
    def convert(self, char: str) -> str:
        return "" if unicode.contains("accent", char) else char


class Nmt(CharRewrite):
    def convert(self, char: str) -> str:
        if ord(char) in _NMT_DROPS:
            return ""
        return " " if char in _NMT_SPACES else char


class ByteLevel(Rewrite):
    @property
    def context_free(self) -> bool:
        return True

    def rewrite(self, text: str) -> str:
        return byte_level.spell(text.encode())

    def apply_to_all(self, texts: list[str]) -> list[str]:
        """Spells all texts in one call, with NUL between them, unless they hold that."""
        unique = dict.fromkeys(texts)
        spelled = self.rewrite("\0".join(unique)).split(self.rewrite("\0"))
        if len(spelled) != len(unique):
            return super().apply_to_all(texts)
        return list(map(dict(zip(unique, spelled, strict=True)).__getitem__, texts))

    def sources(self, text: str) -> IntArray:
        begins_character = np.frombuffer(text.encode(), np.uint8) & 0xC0 != 0x80
        return np.cumsum(begins_character, dtype=np.int64) - 1


@dataclass(frozen=True)
class Prepend(Rewrite):
    prepend: str
    only_prepends = True

    def rewrite(self, text: str) -> str:
        return self.prepend + text

    def apply_to_all(self, texts: list[str]) -> list[str]:
        return [text and self.rewrite(text) for text in texts]

    def sources(self, text: str) -> IntArray:
        added = len(self.rewrite(text)) - len(text)
        return np.arange(-added, len(text)).clip(0)


@dataclass(frozen=True)
class Strip(Rewrite):
    strip_left: bool = True
    strip_right: bool = True

    def rewrite(self, text: str) -> str:
        text = text.lstrip(unicode.WHITESPACE) if self.strip_left else text
        return text.rstrip(unicode.WHITESPACE) if self.strip_right else text

    def sources(self, text: str) -> IntArray:
        skipped = len(text) - len(text.lstrip(unicode.WHITESPACE)) if self.strip_left else 0
        return np.arange(len(self.rewrite(text))) + skipped


@dataclass(frozen=True)
class Replace(Rewrite):
    pattern: Pattern
    content: str

    @property
    def context_free(self) -> bool:
        return self.pattern.syntax == "literal" and len(self.pattern.source) == 1

    def rewrite(self, text: str) -> str:
        return self.pattern.replace(text, self.content)

    def is_idle_on(self, texts: list[str]) -> bool:
        return self.context_free and self.pattern.source not in "".join(texts)

    def sources(self, text: str) -> IntArray:
        """Traces the content to the last character that was matched."""
        copies = np.ones(len(text) + 1, np.int64)  # shifted by one, to make room for NOWHERE
        copies[0] = 0
        if self.context_free:
            copies[1:][code_points(text) == ord(self.pattern.source)] = len(self.content)
        else:
            for start, end in self.pattern.spans(text):
                copies[start + 1 : end + 1] = 0
                copies[end] += len(self.content)
        return np.repeat(np.arange(-1, len(text)), copies)


class HangulInitials(CharRewrite):
    """llama.cpp keeps only the first part of a decomposed character, so 한 becomes ᄒ."""

    _FIRST_SYLLABLE, _FIRST_INITIAL = 0xAC00, 0x1100
    _INITIALS, _SYLLABLES_EACH = 19, 588

    def convert(self, char: str) -> str:
        initial = (ord(char) - self._FIRST_SYLLABLE) // self._SYLLABLES_EACH
        return chr(self._FIRST_INITIAL + initial) if 0 <= initial < self._INITIALS else char

    def as_replacements(self) -> Iterator[Replace]:
        """Gives stages that do the same, and that `tokenizer.json` has."""
        for initial in range(self._INITIALS):
            start = self._FIRST_SYLLABLE + initial * self._SYLLABLES_EACH
            first, last = chr(start), chr(start + self._SYLLABLES_EACH - 1)
            yield Replace(Pattern(f"[{first}-{last}]"), self.convert(first))


class _BertClean(CharRewrite):
    def convert(self, char: str) -> str:
        if unicode.contains("bert_control", char):
            return ""
        return " " if char in unicode.WHITESPACE else char


class _SpaceIdeographs(CharRewrite):
    def convert(self, char: str) -> str:
        return f" {char} " if any(a <= ord(char) <= b for a, b in _IDEOGRAPHS) else char


class _BertStripAccents(CharRewrite):
    def convert(self, char: str) -> str:
        return "" if unicode.contains("bert_accent", char) else char


@dataclass(frozen=True)
class BertNormalizer(Stage):
    clean_text: bool = True
    handle_chinese_chars: bool = True
    strip_accents: bool | None = None  # None follows `lowercase`
    lowercase: bool = True

    @cached_property
    def steps(self) -> Sequence[Step]:
        strips = self.lowercase if self.strip_accents is None else self.strip_accents
        options = (
            (self.clean_text, _BertClean()),
            (self.handle_chinese_chars, _SpaceIdeographs()),
            (strips, NFD()),
            (strips, _BertStripAccents()),
            (self.lowercase, Lowercase()),
        )
        return [step for wanted, step in options if wanted]

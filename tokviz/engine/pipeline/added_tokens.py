"""Tokens that are found in the text by their spelling, before the model sees it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from tokviz.engine.common import unicode
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.patterns.pattern import Pattern

Specials = Literal["parse", "plain", "raise"]
_WORD = Pattern(r"\w", "fancy_regex")


@dataclass(frozen=True)
class AddedToken:
    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False  # looked for after the normalizers, and not before
    special: bool = False


def longest_first(spellings: Iterable[str]) -> re.Pattern[str]:
    """Gives a pattern for the leftmost of these spellings, and there the longest."""
    ordered = sorted(filter(None, spellings), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, ordered)) or "(?!)")


class AddedTokenMatcher:
    def __init__(self, by_spelling: Mapping[str, AddedToken]) -> None:
        self.by_spelling = by_spelling
        self._pattern = longest_first(by_spelling)

    def may_occur_in(self, texts: Iterable[str]) -> bool:
        """Rules out most texts in one search, which is quicker than one search for each."""
        return bool(self.by_spelling and self._pattern.search("".join(texts)))

    def find(
        self, text: str, policy: Callable[[int, int], Specials]
    ) -> Iterator[tuple[AddedToken, int, int]]:
        """Finds each token in the text and its span, with any whitespace that it swallows."""
        done = 0
        for match in self._pattern.finditer(text) if self.by_spelling else ():
            token, (start, end) = self.by_spelling[match[0]], match.span()
            specials = policy(start, end) if token.special else "parse"
            if specials == "plain":
                continue
            if token.single_word and _WORD.spans(text[start - 1 : start] + text[end : end + 1]):
                continue
            if specials == "raise":
                raise TokvizError(
                    f"The text spells the special token {quoted(token.content)}. Choose the "
                    'policy "parse" to get its id, or "plain" to encode it as ordinary text.'
                )
            if token.lstrip:
                start = done + len(text[done:start].rstrip(unicode.WHITESPACE))
            while token.rstrip and end < len(text) and text[end] in unicode.WHITESPACE:
                end += 1
            if start < end:
                yield token, start, end
            done = end

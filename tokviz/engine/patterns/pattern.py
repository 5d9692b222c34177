"""Patterns that match as their own library would, under a time-out."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import regex

from tokviz.engine.common.arrays import code_points, count_within, edges_of, lengths
from tokviz.engine.common.errors import Damaged, TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.classes import (
    accepts_placeholders,
    disputed_characters,
    with_placeholders,
)
from tokviz.engine.patterns.syntax import Syntax, Target, translate

Span = tuple[int, int]

_BASE_SECONDS = 2.0  # of processor time, which is what the regex package counts
_SECONDS_PER_CHARACTER = 2e-5  # about 30 times what published patterns take


@lru_cache(maxsize=256)
def _compile(source: str, syntax: Syntax, target: Target) -> regex.Pattern[str]:
    try:
        return regex.compile(translate(source, syntax, target), regex.V1)
    except (regex.error, OverflowError) as error:
        raise Damaged(f"the pattern is invalid ({getattr(error, 'msg', error)})") from None


def _put_back(tiles: list[str], text: str, shown: str) -> None:
    """Takes those tiles of `shown` that hold a placeholder from the text itself."""
    edges = edges_of(lengths(tiles))
    for place in count_within(code_points(text) != code_points(shown), edges).nonzero()[0]:
        tiles[place] = text[edges[place] : edges[place + 1]]


@dataclass(frozen=True)
class Pattern:
    source: str
    syntax: Syntax | Literal["literal"] = "oniguruma"

    def validate(self) -> None:
        self._prepared("")

    def portable(self) -> str:
        """Gives a source that means the same to tokenizers, tiktoken and minbpe."""
        if self.syntax == "literal":
            return re.escape(self.source)
        if self.source in splits.PORTABLE:
            return self.source
        return translate(self.source, self.syntax, "portable")

    def spans(self, text: str) -> list[Span]:
        """Finds every match, in the way that the Rust libraries iterate."""
        compiled, text = self._prepared(text)
        with self._time_limit(text) as timeout:
            found = [match.span() for match in compiled.finditer(text, timeout=timeout)]
            if all(start < end for start, end in found):
                return found
            # Rust moves on after an empty match, and skips one that touches the match before.
            found, at = [], 0
            while at <= len(text) and (match := compiled.search(text, at, timeout=timeout)):
                start, end = match.span()
                if start < end or not found or found[-1][1] != end:
                    found.append((start, end))
                at = end + (start == end)
            return found if text else []

    def matching_at(self, text: str, positions: Iterable[int]) -> list[int]:
        """Keeps the positions at which a match begins."""
        compiled, text = self._prepared(text)
        with self._time_limit(text) as timeout:
            return [at for at in positions if compiled.match(text, at, timeout=timeout)]

    def runs_within(self, text: str, seconds: float) -> bool:
        compiled, text = self._prepared(text)
        try:
            compiled.findall(text, timeout=seconds)
        except TimeoutError:
            return False
        return True

    def tiles(self, text: str) -> list[str] | None:
        """Gives the matches, if they cover the text.

        That is usual, and far cheaper than `spans`.
        """
        compiled, shown = self._prepared(text)
        if compiled.groups:
            return None
        with self._time_limit(text) as timeout:
            # By default `regex` frees the GIL for each match, which takes a fifth of the time.
            found = compiled.findall(shown, concurrent=False, timeout=timeout)
        if not all(found) or sum(map(len, found)) != len(text):
            return None
        if shown is not text:
            _put_back(found, text, shown)
        return found

    def replace(self, text: str, content: str) -> str:
        if self.syntax == "literal" and self.source:
            return text.replace(self.source, content)
        edges = [0, *(edge for span in self.spans(text) for edge in span), len(text)]
        return content.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))

    def _prepared(self, text: str) -> tuple[regex.Pattern[str], str]:
        """Gives a compiled pattern, and a text of the same length to run it on."""
        if self.syntax == "literal":
            return _compile(re.escape(self.source), "oniguruma", "native"), text
        if disputed := disputed_characters(text):
            if not accepts_placeholders(self.source):
                return _compile(self.source, self.syntax, "tables"), text
            text = with_placeholders(text, disputed)
        return _compile(self.source, self.syntax, "native"), text

    @contextmanager
    def _time_limit(self, text: str) -> Iterator[float | None]:
        # Reading the clock slows matching, so patterns known to be linear go without.
        trusted = self.syntax == "literal" or self.source in splits.LINEAR
        try:
            yield None if trusted else _BASE_SECONDS + _SECONDS_PER_CHARACTER * len(text)
        except TimeoutError:
            raise TokvizError(
                f"The pattern {quoted(self.source)} takes too long on this text. "
                "Remove nested repeats from it, or try another text."
            ) from None

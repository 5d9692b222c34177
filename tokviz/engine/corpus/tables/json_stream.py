"""Reads the values of a JSON text one at a time, and finds its way past a broken one.

A streaming parser would stop for good at the first mistake, and could not say how a value was
written, which a faithful copy needs.
"""

import json
import re
from typing import Any, NamedTuple

from tokviz.engine.common.errors import Damaged
from tokviz.engine.corpus.tables import base
from tokviz.engine.corpus.tables.base import (
    DEEPEST_ROW,
    TOO_DEEP,
    TOO_LONG,
    TOO_MANY,
    has_too_many_values,
    is_too_deep,
)
from tokviz.engine.files.decoding import Chunks

NOT_JSON = "is not JSON"
_SPACE = re.compile(r"[\s\ufeff]*")  # files that were joined keep their byte-order marks
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # NaN stands for null
_OVERLAP = 1000  # characters at the end of the text so far, where something may be cut in two


class Parsed(NamedTuple):
    value: Any
    problem: str | None = None
    written: str | None = None


def checked(value: Any, written: str) -> Parsed:
    """Refuses a value beyond the limits. Counting brackets spares most the search."""
    if has_too_many_values(written):
        return Parsed(None, TOO_MANY, written)
    if written.count("[") + written.count("{") > DEEPEST_ROW and is_too_deep(value):
        return Parsed(None, TOO_DEEP, written)
    return Parsed(value, None, written)


class JsonStream:
    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._text, self._at = iter(chunks), "", 0
        self.damage: Damaged | None = None  # which has ended the text early

    def peek(self) -> str:
        """Moves past white space and gives the next character, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space
            self._at = space.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, character: str) -> bool:
        """Moves past this character, if it comes next."""
        is_next = self.peek() == character
        self._at += is_next
        return is_next

    def ahead(self) -> str:
        """Gives the next few characters."""
        self.peek()
        if len(self._text) - self._at < _OVERLAP:
            self._read_more()
        return self._text[self._at : self._at + _OVERLAP]

    def value(self) -> Parsed:
        """Reads the next value. If that has a problem and no `written`, it has not moved on."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if is_open and len(self._text) - self._at > base.LONGEST_ROW:
                    return Parsed(None, TOO_LONG)
                if is_open and has_too_many_values(self._text[self._at :]):
                    return Parsed(None, TOO_MANY)
                if not (is_open and self._read_more()):
                    return Parsed(None, NOT_JSON)
            except RecursionError:
                return Parsed(None, TOO_DEEP)
            except ValueError:  # a number with thousands of digits
                return Parsed(None, NOT_JSON)
            else:
                if end - self._at > base.LONGEST_ROW:
                    return Parsed(None, TOO_LONG)
                is_cut_number = isinstance(value, int | float) and self._is_near_end(end)
                if not (is_cut_number and self._read_more()):
                    written, self._at = self._text[self._at : end], end
                    return checked(value, written)

    def skip_to(self, pattern: re.Pattern[str]) -> str | None:
        """Moves on to the next match or to the end. Gives what it passed, unless too long."""
        is_kept = True
        while True:
            found = pattern.search(self._text, self._at + 1)
            if found and not self._is_near_end(found.end()):
                break
            if not found and (not is_kept or len(self._text) - self._at > base.LONGEST_ROW):
                self._at, is_kept = max(self._at, len(self._text) - _OVERLAP), False
            if not self._read_more():
                break
        end = found.start() if found else len(self._text)
        passed, self._at = self._text[self._at : end], end
        return passed if is_kept and len(passed) <= base.LONGEST_ROW else None

    def _is_near_end(self, position: int) -> bool:
        return position > len(self._text) - _OVERLAP

    def _read_more(self) -> bool:
        """Doubles the unread text, so that a long value is parsed only a few times."""
        unread = len(self._text) - self._at
        wanted, parts = min(unread, base.LONGEST_ROW - unread), []
        try:
            for chunk in filter(None, self._chunks):
                parts.append(chunk)
                if (wanted := wanted - len(chunk)) < 0:
                    break
        except Damaged as error:
            self.damage = error
        if parts:
            self._text, self._at = "".join([self._text[self._at :], *parts]), 0
        return bool(parts)

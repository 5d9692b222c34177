"""Finds the characters whose bytes lie in several tokens.

GPT-2 writes 我们 as [E6 88] [91] [E4 BB] [AC]. A token can also end one character
and start another.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokviz.engine.tokenizer.labels import Label

MOST_NEIGHBOURS = 3  # a character has up to four bytes


class Place(NamedTuple):
    token: int
    part: int  # among those of the token's label


class SplitCharacter(NamedTuple):
    character: str
    first: Place
    last: Place


def continues_character(label: Label) -> bool:
    return b"\x80" <= label.data[:1] <= b"\xbf"


def split_characters(labels: Sequence[Label]) -> Iterator[SplitCharacter]:
    """Yields each character that is put together from loose bytes.

    Bytes that make no character, as a list of ids can hold, give nothing.
    """
    pending, first = b"", Place(0, 0)
    for token, label in enumerate(labels):
        for part, (text, style) in enumerate(label.parts):
            if style != "code" or len(text) != 2:  # anything but a loose byte
                pending = b""
                continue
            byte = bytes.fromhex(text)
            if byte >= b"\xc0":
                pending, first = byte, Place(token, part)
            elif pending:
                pending += byte
                if character := pending.decode(errors="ignore"):
                    yield SplitCharacter(character, first, Place(token, part))
                    pending = b""

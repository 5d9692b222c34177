"""GPT-2's way to spell any byte as one visible character: a space is `Ġ`."""

import codecs
import re
from itertools import count


def _alphabet() -> str:
    visible = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    spare = count(0x100)
    return "".join(chr(byte if byte in visible else next(spare)) for byte in range(256))


ALPHABET = _alphabet()
_BYTE_OF = {ord(letter): byte for byte, letter in enumerate(ALPHABET)}
_FALLBACK = re.compile(r"<0x([0-9A-Fa-f]{2})>")


def spell(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def unspell(token: str) -> bytes:
    """Gives a token's bytes. One with a character outside the alphabet is its own UTF-8."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTE_OF)[0]
    except UnicodeEncodeError:
        return token.encode(errors="surrogateescape")  # as a decoder before this one may leave


def fallback_byte(token: str) -> int | None:
    """Gives the byte that a token such as `<0x0A>` stands for, in vocabularies of characters."""
    match = _FALLBACK.fullmatch(token)
    return int(match[1], 16) if match else None

"""Named character classes of Oniguruma and fancy-regex, written for the `regex` package.

`regex` follows a newer Unicode than both. Its own properties are fast, so they serve until a text
holds a character on which the versions disagree. Most patterns are then shown another character of
its kind in its place. For the others, the classes are spelled out from tables, which is slow.
"""

from functools import cache, lru_cache
from itertools import count

import numpy as np
import regex

from tokviz.engine.common import unicode
from tokviz.engine.common.arrays import code_points, distinct_characters
from tokviz.engine.common.errors import Unsupported

_LONG_NAMES = {
    "letter": "l",
    "mark": "m",
    "number": "n",
    "punctuation": "p",
    "symbol": "s",
    "separator": "z",
    "other": "c",
    "unassigned": "cn",
}
_ASCII_POSIX = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
# Oniguruma's classes take in all of Unicode. Each is a union of properties.
_UNICODE_POSIX = {
    "alnum": "Alphabetic Nd",
    "alpha": "Alphabetic",
    "cntrl": "Cc",
    "digit": "Nd",
    "graph": "L M N P S Cf Co",
    "lower": "Lowercase Ll",  # later versions of Unicode take "ʕ" out of both
    "print": "L M N P S Z Cf Co",
    "punct": "P S",
    "space": "White_Space",
    "upper": "Uppercase",
    "word": "Alphabetic M Nd Pc",
}
_agreed: set[str] = set(map(chr, range(128)))
# A general category, a class that follows from the categories, or an escaped ASCII character.
_PLAIN_ESCAPE = regex.compile(r"\\([pP]\{[LMNPSZC][a-z]?\}|[dDsSwWrnt]|[^0-9A-Za-z])")
_FIRST_PLACEHOLDER = 0x250  # some earlier letters match ASCII ones when case is ignored


@cache
def _category_test(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"\p{{{name}}}")


def _kind(char: str) -> tuple[str, bool]:
    return unicode.category(char), unicode.contains("Alphabetic", char)


def versions_agree(char: str) -> bool:
    """Tells whether `regex` classes the character as the references do."""
    category, is_alphabetic = _kind(char)
    same_category = bool(_category_test(category).match(char))
    return same_category and is_alphabetic == bool(_category_test("Alphabetic").match(char))


def disputed_characters(text: str) -> set[str]:
    """Gives the text's characters that `regex` and the references class differently."""
    if text.isascii():
        return set()
    new = set(distinct_characters(text)) - _agreed
    _agreed.update(filter(versions_agree, new))
    return new - _agreed


@lru_cache(maxsize=256)
def accepts_placeholders(source: str) -> bool:
    """Tells whether the pattern can tell characters beyond ASCII apart by their kind alone."""
    rest = _PLAIN_ESCAPE.sub("", source)
    return source.isascii() and "\\" not in rest and "[:" not in rest


def with_placeholders(text: str, disputed: set[str]) -> str:
    """Replaces each disputed character by one of its kind on which the versions agree."""
    codes = code_points(text).copy()
    places = np.flatnonzero(np.isin(codes, list(map(ord, disputed))))
    codes[places] = [ord(_placeholder(_kind(text[at]))) for at in places.tolist()]
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _placeholder(kind: tuple[str, bool]) -> str:
    characters = map(chr, count(_FIRST_PLACEHOLDER))
    return next(char for char in characters if _kind(char) == kind and versions_agree(char))


def property_class(name: str, *, from_tables: bool) -> str:
    """Writes `\\p{name}` as an item that can stand alone or inside a class."""
    native = rf"\p{{{name}}}"
    try:
        regex.compile(native)
    except regex.error:
        raise Unsupported(f"the pattern property {native}") from None
    if not from_tables:
        return native
    key = regex.sub(r"[ _-]", "", name).lower()
    key = _LONG_NAMES.get(key, key)
    tables = [c for c in unicode.categories() if key in (c.lower(), c[0].lower())]
    if key == "alphabetic":
        tables = ["Alphabetic"]
    if tables:
        return f"[{''.join(map(unicode.ranges, tables))}]"
    return native if key == "any" else f"[{native}--[{unicode.ranges('Cn')}]]"


def posix_class(name: str, *, ascii_only: bool, from_tables: bool) -> str | None:
    """Gives the inside of `[[:name:]]`, or None if there is no such class."""
    if ascii_only or name in ("ascii", "xdigit"):
        return _ASCII_POSIX.get(name)
    if name == "blank":
        return r"\t\p{Zs}"
    if name not in _UNICODE_POSIX:
        return None
    parts = _UNICODE_POSIX[name].split()
    return "".join(property_class(part, from_tables=from_tables) for part in parts)

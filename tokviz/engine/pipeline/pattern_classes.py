"""Named character classes of Oniguruma and fancy-regex, written for the `regex` package.

`regex` follows a newer Unicode than both. Its own properties are fast, so they serve until a text
holds a character on which the versions disagree. Then the classes are spelled out from tables.
"""

from functools import cache

import regex

from tokviz.engine.arrays import distinct_characters
from tokviz.engine.errors import Unsupported
from tokviz.engine.text import unicode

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
    "lower": "Lowercase",
    "print": "L M N P S Z Cf Co",
    "punct": "P S",
    "space": "White_Space",
    "upper": "Uppercase",
    "word": "Alphabetic M Nd Pc",
}
_agreed: set[str] = set(map(chr, range(128)))


@cache
def _category_test(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"\p{{{name}}}")


def versions_agree(text: str) -> bool:
    """Whether `regex` classes every character of the text as the references do."""
    if text.isascii():
        return True
    for char in set(distinct_characters(text)) - _agreed:
        category = unicode.category(char)
        alphabetic = bool(_category_test("Alphabetic").match(char))
        if not _category_test(category).match(char):
            return False
        if alphabetic != unicode.contains("Alphabetic", char):
            return False
        _agreed.add(char)
    return True


def property_class(name: str, *, from_tables: bool) -> str:
    """`\\p{name}`, as an item that can stand alone or inside a class."""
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
    """The inside of `[[:name:]]`, or None if there is no such class."""
    if ascii_only or name in ("ascii", "xdigit"):
        return _ASCII_POSIX.get(name)
    if name == "blank":
        return r"\t\p{Zs}"
    if name not in _UNICODE_POSIX:
        return None
    parts = _UNICODE_POSIX[name].split()
    return "".join(property_class(part, from_tables=from_tables) for part in parts)

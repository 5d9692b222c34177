"""Character classes as the reference libraries see them, on every version of Python.

`scripts/build_unicode_tables.py` makes the tables.
"""

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from tokviz.engine.common.resources import resource

# Unicode's White_Space. `str.isspace` also takes U+001C to U+001F.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


@cache
def _tables() -> dict[str, str]:
    tables: dict[str, str] = json.loads(resource("unicode.json").read_bytes())
    return tables


@cache
def flips(name: str) -> Sequence[int]:
    """Gives the code points at which a table's ranges begin and end, in turn."""
    return list(accumulate(map(int, _tables()[name].split())))


def categories() -> list[str]:
    """Returns the two-letter general categories."""
    return [name for name in _tables() if len(name) == 2]


def contains(name: str, char: str) -> bool:
    return bisect_right(flips(name), ord(char)) % 2 == 1


def category(char: str) -> str:
    """Returns the general category. Python's own answer is tried first, as it seldom differs."""
    likely = unicodedata.category(char)
    if likely in _tables() and contains(likely, char):
        return likely
    return next((name for name in categories() if contains(name, char)), "Cs")


@cache
def ranges(name: str) -> str:
    """Returns the table as the inside of a pattern's character class."""
    pairs = zip(flips(name)[::2], flips(name)[1::2], strict=True)
    return "".join(rf"\U{start:08x}-\U{end - 1:08x}" for start, end in pairs)


@cache
def lowercase() -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in _tables()["lowercase"].split(" ")}


@cache
def _script_runs() -> tuple[list[int], list[int]]:
    entries = [entry.split(":") for entry in _tables()["scripts"].split()]
    return [int(start) for start, _ in entries], [int(number) for _, number in entries]


def script_number(char: str) -> int:
    """Returns a number for the character's script, which is 0 if it joins any script."""
    starts, numbers = _script_runs()
    return numbers[bisect_right(starts, ord(char)) - 1]


def replace_surrogates(text: str) -> tuple[str, int]:
    """Puts U+FFFD for each lone surrogate, which UTF-8 cannot hold, and counts them."""
    try:
        text.encode()  # ten times quicker than searching
    except UnicodeEncodeError:
        return _SURROGATE.subn("\ufffd", text)
    return text, 0

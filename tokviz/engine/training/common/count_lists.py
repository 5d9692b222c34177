"""A corpus that is given as a list of words with their counts.

The books write "5 low", subword-nmt writes "low 5", and a spreadsheet writes "low,5". A list is
read in the first of these layouts that fits all its lines. Failing that, it may run on with commas,
as in a sentence, or be written as in Python, as the Hugging Face course does.
"""

import ast
import csv
import re
from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import WHITESPACE
from tokviz.engine.common.wording import quoted

_LINE_END, _SPACES = re.compile(r"\r\n|\r|\n"), re.compile(f"[{WHITESPACE}]+")
_COUNT = re.compile(r"[0-9]{1,12}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3}")
_HEADING = re.compile(r"\b(count|freq|frequency|times)s?\b", re.IGNORECASE)
_BETWEEN_ENTRIES = re.compile(r"[,;](?![0-9]{3}\b)")  # but not within "1,000"
_LONGEST_RUNNING = 100_000  # characters; such lists are typed or pasted


class _Layout(NamedTuple):
    separator: str  # a space stands for any whitespace
    count_is_first: bool

    def read(self, line: str) -> tuple[int, str] | None:
        cells = self._cells(line)
        if len(cells) != 2:
            return None
        count, word = cells if self.count_is_first else reversed(cells)
        if not (_COUNT.fullmatch(count) and _is_one_word(word)):
            return None
        return int(count.replace(",", "")), word

    def _cells(self, line: str) -> list[str]:
        if self.separator == " ":
            return _SPACES.split(line)
        try:
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        except csv.Error:
            return []
        return list(filter(None, (cell.strip(WHITESPACE) for cell in cells)))


# "low 5" comes last, as it would also fit "low: 5" and leave the colon in the word.
_LAYOUTS = (
    _Layout(" ", count_is_first=True),
    *(_Layout(separator, first) for separator in ",;:" for first in (True, False)),
    _Layout(" ", count_is_first=False),
)


def read_count_list(text: str, name: str = "the corpus") -> list[tuple[int, str]]:
    """Reads each count and its word, in order. A heading such as "word,count" is passed over."""
    stripped = (line.strip(WHITESPACE) for line in _LINE_END.split(text))
    lines = [(number, line) for number, line in enumerate(stripped, 1) if line.strip(",;")]
    if lines and _is_heading(lines[0][1]):
        del lines[0]
    furthest = 0
    for layout in _LAYOUTS:
        entries = list(filter(None, takewhile(bool, (layout.read(line) for _, line in lines))))
        if len(entries) == len(lines):
            return [(times, word) for times, word in entries if times]
        furthest = max(furthest, len(entries))
    if len(text) <= _LONGEST_RUNNING:
        running = "\n".join(line for _, line in lines)
        if entries := _read_python(running) or _read_running(running):
            return [(times, word) for times, word in entries if times]
    number, line = lines[furthest]
    like = ", written like the lines before it" if furthest else ""
    raise TokvizError(
        f"Line {number:,} of {name} is not one count and one word{like}: {quoted(line)}. Write "
        "a whole number and a word without spaces, as in '5 low', or turn word counts off to read "
        "the corpus as text."
    )


def _read_running(text: str) -> list[tuple[int, str]]:
    """Reads a list such as "5 low, 2 lowest". Gives nothing if the text is no such list."""
    parts = (part for line in text.split("\n") for part in _BETWEEN_ENTRIES.split(line))
    written = list(filter(None, (part.strip(WHITESPACE) for part in parts)))
    for layout in _LAYOUTS:
        entries = list(filter(None, map(layout.read, written)))
        if len(entries) == len(written):
            return entries
    return []


def _read_python(text: str) -> list[tuple[int, str]]:
    """Reads a list such as `("hug", 10), ("pug", 5)` or `{"hug": 10}`, or gives nothing."""
    if not text.startswith(("(", "[", "{")):
        return []
    try:
        value = ast.literal_eval(f"[{text}]" if text.startswith("(") else text)
        pairs = value.items() if isinstance(value, dict) else value
        entries = [(times, word) for word, times in pairs]
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return []
    return entries if all(type(n) is int and _is_entry(word, n) for n, word in entries) else []


def as_count_list(counts: Mapping[object, object]) -> str:
    """Writes word counts as lines such as "5 low", and refuses any that could not be read back."""
    for word, times in counts.items():
        if not _is_entry(word, times):
            raise TokvizError(
                "Word counts map words without spaces to whole numbers, as in {'low': 5}, and not "
                f"{quoted(word)} to {quoted(times)}."
            )
    return "\n".join(f"{times} {word}" for word, times in counts.items())


def _is_entry(word: object, times: object) -> bool:
    return isinstance(word, str) and _is_one_word(word) and bool(_COUNT.fullmatch(str(times)))


def _is_one_word(text: str) -> bool:
    return bool(text) and not _SPACES.search(text)


def _is_heading(line: str) -> bool:
    is_short = len(re.findall(r"\w+", line)) == 2
    return is_short and bool(_HEADING.search(line)) and not re.search(r"\d", line)

"""The alternatives of a split pattern, which of them takes a match, and trying a typed pattern."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from tokviz.engine.common.errors import Damaged, TokvizError, Unsupported
from tokviz.engine.patterns.pattern import Pattern, Span
from tokviz.engine.patterns.phrases import in_words
from tokviz.engine.patterns.syntax import parts_of

_NEVER = "(?!)"
_MOST_REPEATS = 1000  # the regex package writes a counted repeat out in full
_TRIED_CHARACTERS, _TRIAL_SECONDS = 20_000, 0.1
_RUNS = "\0".join(run * 100 for run in ("a", "A", "1", " ", "\n", ".", "a ", "é")) + "\0"


@dataclass(frozen=True)
class Alternative:
    span: Span  # in the pattern
    source: str
    words: str


@lru_cache(maxsize=16)
def alternatives_of(pattern: Pattern) -> list[Alternative]:
    """Cuts a pattern at each | that is outside any group."""
    if pattern.syntax == "literal":
        return [Alternative((0, len(pattern.source)), pattern.source, "just this text")]
    found, start = [], 0
    for parts in parts_of(pattern.source, pattern.syntax):
        source = "".join(atom + repeat for atom, repeat in parts)
        words = in_words(source, pattern.syntax)
        found.append(Alternative((start, start + len(source)), source, words))
        start += len(source) + 1
    return found


def alternatives_at(pattern: Pattern, text: str, positions: Sequence[int]) -> dict[int, int]:
    """Maps each position where the pattern matches to the first alternative that does."""
    sources, taken = [each.source for each in alternatives_of(pattern)], dict[int, int]()
    for number in range(len(sources)):
        if not (left := [each for each in positions if each not in taken]):
            break
        # The earlier ones stay, switched off, so that the groups keep their numbers.
        alone = "|".join([*(f"{_NEVER}(?:{each})" for each in sources[:number]), sources[number]])
        taken |= dict.fromkeys(replace(pattern, source=alone).matching_at(text, left), number)
    return taken


def on_one_line(pattern: Pattern) -> Pattern:
    """Writes the line ends and tabs that some files have in a pattern as escapes."""

    def escaped(found: re.Match[str]) -> str:
        return ascii(found[1])[1:-1] if found[1] else found[0]

    return replace(pattern, source=re.sub(r"\\?([\r\n\t])|\\.", escaped, pattern.source))


def check_typed(pattern: Pattern, text: str) -> None:
    """Refuses a pattern that is not valid, or that is slow on this text or on a long run.

    It takes a tenth of a second at most, so that it can follow typing.
    """
    if not pattern.source:
        raise TokvizError("The pattern is empty. Type one, or choose a known one.")
    repeats = 1
    for count in re.findall(r"(?<![xu])\{(\d{1,9})\d*[,}]", pattern.source):
        repeats = repeats * max(int(count), 1) if ")" in pattern.source else int(count)
        if repeats > _MOST_REPEATS:
            raise TokvizError(
                f"The pattern counts over {_MOST_REPEATS:,} repeats. Use + in their place."
            )
    try:
        is_quick = pattern.runs_within(text[:_TRIED_CHARACTERS] + _RUNS, _TRIAL_SECONDS)
        alternatives_of(pattern)
    except (Damaged, Unsupported) as error:
        message = str(error)
        raise TokvizError(f"{message[:1].upper()}{message[1:]}.") from None
    except RecursionError:
        raise TokvizError("The pattern is nested too deeply.") from None
    if not is_quick:
        raise TokvizError("This pattern is too slow on some text. Remove nested repeats from it.")

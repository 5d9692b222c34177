"""Compiles a pattern into the tables that `kernel/splitting.py` runs.

A state is the list of instructions at which a match may stand after some text, with the one that
`regex` would try first at the front. When one of them accepts, those behind it are dropped, since
`regex` would never get to them. So the first alternative wins, and not the longest.
"""

import re
from collections.abc import Set
from functools import cache, lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from tokviz.engine.common import unicode
from tokviz.engine.kernel.splitting import Dfa
from tokviz.engine.kernel.strings import CODE_POINTS
from tokviz.engine.patterns.classes import (
    accepts_placeholders,
    disputed_characters,
    with_placeholders,
)
from tokviz.engine.patterns.nfa import Accept, Choose, NoDfa, Peek, Program, Take
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.patterns.syntax import translate

State = tuple[int, ...]

_MOST_STATES, _MOST_CLASSES = 1000, 255
_ASCII_LOOK_ALIKES = "İıſ\N{KELVIN SIGN}"  # these match ASCII letters where case is ignored
_SURROGATES = range(0xD800, 0xE000)


@lru_cache(maxsize=16)
def dfa_of(pattern: Pattern) -> Dfa | None:
    """Gives the pattern's DFA, or None if it needs `regex`."""
    # Classes are worked out as `Pattern` has them for a text with every character in it.
    by_placeholders = pattern.syntax == "literal" or accepts_placeholders(pattern.source)
    if pattern.syntax == "literal":
        translated = re.escape(pattern.source)
    else:
        translated = translate(
            pattern.source, pattern.syntax, "native" if by_placeholders else "tables"
        )
    try:
        program = Program(translated)
        sets = {each.characters for each in program.instructions if isinstance(each, Take | Peek)}
        classes, holders = _classes(sorted(sets), by_placeholders and pattern.syntax != "literal")
        return Dfa(classes, _moves(program, holders), start=len(holders), reads_bytes=False)
    except (NoDfa, RecursionError):
        return None


def _classes(sets: list[str], by_placeholders: bool) -> tuple[NDArray[np.uint8], list[set[str]]]:
    """Gives each code point's class, and for each class the sets that hold it.

    Unicode falls into some 4,000 ranges that no set divides, so one character of each is tried.
    """
    firsts = sorted(_range_starts("".join(sets), by_placeholders))
    samples = "".join(" " if code in _SURROGATES else chr(code) for code in firsts)
    if by_placeholders:
        samples = with_placeholders(samples, disputed_characters(samples))
    held = np.zeros((len(samples), len(sets)), bool)
    for column, source in enumerate(sets):
        for match in regex.finditer(f"(?:{source})+", samples, regex.V1):
            held[match.start() : match.end(), column] = True
    numbers: dict[bytes, int] = {}
    of_range = [numbers.setdefault(row.tobytes(), len(numbers) + 1) for row in held]
    if len(numbers) > _MOST_CLASSES:
        raise NoDfa
    classes = np.array(of_range, np.uint8).repeat(np.diff([*firsts, CODE_POINTS]))
    holders = [{each for each, holds in zip(sets, row, strict=True) if holds} for row in numbers]
    return classes, [set(), *holders]  # no set holds the end of the text


def _range_starts(sources: str, by_placeholders: bool) -> set[int]:
    named = {int(code, 16) for code in re.findall(r"\\U([0-9a-f]{8})", sources)}
    named |= {*range(128), *map(ord, sources + unicode.WHITESPACE + _ASCII_LOOK_ALIKES)}
    starts = {*named, *(code + 1 for code in named), _SURROGATES.start, _SURROGATES.stop}
    for table in (*unicode.categories(), "Alphabetic"):
        starts.update(unicode.flips(table))
    if not by_placeholders:  # there may be properties that tokviz has no table for, such as scripts
        for name in set(re.findall(r"\\p\{[^}]*\}", sources)):
            starts.update(_property_flips(name))
    return starts - {CODE_POINTS}


@cache
def _property_flips(name: str) -> list[int]:
    everything = np.arange(CODE_POINTS, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return [edge for match in regex.finditer(f"{name}+", everything) for edge in match.span()]


def _moves(program: Program, holders: list[set[str]]) -> NDArray[np.uint32]:
    states: list[State] = [(), (program.start,)]
    numbers = {state: number for number, state in enumerate(states)}
    moves = []
    for state in states:  # the list grows as new states are reached
        for sets in holders:
            following, matches = _move(program, state, sets)
            if following not in numbers:
                numbers[following] = len(states)
                states.append(following)
            moves.append(2 * numbers[following] * len(holders) + matches)
        if len(states) > _MOST_STATES:
            raise NoDfa
    return np.array(moves, np.uint32)


def _move(program: Program, state: State, sets: Set[str]) -> tuple[State, bool]:
    """Gives the state after a character in these sets, and whether a match ends before it."""
    following: dict[int, None] = {}
    waiting, seen = list(reversed(state)), set()
    while waiting:
        place = waiting.pop()
        if place in seen:
            continue
        seen.add(place)
        match program.instructions[place]:
            case Accept():
                return tuple(following), True
            case Choose(options):
                waiting += reversed(options)
            case Peek(characters, is_wanted, then) if (characters in sets) == is_wanted:
                waiting.append(then)
            case Take(characters, then) if characters in sets:
                following[then] = None
    return tuple(following), False

"""Reads a translated pattern into a list of instructions, from which `dfa.py` makes its states.

Each instruction says where to go on. `ab?` becomes these, and begins at 3:

    0 Accept    1 Take b, then 0    2 Choose 1, or else 0    3 Take a, then 2

A set of characters is kept as its text in the pattern, since `regex` is asked what it holds.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

_MOST_INSTRUCTIONS = 2000
_ESCAPE = r"\\[pP]\{[^}]*\}|\\[sS]|\\[^0-9A-Za-z]"
_CHARACTER = re.compile(rf"{_ESCAPE}|[^\\()|\[]", re.DOTALL)
_IN_CLASS = re.compile(r"\\.|.", re.DOTALL)
_GROUP = re.compile(r"\(\?(:|=|!|>|-i:)")
_QUANTIFIER = re.compile(r"(?:([?*+])|\{(\d+)(,?)(\d*)\})([?+]?)")
_SHORT_COUNTS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
# Only ASCII may ignore its case, in a flat list of alternatives such as `(?i:'s|'t)`.
_CASELESS_MEMBER = r"\[(?:\\U000000[0-7][0-9a-f]-?)+\]|\\[ -/:-@\[-`{-~]|[!\"%&',/-;=@-Z_`a-z]"
_CASELESS_GROUP = re.compile(rf"(\(\?i(?:-f)?:)((?:{_CASELESS_MEMBER}|\|)*)\)")
_LIGATURES = re.compile("ss|st|f[fil]", re.IGNORECASE)  # one character, such as ß, matches these


class NoDfa(Exception):
    """The pattern needs more than one character of context, or too many states."""


class Characters(NamedTuple):
    source: str


class Lookahead(NamedTuple):
    characters: str
    is_wanted: bool


class Chain(NamedTuple):
    parts: tuple["Node", ...]


class Alternatives(NamedTuple):
    branches: tuple["Node", ...]


class Repeat(NamedTuple):
    body: "Node"
    least: int
    most: int | None
    is_lazy: bool = False


Node = Characters | Lookahead | Chain | Alternatives | Repeat


@dataclass(frozen=True)
class Accept:
    pass


@dataclass(frozen=True)
class Take:
    characters: str
    following: int


@dataclass(frozen=True)
class Peek:
    characters: str
    is_wanted: bool
    following: int


@dataclass(frozen=True)
class Choose:
    options: tuple[int, ...]  # the first that leads to a match wins


Instruction = Accept | Take | Peek | Choose


class Program:
    def __init__(self, translated: str) -> None:
        """Raises `NoDfa` for what a DFA cannot do just as `regex` does."""
        tree = _Parser(translated).alternatives()
        if _can_be_empty(tree):
            raise NoDfa
        self.instructions: list[Instruction] = [Accept()]
        self.start = self._compile(tree, 0)

    def _add(self, instruction: Instruction) -> int:
        if len(self.instructions) > _MOST_INSTRUCTIONS:
            raise NoDfa
        self.instructions.append(instruction)
        return len(self.instructions) - 1

    def _compile(self, node: Node, following: int) -> int:
        """Adds the instructions for a node, and gives the place of the first."""
        match node:
            case Characters(source):
                return self._add(Take(source, following))
            case Lookahead(characters, is_wanted):
                return self._add(Peek(characters, is_wanted, following))
            case Chain(parts):
                for part in reversed(parts):
                    following = self._compile(part, following)
                return following
            case Alternatives(branches):
                return self._add(Choose(tuple(self._compile(each, following) for each in branches)))
        return self._compile_repeat(node, following)

    def _compile_repeat(self, repeat: Repeat, following: int) -> int:
        if _can_be_empty(repeat.body) and (repeat.least, repeat.most) != (0, 1):
            raise NoDfa  # libraries have rules of their own for when such a loop ends

        def once_more_or_stop(then: int) -> Choose:
            more = self._compile(repeat.body, then)
            return Choose((following, more) if repeat.is_lazy else (more, following))

        start = following
        if repeat.most is None:
            start = self._add(Choose(()))
            self.instructions[start] = once_more_or_stop(start)
        else:
            for _ in range(repeat.most - repeat.least):
                start = self._add(once_more_or_stop(start))
        for _ in range(repeat.least):
            start = self._compile(repeat.body, start)
        return start


def _can_be_empty(node: Node) -> bool:
    match node:
        case Chain(parts):
            return all(map(_can_be_empty, parts))
        case Alternatives(branches):
            return any(map(_can_be_empty, branches))
        case Repeat(body, least):
            return least == 0 or _can_be_empty(body)
    return isinstance(node, Lookahead)


def _possessive(node: Node) -> Node:
    """Spells out a repeat that gives nothing back: `a{1,3}+` is `a{3}|a{1,2}(?!a)`."""
    if not (isinstance(node, Repeat) and isinstance(node.body, Characters)) or node.is_lazy:
        raise NoDfa
    exhausted = Chain((node, Lookahead(node.body.source, is_wanted=False)))
    if node.most is None:
        return exhausted
    return Alternatives((node._replace(least=node.most), exhausted))


class _Parser:
    """Reads the few forms that `translate` writes."""

    def __init__(self, source: str) -> None:
        self._source, self._at = source, 0

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._source, self._at)
        if found:
            self._at = found.end()
        return found

    def _peek(self) -> str:
        return self._source[self._at : self._at + 1]

    def alternatives(self) -> Node:
        branches = [self._chain()]
        while self._peek() == "|":
            self._at += 1
            branches.append(self._chain())
        return branches[0] if len(branches) == 1 else Alternatives(tuple(branches))

    def _chain(self) -> Node:
        parts = []
        while self._peek() not in ("", "|", ")"):
            parts.append(self._quantified(self._atom()))
        return parts[0] if len(parts) == 1 else Chain(tuple(parts))

    def _quantified(self, node: Node) -> Node:
        if not (found := self._match(_QUANTIFIER)):
            return node
        sign, least, comma, most, mode = found.groups()
        if sign:
            repeat = Repeat(node, *_SHORT_COUNTS[sign])
        elif comma:
            repeat = Repeat(node, int(least), int(most) if most else None)
        else:
            repeat = Repeat(node, int(least), int(least))
        return _possessive(repeat) if mode == "+" else repeat._replace(is_lazy=mode == "?")

    def _atom(self) -> Node:
        if self._peek() == "[":
            return self._class()
        if found := self._match(_CHARACTER):
            return Characters(found[0])
        if found := self._match(_CASELESS_GROUP):
            return _caseless(found[1], found[2])
        if not (found := self._match(_GROUP)):
            raise NoDfa
        inside = self.alternatives()
        self._at += 1
        if found[1] == ">":
            return _possessive(inside)
        if found[1] not in ("=", "!"):
            return inside
        if not isinstance(inside, Characters):
            raise NoDfa
        return Lookahead(inside.source, is_wanted=found[1] == "=")

    def _class(self) -> Node:
        start, depth = self._at, 0
        while found := self._match(_IN_CLASS):
            depth += (found[0] == "[") - (found[0] == "]")
            if not depth:
                break
        return Characters(self._source[start : self._at])


def _caseless(opening: str, inside: str) -> Node:
    if _LIGATURES.search(inside):
        raise NoDfa
    branches: list[list[Node]] = [[]]
    for member in re.findall(rf"{_CASELESS_MEMBER}|\|", inside):
        if member == "|":
            branches.append([])
        else:
            branches[-1].append(Characters(f"{opening}{member})"))
    return Alternatives(tuple(Chain(tuple(each)) for each in branches))

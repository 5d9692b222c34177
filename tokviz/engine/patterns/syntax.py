"""Translate the patterns of tokenizer files, whose dialects look alike and act differently.

`\\p{N}{1,3}+` repeats in Oniguruma (tokenizers) and is possessive in fancy-regex (tiktoken).
`$` ends a line in one and the text in the other. So patterns are parsed, never passed through.
"""

import re
from typing import Literal, NamedTuple

from tokviz.engine.common.errors import Damaged, Unsupported
from tokviz.engine.patterns.classes import posix_class, property_class

Syntax = Literal["oniguruma", "fancy_regex"]
# "portable" means the same in both dialects. The other two are for the `regex` package.
Target = Literal["native", "tables", "portable"]

_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "e": "\x1b"}
_QUANTIFIER = re.compile(r"[?*+]|\{(?:\d+(?:,\d*)?|,\d+)\}")
_GROUP = re.compile(r"\?(?::|=|!|>|<=|<!)")
_NAMED_GROUP = re.compile(r"\?P?<\w+>")
_FLAGS = re.compile(r"\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])")
_HEX = re.compile(r"[xu]\{([0-9A-Fa-f]{1,6})\}|u([0-9A-Fa-f]{4})|x([0-9A-Fa-f]{1,2})")
_PROPERTY = re.compile(r"([pP])(?:\{(\^?)([\w =-]+)\}|([A-Z]))")
_POSIX = re.compile(r"\[:(\^?)([a-z]+):\]")
_SET_OPERATOR = {"oniguruma": re.compile("&&"), "fancy_regex": re.compile("&&|--|~~")}


def translate(source: str, syntax: Syntax, target: Target) -> str:
    try:
        return _Translator(source, syntax, target).whole()
    except RecursionError:
        raise Unsupported("a pattern nested this deeply") from None


class Part(NamedTuple):
    atom: str  # a character, a class or a group
    repeat: str  # the quantifier after it, if any


def parts_of(source: str, syntax: Syntax) -> list[list[Part]]:
    """Cuts a valid pattern into its alternatives, and each of those into its parts."""
    reader, alternatives = _Translator(source, syntax, "native"), [list[Part]()]
    while reader.peek():
        start = reader.at
        if reader.skip("|"):
            alternatives.append([])
            continue
        reader.atom(opening=start == 0)
        end = reader.at
        reader.quantified("")
        alternatives[-1].append(Part(source[start:end], source[end : reader.at]))
    return alternatives


class _Translator:
    def __init__(self, source: str, syntax: Syntax, target: Target) -> None:
        self.source, self.syntax, self.at = source, syntax, 0
        self.oniguruma = syntax == "oniguruma"
        self.portable, self.from_tables = target == "portable", target == "tables"
        self.flags: frozenset[str] = frozenset()
        # Groups that capture would change what `findall` returns, so they stay only if needed.
        self.captures = re.search(r"\\[1-9]", source) is not None

    def whole(self) -> str:
        result = "|".join(self.alternatives())
        if self.peek():
            raise self.damaged("an unmatched )")
        return result

    def peek(self) -> str:
        return self.source[self.at : self.at + 1]

    def take(self) -> str:
        char = self.peek()
        if not char:
            raise self.damaged("an unfinished group, class or escape")
        self.at += 1
        return char

    def skip(self, text: str) -> bool:
        found = self.source.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.source, self.at)
        self.at = found.end() if found else self.at
        return found

    def damaged(self, what: str) -> Damaged:
        return Damaged(f"the pattern has {what} at character {self.at}")

    def alternatives(self) -> list[str]:
        branches = [""]
        while self.peek() not in ("", ")"):
            if self.skip("|"):
                branches.append("")
            else:
                branches[-1] += self.quantified(self.atom(opening=branches == [""]))
        return branches

    def quantified(self, atom: str) -> str:
        repeated = False
        while found := self.match(_QUANTIFIER):
            count = found[0].replace("{,", "{0,")
            atom = (f"(?:{atom})" if repeated else atom) + count
            interval = self.oniguruma and count[0] == "{"
            if not (interval and "," not in count) and self.skip("?"):
                atom += "?"
            elif not interval and self.skip("+"):
                atom = f"(?>{atom})" if count[0] == "{" else f"{atom}+"
            repeated = True
        return atom

    def atom(self, *, opening: bool) -> str:
        start, char = self.at, self.take()
        lines = self.oniguruma or "m" in self.flags
        match char:
            case "(":
                return self.group(opening=opening)
            case "[":
                members = self.members()
                return self.source[start : self.at] if self.portable else members
            case ".":
                dot_all = ("m" if self.oniguruma else "s") in self.flags
                return r"[\s\S]" if dot_all else r"[^\n]"
            case "^" if self.oniguruma:
                return r"(?:\A|(?<=\n)(?=[\s\S]))"
            case "^":
                return r"(?<![^\n])" if lines else r"\A"
            case "$":
                return r"(?![^\n])" if lines else r"(?![\s\S])"
            case "?" | "*" | "+":
                raise self.damaged(f"a {char} with nothing to repeat")
            case "\\":
                if anchor := self.anchor():
                    return anchor
                item = self.named_class(inside=False) or re.escape(self.escaped_char())
                return self.source[start : self.at] if self.portable else item
        return re.escape(char) if char in "{}]" or not self.portable else char

    def group(self, *, opening: bool) -> str:
        outer, head, closes = self.flags, "(" if self.captures else "(?:", True
        if found := self.match(_GROUP):
            head = f"({found[0]}"
        elif found := self.match(_FLAGS):
            head, closes = self.set_flags(found[1], found[2] or ""), found[3] == ":"
        elif not self.match(_NAMED_GROUP) and self.peek() == "?":
            raise Unsupported(f"the pattern group ({self.source[self.at : self.at + 2]}")
        branches = self.alternatives()
        if closes:
            self.take()
        elif len(branches) > 1 and not opening and not self.oniguruma:
            raise Unsupported("a flag in the middle of a pattern's alternatives")
        self.flags = outer
        return f"{head}{'|'.join(branches)})"

    def set_flags(self, on: str, off: str) -> str:
        if unknown := set(on + off) - set("im" if self.oniguruma else "ims"):
            raise Unsupported(f"the pattern flag (?{min(unknown)})")
        self.flags = (self.flags | set(on)) - set(off)
        if "i" in on:
            # Only Oniguruma folds one character to several, as in ß and ss.
            return "(?i:" if self.oniguruma or self.portable else "(?i-f:"
        return "(?-i:" if "i" in off else "(?:"

    def anchor(self) -> str | None:
        """Reads an escape that cannot stand in a class, from after its backslash."""
        letter = self.peek()
        if letter in ("b", "B"):
            word = r"\w" if self.portable else f"[{self.word(inside=False)}]"
            differ = f"(?<={word})(?!{word})|(?<!{word})(?={word})"
            result = f"(?:{differ})" if letter == "b" else f"(?!{differ})"
        elif letter in tuple("123456789"):
            result = f"(?:\\{letter})"
        elif letter in ("A", "z", "Z"):
            result = {"A": r"\A", "z": r"(?![\s\S])", "Z": r"(?=\n?(?![\s\S]))"}[letter]
        else:
            return None
        self.at += 1
        return result

    def word(self, *, inside: bool) -> str:
        letters = posix_class("word", ascii_only=False, from_tables=self.from_tables)
        if not self.oniguruma:
            return f"{letters}\u200c\u200d"
        # Outside a class, Oniguruma reads Latin-1 from a table of its own.
        return f"{letters}" if inside else f"{letters}²³¹¼½¾"

    def named_class(self, *, inside: bool) -> str | None:
        """Reads an escape that stands for many characters, from after its backslash."""
        if found := self.match(_PROPERTY):
            name = found[3] or found[4]
            if found[4] and self.oniguruma:
                raise Unsupported(rf"\{found[0]} without braces in a pattern")
            item = self.property(name, inside=inside)
            return f"[^{item}]" if (found[1] == "P") != bool(found[2]) else item
        letter = self.peek()
        if letter not in tuple("sSdDwWhH"):
            return None
        self.at += 1
        match letter.lower():
            case "s":
                return f"\\{letter}"
            case "d":
                item = property_class("Nd", from_tables=self.from_tables)
            case "w":
                item = self.word(inside=inside)
            case _:
                item = "0-9A-Fa-f"
        return f"[^{item}]" if letter.isupper() else f"[{item}]"

    def property(self, name: str, *, inside: bool) -> str:
        key = name.lower()
        if key == "punct":
            name = "P"
        elif key == "word":
            return f"[{self.word(inside=inside)}]"
        elif self.oniguruma and (
            members := posix_class(key, ascii_only=False, from_tables=self.from_tables)
        ):
            return f"[{members}]"
        return property_class(name, from_tables=self.from_tables)

    def escaped_char(self) -> str:
        if found := self.match(_HEX):
            code = int(found[1] or found[2] or found[3], 16)
            if code > 0x10FFFF or (found[3] and code > 0x7F and self.oniguruma):
                raise Unsupported(rf"the pattern escape \{found[0]}")
            return chr(code)
        char = self.take()
        word_edge = char in "<>" and not self.oniguruma
        if char not in _CONTROLS and (word_edge or (char.isascii() and char.isalnum())):
            raise Unsupported(rf"the pattern escape \{char}")
        return _CONTROLS.get(char, char)

    def members(self) -> str:
        """Reads a class, from after its opening bracket."""
        negation = "^" if self.skip("^") else ""
        result, union = "", r"\]" if self.skip("]") else ""
        while not self.skip("]"):
            if operator := self.match(_SET_OPERATOR[self.syntax]):
                result, union = f"[{result}[{union}]]{operator[0]}", ""
            else:
                union += self.member()
        return f"[{negation}{result}[{union}]]" if result else f"[{negation}{union}]"

    def member(self) -> str:
        if found := self.match(_POSIX):
            items = posix_class(
                found[2], ascii_only=not self.oniguruma, from_tables=self.from_tables
            )
            if items is None or self.portable:
                raise Unsupported(f"the pattern class {found[0]}")
            return f"[{found[1]}{items}]"
        if self.skip("["):
            return self.members()
        escaped = self.skip("\\")
        if escaped and (item := self.named_class(inside=True)):
            return item
        first = self.escaped_char() if escaped else self.take()
        if self.source[self.at : self.at + 2] in ("-]", "--", "-[") or not self.skip("-"):
            return rf"\U{ord(first):08x}"
        last = self.escaped_char() if self.skip("\\") else self.take()
        return rf"\U{ord(first):08x}-\U{ord(last):08x}"

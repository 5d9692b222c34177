"""Puts a pattern into words, part by part: ` ?\\p{L}+` is "perhaps a space, then letters"."""

import re
from itertools import groupby
from typing import NamedTuple

from tokviz.engine.patterns import splits
from tokviz.engine.patterns.syntax import Part, Syntax, parts_of


class Noun(NamedTuple):
    one: str
    many: str


def _noun(words: str) -> Noun:
    """Makes both forms of a noun whose plural has an s where `words` has a star."""
    return Noun(words.replace("*", ""), words.replace("*", "s"))


_WHITESPACE = Noun("whitespace character", "whitespace")
_NOUNS = {
    text: _noun(words)
    for text, words in {
        r".": "character* within a line",
        r"[\s\S]": "character*",
        r" ": "space*",
        r"\S": "visible character*",
        r"\d": "digit*",
        r"\w": "letter*, digit* or underscore*",
        r"\W": "character* outside words",
        r"\t": "tab*",
        r"\r": "line end*",
        r"\n": "line end*",
        "\r": "line end*",
        "\n": "line end*",
        r"0-9": "digit*",
        r"\p{L}": "letter*",
        r"\p{Lu}": "capital*",
        r"\p{Ll}": "small letter*",
        r"\p{M}": "mark*",
        r"\p{N}": "digit*",
        r"\p{P}": "punctuation mark*",
        r"\p{Pf}": "closing quote*",
        r"\p{S}": "symbol*",
        r"\p{Han}": "Chinese character*",
        r"[^\s\p{L}\p{N}]": "symbol* or mark*",
        r"[^\s\p{L}\p{M}\p{N}]": "symbol*",
        r"[^\w\s]": "symbol*",
        r"[^\r\n\p{L}\p{N}]": "space*, symbol* or mark*",
        r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]": "capital*, caseless letter* or mark*",
        r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]": "small or caseless letter* or mark*",
    }.items()
} | {r"\s": _WHITESPACE}
_PHRASES = {
    splits.ENDING: "an English contraction, such as 's or 'll",
    r"\s+(?!\S)": "whitespace, less its last character if text follows",
    r"(?![\s\S])": "the end of the text",
    "^": "the start",
    "$": "the end",
    r"\A": "the start of the text",
    r"\z": "the end of the text",
    r"\Z": "the end of the text",
    r"\b": "the edge of a word",
    r"\B": "no edge of a word",
}
_CONDITIONS = {
    "(?=": "if before",
    "(?!": "unless before",
    "(?<=": "if after",
    "(?<!": "unless after",
}
_HEAD = re.compile(r"\((?:\?(?:<?[=!]|>|P?<\w+>|(?P<flags>[a-zA-Z]*)[-a-zA-Z]*[:)]))?")
_CHARACTER = r"\\[xu]\{\w+\}|\\u\w{4}|\\x\w\w|\\.|."
_MEMBER = re.compile(rf"\\[pP](?:\{{[^}}]*\}}|.)|(?:{_CHARACTER})(?:-(?:{_CHARACTER}))?", re.DOTALL)
_REPEAT = re.compile(r"([?*+])|\{(\d*)(,?)(\d*)\}")
_MOST_NAMED = 5  # members of a class


def in_words(source: str, syntax: Syntax) -> str:
    """Says what a pattern matches."""
    if source in _PHRASES:
        return _PHRASES[source]
    return " or ".join(_sequence(parts, syntax) for parts in parts_of(source, syntax))


def _sequence(parts: list[Part], syntax: Syntax) -> str:
    phrases: list[str] = []
    for is_literal, run in groupby(
        parts, lambda part: not part.repeat and bool(_literal(part.atom))
    ):
        if is_literal:
            phrases.append(f"“{''.join(_literal(part.atom) for part in run)}”")
        else:
            phrases += [_phrase(part, syntax) for part in run]
    text = "".join(
        f", {phrase}" if phrase.startswith(tuple(_CONDITIONS.values())) else f", then {phrase}"
        for phrase in phrases
    )
    return text.removeprefix(", ").removeprefix("then ") or "nothing"


def _literal(atom: str) -> str:
    """Gives the one visible character that the atom stands for, or else ""."""
    if atom in _NOUNS or atom in _PHRASES or not atom.isprintable():
        return ""
    is_escaped = len(atom) == 2 and atom[0] == "\\" and not atom[1].isalnum()
    return atom[-1] if len(atom) == 1 or is_escaped else ""


def _phrase(part: Part, syntax: Syntax) -> str:
    atom = part.atom
    head = _HEAD.match(atom)
    if atom in _PHRASES:
        words = _PHRASES[atom]
    elif head:
        inside = atom[head.end() :] if head[0].endswith(")") else atom[head.end() : -1]
        words = in_words(inside, syntax) + (", in any case" if "i" in (head["flags"] or "") else "")
        if head[0] in _CONDITIONS:
            return f"{_CONDITIONS[head[0]]} {words}"
        if " or " in words or ", " in words:
            words = f"({words})"
    elif re.fullmatch(r"\\[1-9]", atom):
        words = f"what group {atom[1]} took"
    elif _literal(atom):
        words = f"“{_literal(atom)}”"
    else:
        noun = _noun_of(atom)
        article = "an" if noun.one[0] in "aeiou" else "a"
        return _counted(part.repeat, f"{article} {noun.one}", noun.many)
    return _counted(part.repeat, words, f"repeats of {words}")


def _counted(repeat: str, one: str, many: str) -> str:
    found = _REPEAT.match(repeat)
    if not found:
        return one
    sign, least, comma, most = found.groups()
    if sign:
        return {"?": f"perhaps {one}", "*": f"any {many}", "+": many}[sign]
    if not comma:
        return one if least == "1" else f"{least} {many}"
    return f"{least or 0} to {most} {many}" if most else f"{least} or more {many}"


def _noun_of(atom: str) -> Noun:
    if atom in _NOUNS:
        return _NOUNS[atom]
    if not atom.startswith("["):
        return _noun_for(f"of the kind {atom}" if len(atom) > 1 else f"U+{ord(atom):04X}")
    is_negated = atom.startswith("[^")
    members = _MEMBER.findall(atom[1 + is_negated : -1])
    is_plain = "[" not in members and not any(each in atom for each in ("&&", "--", "~~"))
    if len(members) > _MOST_NAMED + 1 or not is_plain:
        return _noun_for("outside this set" if is_negated else "of this set")
    nouns = list(dict.fromkeys(map(_member_noun, members)))
    one, many = (_either([noun[form] for noun in nouns]) for form in (0, 1))
    return _noun_for(f"other than {many}") if is_negated else Noun(one, many)


def _noun_for(description: str) -> Noun:
    return Noun(f"character {description}", f"characters {description}")


def _member_noun(member: str) -> Noun:
    if member in _NOUNS and member != ".":
        return _NOUNS[member]
    if re.fullmatch(r"\\?\W|\w", member) and member.isprintable():
        return Noun(f"“{member[-1]}”", f"“{member[-1]}”")
    return _noun_for(f"in {member}")


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))

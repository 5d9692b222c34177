"""What a template writes for a chat of stand-ins: its own text, with a hole for each passage."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tokviz.engine.chat.chat import Chat, render_chats
from tokviz.engine.chat.message_fields import FIRST_STAND_IN
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_GENERATION = ("\ufdd2", "\ufdd3")  # noncharacters
# A stand-in as it is, as Python prints it, and as JSON escapes it.
_ESCAPED = re.compile(r"\\U0010[0-9a-f]{4}|\\udb[c-f][0-9a-f]\\ud[c-f][0-9a-f]{2}")
_STAND_IN = re.compile("[\U00100000-\U0010fffd]")


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[0][2:], 16)) if match[0][1] == "U" else str(json.loads(f'"{match[0]}"'))


@dataclass(frozen=True)
class Outline:
    text: str  # in which a hole is one character, the stand-in
    generated: list[Span]  # what lies inside `{% generation %}`

    @staticmethod
    def read(marked: str) -> "Outline":
        first, *blocks = _ESCAPED.sub(_unescaped, marked).split(_GENERATION[0])
        text, generated = first, []
        for block in blocks:
            inside, _, after = block.partition(_GENERATION[1])
            generated += [(len(text), len(text) + len(inside))] if inside else []
            text += inside + after.replace(_GENERATION[1], "")
        return Outline(text, generated)

    @cached_property
    def holes(self) -> list[int]:
        """Their positions."""
        return [match.start() for match in _STAND_IN.finditer(self.text)]

    @cached_property
    def numbers(self) -> list[int]:
        """The passage of each hole."""
        return [ord(self.text[at]) - FIRST_STAND_IN for at in self.holes]

    @cached_property
    def gaps(self) -> list[str]:
        """The template's own text before each hole, and after the last."""
        return _STAND_IN.split(self.text)

    def gap_after(self, number: int) -> str | None:
        """What follows a passage, or None if it is left out."""
        places = [at for at, each in enumerate(self.numbers) if each == number]
        return self.gaps[places[-1] + 1] if places else None


def without_stand_ins(text: str) -> str:
    return _STAND_IN.sub("…", text)


def outlines(tokenizer: Tokenizer, chats: Sequence[Chat]) -> list[Outline | None]:
    """None where the template refuses the chat."""
    texts = render_chats(tokenizer, chats, _GENERATION)
    return [Outline.read(text) if isinstance(text, str) else None for text in texts]

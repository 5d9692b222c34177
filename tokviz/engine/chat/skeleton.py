"""What a template writes for a chat of placeholders: its own text, with a hole for each field."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tokviz.engine.chat.chat import Chat, render_chats
from tokviz.engine.chat.message_fields import FIRST_PLACEHOLDER
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_GENERATION = ("\ufdd2", "\ufdd3")  # noncharacters
# A placeholder as it is, as Python prints it, and as JSON escapes it.
_ESCAPED = re.compile(r"\\U0010[0-9a-f]{4}|\\udb[c-f][0-9a-f]\\ud[c-f][0-9a-f]{2}")
_PLACEHOLDER = re.compile("[\U00100000-\U0010fffd]")


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[0][2:], 16)) if match[0][1] == "U" else str(json.loads(f'"{match[0]}"'))


@dataclass(frozen=True)
class Skeleton:
    text: str  # in which a hole is one character, the placeholder
    generated: list[Span]  # what lies inside `{% generation %}`

    @staticmethod
    def read(marked: str) -> "Skeleton":
        """Makes a skeleton from a rendering in which the generation blocks are marked."""
        first, *blocks = _ESCAPED.sub(_unescaped, marked).split(_GENERATION[0])
        text, generated = first, []
        for block in blocks:
            inside, _, after = block.partition(_GENERATION[1])
            generated += [(len(text), len(text) + len(inside))] if inside else []
            text += inside + after.replace(_GENERATION[1], "")
        return Skeleton(text, generated)

    @cached_property
    def holes(self) -> list[int]:
        """The position of each placeholder in the text."""
        return [match.start() for match in _PLACEHOLDER.finditer(self.text)]

    @cached_property
    def numbers(self) -> list[int]:
        """The field of each hole."""
        return [ord(self.text[at]) - FIRST_PLACEHOLDER for at in self.holes]

    @cached_property
    def gaps(self) -> list[str]:
        """The template's own text before each hole, and after the last."""
        return _PLACEHOLDER.split(self.text)

    def gap_after(self, number: int) -> str | None:
        """Returns what follows a field, or None if it is left out."""
        places = [at for at, each in enumerate(self.numbers) if each == number]
        return self.gaps[places[-1] + 1] if places else None


def without_placeholders(text: str) -> str:
    return _PLACEHOLDER.sub("…", text)


def skeletons(tokenizer: Tokenizer, chats: Sequence[Chat]) -> list[Skeleton | None]:
    """Renders chats of placeholders, and gives None for each that the template refuses."""
    texts = render_chats(tokenizer, chats, _GENERATION)
    return [Skeleton.read(text) if isinstance(text, str) else None for text in texts]

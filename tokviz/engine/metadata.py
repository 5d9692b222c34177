"""What is known about a tokenizer besides its stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

ROLES = ("bos", "eos", "pad", "unk", "mask", "cls", "sep", "turn_start")
GUESS = "guess"


class Role(NamedTuple):
    id: int
    source: str  # the file that says so, or GUESS


@dataclass(frozen=True)
class DeclaredId:
    """What `tokenizer.json` says a token's id is, which need not be what loading gives it."""

    key: str  # "added_tokens", "post_processor" or "padding"
    content: str
    id: int


@dataclass(frozen=True)
class Metadata:
    name: str = "tokenizer"
    format: str = "trained here"
    path: Path | None = None  # the file that holds the vocabulary
    source: str = ""  # what opens it again: an absolute path, a Hub id or a preset
    sha256: str = ""  # of the first 64 MB of `path`, which hold the whole header of a GGUF file
    pattern: str | None = None  # that the user chose
    roles: Mapping[str, Role] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the user must know: guesses, and oddities of the file
    chat_templates: Mapping[str, str] = field(default_factory=dict)
    stop_ids: tuple[int, ...] = ()
    # Blocks of `tokenizer.json` that encoding ignores and saving keeps: padding and truncation.
    stored: Mapping[str, Any] = field(default_factory=dict)
    guessed_split: str | None = None  # the pattern's name, if the file does not give one
    configs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # JSON, by file name
    declared_ids: tuple[DeclaredId, ...] = ()
    edited: bool = False  # since it was read from `path`

    @property
    def warnings(self) -> tuple[str, ...]:
        if not self.guessed_split:
            return self.notes
        guess = f"The file holds no split pattern. Using {self.guessed_split} is a guess."
        return (*self.notes, guess)

"""What is known about a tokenizer besides its stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

ROLES = ("bos", "eos", "pad", "unk", "mask", "cls", "sep", "turn_start")
GUESS = "guess"

Loader = Literal["file", "transformers"]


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
    inputs: frozenset[Path] = frozenset()  # the files that it was made from; no save replaces them
    renamed: Mapping[str, str] = field(default_factory=dict)  # from new spellings to the file's
    training: Mapping[str, object] = field(default_factory=dict)  # the options that made it
    loader: Loader = "file"
    built_by: str = ""  # the library and version that it was read back from, if not from a file
    python: str | None = None  # the interpreter whose transformers is asked; never stored
    split_special_tokens: bool = False  # as transformers' option: text never spells a special token
    end_mark: str = ""  # is shown in place of the end-of-word suffix, as some books write _
    unread: str = ""  # says what the library does besides its pipeline, so that its ids may differ

    @property
    def warnings(self) -> tuple[str, ...]:
        guess = f"The file holds no split pattern. Using {self.guessed_split} is a guess."
        return tuple(filter(None, (*self.notes, self.unread, self.guessed_split and guess)))

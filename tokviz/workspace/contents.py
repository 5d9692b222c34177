"""What a workspace file holds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, EncodeOptions, Tokenizer
from tokviz.workspace.options import ViewOptions


@dataclass(frozen=True)
class Choices:
    """All of a workspace but its tokenizers."""

    text: str = ""
    view: str = "inspect"
    current: str = ""  # the handle of the tokenizer in use
    encode_options: EncodeOptions = DEFAULT_OPTIONS
    view_options: ViewOptions = field(default_factory=ViewOptions)


class SavedTokenizer(NamedTuple):
    handle: str  # what the options know it by
    tokenizer: Tokenizer
    unsaved: bool  # it is in no other file
    ancestor: Tokenizer | None = None  # that its map of ids leads back to


@dataclass(frozen=True)
class OpenedFile:
    """A text file, with the text that it had when it was opened."""

    path: Path
    text: str
    encoding: str = "utf-8"
    can_be_named: bool = True  # not a pipe, and not a path that JSON cannot hold


@dataclass(frozen=True)
class SavedWorkspace:
    choices: Choices
    tokenizers: list[SavedTokenizer]
    text_file: OpenedFile | None = None  # only while the text is that file's, with no edit
    # What came of reading the file:
    notes: list[str] = field(default_factory=list)  # on what is missing or has changed
    remarks: list[str] = field(default_factory=list)  # on a text file that was read as it is now
    downloadable: list[str] = field(default_factory=list)

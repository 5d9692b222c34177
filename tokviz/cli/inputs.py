"""The arguments that several commands share."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from tokviz.cli import terminal
from tokviz.engine.errors import TokvizError
from tokviz.engine.pipeline import splits
from tokviz.engine.sources import loading
from tokviz.engine.text.files import decode_text, read_text
from tokviz.engine.text.unicode import replace_surrogates
from tokviz.engine.tokenizer import Tokenizer

SOURCE_HELP = "a tokenizer file, a model folder, a Hub id such as owner/name@revision, or a preset"


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    add_pattern(parser)


def add_pattern(parser: ArgumentParser) -> None:
    names = ", ".join(splits.BY_NAME)
    parser.add_argument(
        "--pattern", help=f"for a file with no split pattern: {names}, none or a regex"
    )


def add_field(parser: ArgumentParser) -> None:
    parser.add_argument("--field", help='the field of JSON Lines that holds the text ("text")')


def add_text(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--text", help="the text; by default it comes from standard input")
    group.add_argument("--file", help="a file that holds the text, or - for standard input")


def tokenizer(arguments: Namespace) -> Tokenizer:
    return tokenizers([arguments.source], arguments.pattern)[0]


def tokenizers(sources: list[str], pattern: str | None) -> list[Tokenizer]:
    """The pattern goes to those that lack one. Equal names give way to the sources themselves."""
    with terminal.progress() as report:
        loaded = [loading.load(source, report=report) for source in sources]
    if pattern is not None:
        lacking = [each for each in loaded if each.meta.guessed_split] or loaded[:1]
        loaded = [
            loading.with_pattern(each, pattern) if each in lacking else each for each in loaded
        ]
    for each in loaded:
        hint = "Choose the pattern with --pattern." if each.meta.guessed_split else None
        terminal.notes([*each.meta.warnings, hint])
    names = [each.meta.name for each in loaded]
    return [
        t.named(s) if names.count(t.meta.name) > 1 else t
        for t, s in zip(loaded, sources, strict=True)
    ]


def text(arguments: Namespace) -> str:
    return file_text(arguments.file or "-") if arguments.text is None else typed(arguments.text)


def typed(argument: str) -> str:
    if replace_surrogates(argument)[1]:  # as UTF-8 arrives under an ASCII locale
        with suppress(UnicodeError):
            argument = os.fsencode(argument).decode(errors="surrogateescape")
    cleaned, replaced = replace_surrogates(argument)
    if replaced:
        terminal.notes(["Bytes of the text that are not UTF-8 became U+FFFD."])
    return cleaned


def file_text(name: str) -> str:
    if name != "-":
        file = read_text(Path(name))
    elif sys.stdin is None:
        raise TokvizError("There is no standard input. Give the text with --text or --file.")
    else:
        if sys.stdin.isatty():
            terminal.tell("Type the input, and end it with Ctrl+D (Ctrl+Z on Windows).")
        file = decode_text(sys.stdin.buffer.read(), "standard input")
    terminal.notes([file.note])
    return file.text

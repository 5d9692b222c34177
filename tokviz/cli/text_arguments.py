"""The arguments that give text."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tokviz.cli import terminal
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.files.decoding import decode_text, read_text


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", metavar="E", help="of the text files, such as cp1251; by default, detected"
    )


def add_reading(parser: ArgumentParser, gitignore: bool = True) -> None:
    """Adds the flags that `corpus` reads.

    Without `gitignore`, the command has its own flag for that.
    """
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--field", help="the field of each record that holds the text; by default, the obvious one"
    )
    form.add_argument("--raw", action="store_true", help="read JSON and CSV files as plain text")
    add_encoding(parser)
    if gitignore:
        parser.add_argument(
            "--gitignore", action="store_true", help="leave out what a folder's .gitignore names"
        )


def corpus(paths: Sequence[Path], arguments: Namespace) -> Corpus:
    return Corpus(paths, arguments.field, arguments.encoding, arguments.raw, arguments.gitignore)


def add_text(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--text", help="the text; by default it comes from standard input")
    group.add_argument("--file", help="a file that holds the text, or - for standard input")
    add_encoding(parser)


def text(arguments: Namespace) -> str:
    if arguments.text is not None:
        if arguments.encoding:
            raise TokvizError("--encoding is for files, and not for --text. Leave it out.")
        return typed(arguments.text)
    return file_text(arguments.file or "-", arguments.encoding)


def typed(argument: str) -> str:
    """Returns an argument as valid text, with a note if bytes had to be replaced."""
    if replace_surrogates(argument)[1]:  # as UTF-8 arrives under an ASCII locale
        with suppress(UnicodeError):
            argument = os.fsencode(argument).decode(errors="surrogateescape")
    cleaned, replaced = replace_surrogates(argument)
    if replaced:
        terminal.notes(["Bytes of the text that are not UTF-8 became U+FFFD."])
    return cleaned


def file_text(name: str, encoding: str | None = None) -> str:
    """Reads a file, or standard input for "-", and prints any note on its encoding."""
    if name != "-":
        file = read_text(Path(name), encoding)
    elif sys.stdin is None:
        raise TokvizError("There is no standard input. Give the text with --text or --file.")
    else:
        if sys.stdin.isatty():
            terminal.tell("Type the input, and end it with Ctrl+D (Ctrl+Z on Windows).")
        file = decode_text(sys.stdin.buffer.read(), "standard input", encoding)
    terminal.notes([file.note])
    return file.text

"""The arguments that give text."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from tokviz.cli import terminal
from tokviz.engine.errors import TokvizError
from tokviz.engine.text.files import decode_text, read_text
from tokviz.engine.text.unicode import replace_surrogates


def add_field(parser: ArgumentParser) -> None:
    parser.add_argument("--field", help='the field of JSON Lines that holds the text ("text")')


def add_text(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--text", help="the text; by default it comes from standard input")
    group.add_argument("--file", help="a file that holds the text, or - for standard input")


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

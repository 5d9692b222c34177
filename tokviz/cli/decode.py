"""Print the text of some ids."""

import sys
from argparse import ArgumentParser, Namespace

from tokviz.cli import inputs, terminal
from tokviz.engine.analysis.id_lists import parse_ids
from tokviz.engine.analysis.labels import printable


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_source(parser)
    parser.add_argument(
        "ids", metavar="ID", nargs="*", help="by default they come from standard input"
    )


def run(arguments: Namespace) -> None:
    tokenizer = inputs.tokenizer(arguments)
    ids = parse_ids(" ".join(arguments.ids) if arguments.ids else inputs.file_text("-"))
    exact = tokenizer.decode(ids, lossless=True)
    if sys.stdout.isatty():
        terminal.write(printable(exact) + "\n")
        return
    text = tokenizer.decode(ids)
    terminal.notes(["The ids hold part of a character, which became U+FFFD."] * (text != exact))
    terminal.write(text)

"""Print the text of some ids."""

import sys
from argparse import ArgumentParser, Namespace

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.labels import printable
from tokviz.engine.text.id_lists import IGNORED_LABEL, parse_ids


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    parser.add_argument(
        "ids", metavar="ID", nargs="*", help="by default they come from standard input"
    )
    text_arguments.add_encoding(parser)


def run(arguments: Namespace) -> None:
    tokenizer = source_arguments.tokenizer(arguments)
    ids = parse_ids(
        " ".join(arguments.ids)
        if arguments.ids
        else text_arguments.file_text("-", arguments.encoding)
    )
    if IGNORED_LABEL in ids:
        terminal.notes([f"The label {IGNORED_LABEL} is no token, and was left out."])
    ids = [token_id for token_id in ids if token_id != IGNORED_LABEL]
    exact = tokenizer.decode(ids, lossless=True)
    if sys.stdout.isatty():
        terminal.write(printable(exact) + "\n")
        return
    text = tokenizer.decode(ids)
    if text != exact:
        terminal.notes(["The ids hold part of a character, which became U+FFFD."])
    terminal.write(text)

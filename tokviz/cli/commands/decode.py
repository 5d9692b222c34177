"""Print the text of some ids."""

import sys
from argparse import ArgumentParser, Namespace

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.id_lists import IGNORED_LABEL, only_list
from tokviz.engine.tokenizer.labels import printable


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    parser.add_argument(
        "ids", metavar="ID", nargs="*", help="by default they come from standard input"
    )
    text_arguments.add_encoding(parser)


def run(arguments: Namespace) -> None:
    if arguments.ids and arguments.encoding:
        raise TokvizError("--encoding is for standard input, and the ids are given. Leave it out.")
    tokenizer = source_arguments.tokenizer(arguments)
    pasted = " ".join(arguments.ids) or text_arguments.file_text("-", arguments.encoding)
    _, ids, _, rows = only_list(pasted)
    if rows > 1:
        terminal.notes([f"The ids came in {rows:,} rows, which were joined."])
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

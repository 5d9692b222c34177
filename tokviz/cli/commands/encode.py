"""Print the ids of a text."""

import sys
from argparse import ArgumentParser, Namespace
from typing import get_args

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.common.wording import counted
from tokviz.engine.encoding.many_texts import encode_ids, encode_located
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import EncodeOptions


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    text_arguments.add_text(parser)
    parser.add_argument(
        "--no-add-special", action="store_true", help="add no tokens around the text"
    )
    parser.add_argument(
        "--specials",
        choices=get_args(Specials),
        default="parse",
        help="what a special token in the text becomes: its id (default), text, or an error",
    )
    parser.add_argument("--json", action="store_true", help="print ids, tokens and offsets as JSON")


def run(arguments: Namespace) -> None:
    tokenizer = source_arguments.tokenizer(arguments)
    text, add, specials = (
        text_arguments.text(arguments),
        not arguments.no_add_special,
        arguments.specials,
    )
    if arguments.json:
        columns = encode_located(tokenizer, text, None, EncodeOptions(add, specials))
        ids = columns.ids.tolist()
        tokens = list(map(tokenizer.spell, ids))
        terminal.write_json({"ids": ids, "tokens": tokens, "offsets": columns.offsets.tolist()})
        return
    ids = encode_ids(tokenizer, text, None, EncodeOptions(add, specials)).ids.tolist()
    if sys.stdout.isatty():
        labels, console = labels_of(tokenizer), terminal.console()
        console.print(terminal.chips([labels[token_id] for token_id in ids], break_lines=True))
        console.print(" ".join(map(str, ids)))
        console.print(counted(len(ids), "token"), style="dim")
    else:
        terminal.write(" ".join(map(str, ids)) + "\n")

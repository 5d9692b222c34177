"""Look for text on which two tokenizers give different ids."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.compare.difference_search import search_difference
from tokviz.engine.errors import reading
from tokviz.engine.labels import labels_of, printable
from tokviz.engine.text.corpus import Corpus


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs=2, help=source_arguments.SOURCE_HELP)
    source_arguments.add_pattern(parser)
    parser.add_argument(
        "--corpus", type=Path, action="append", default=[], metavar="PATH", help="more text to try"
    )
    text_arguments.add_field(parser)
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> int:
    first, second = pair = source_arguments.tokenizers(arguments.sources, arguments.pattern)
    for path in arguments.corpus:
        with reading(path):
            path.stat()
    with terminal.progress() as report:
        found = search_difference(first, second, Corpus(arguments.corpus, arguments.field), report)
    terminal.notes(found.notes)
    same = found.example is None
    if arguments.json:
        tried = {"texts_tried": found.texts, "characters_tried": found.characters}
        terminal.write_json(
            {
                "same": same,
                "example": found.example,
                "stage": found.stage or None,
                "ids": found.ids,
                **tried,
            }
        )
        return int(not same)
    console = terminal.console()
    console.print(found.summary)
    for tokenizer, ids in zip(pair, found.ids, strict=False):
        tokens = terminal.chips([labels_of(tokenizer)[token_id] for token_id in ids or ()])
        console.print(
            f"  {printable(tokenizer.meta.name)}:",
            tokens,
            *(["refuses it"] if ids is None else ids),
        )
    return int(not same)

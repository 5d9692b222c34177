"""Save a tokenizer in another format, and check that its ids stay."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import source_arguments, terminal
from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import exporting


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        help="the file to write; a folder for the formats folder and vocab-merges",
    )
    parser.add_argument(
        "--format",
        choices=exporting.FORMAT_NAMES,
        help="by default tiktoken for a .tiktoken file, and otherwise tokenizer.json",
    )
    parser.add_argument("--force", action="store_true", help="write it even if ids would change")


def run(arguments: Namespace) -> None:
    exporting.check_name(arguments.output)
    tokenizer = source_arguments.tokenizer(arguments)
    kind = arguments.format or (
        "tiktoken" if Path(arguments.output).suffix == ".tiktoken" else "tokenizer.json"
    )
    try:
        notes = exporting.save(tokenizer, arguments.output, kind, force=arguments.force)
    except exporting.ChangedIds as error:
        raise TokvizError(f"{error} To write it all the same, add --force.") from None
    terminal.notes(notes)
    terminal.tell(f"Saved {tokenizer.meta.name} to {arguments.output}, as {kind}.")

"""Save a tokenizer in another format or with edits, and check that its ids stay."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import edit_arguments, source_arguments, terminal
from tokviz.engine.editing.saving import save_with_id_map
from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import exporting
from tokviz.engine.text.output_files import names_a_folder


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
        help="by default tiktoken for a .tiktoken file, folder for a new FOLDER/ or if there are "
        "edits and the name does not end in .json, and otherwise tokenizer.json",
    )
    parser.add_argument("--force", action="store_true", help="write it even if ids would change")
    edit_arguments.add_edits(parser)


def run(arguments: Namespace) -> None:
    exporting.check_name(arguments.output)
    original = source_arguments.tokenizer(arguments)
    tokenizer, output = edit_arguments.edited(original, arguments), arguments.output
    kind = arguments.format or _format_for(output, edited=edit_arguments.has_edits(arguments))
    try:
        notes, id_map = save_with_id_map(tokenizer, original, output, kind, force=arguments.force)
    except exporting.ChangedIds as error:
        raise TokvizError(f"{error} To write it all the same, add --force.") from None
    if arguments.role and kind != exporting.FOLDER:
        notes.append("Only a folder holds roles. To keep them, add --format folder.")
    terminal.notes(notes)
    terminal.tell(f"Saved {tokenizer.meta.name} to {output}, as {kind}.")
    if id_map:
        terminal.tell(f"{id_map} maps its ids to the old ones.")


def _format_for(output: str, *, edited: bool) -> str:
    path = Path(output)
    # A folder that has files keeps its configs, and gets only a new tokenizer.json.
    if names_a_folder(output) and not (path.is_dir() and any(path.iterdir())):
        return exporting.FOLDER
    suffix = path.suffix
    if suffix == ".tiktoken":
        return "tiktoken"
    return exporting.FOLDER if edited and suffix != ".json" else "tokenizer.json"

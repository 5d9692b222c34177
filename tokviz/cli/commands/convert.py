"""Save a tokenizer in another format or with edits, and check that its ids stay."""

from argparse import ArgumentParser, Namespace

from tokviz.cli import edit_arguments, output_arguments, source_arguments, terminal
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.formats.write import exporting
from tokviz.engine.formats.write.exporting import FOLDER
from tokviz.engine.saving.saving import Destination, format_for, save_tokenizer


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
        help="by default the one that the name asks for: a FOLDER/, .json or .tiktoken; for "
        "another name, folder if there are edits, and otherwise tokenizer.json",
    )
    parser.add_argument("--force", action="store_true", help="write it even if ids would change")
    edit_arguments.add_edits(parser)
    output_arguments.add_weights(parser)
    output_arguments.add_overwrite(parser)


def run(arguments: Namespace) -> None:
    output, has_edits = arguments.output, edit_arguments.has_edits(arguments)
    kind = arguments.format or format_for(
        output, FOLDER if has_edits or arguments.weights else "tokenizer.json"
    )
    Destination(output, kind)  # refuses a misleading name at once
    edit_arguments.require_room_for_setup(arguments, kind)
    original = source_arguments.tokenizer(arguments)
    tokenizer = edit_arguments.edited(original, arguments)
    try:
        saved = save_tokenizer(
            tokenizer,
            output,
            kind,
            base=original,
            force=arguments.force,
            overwrite=arguments.overwrite,
            weights=arguments.weights,
        )
    except exporting.ChangedIds as error:
        raise TokvizError(f"{error} To write it all the same, add --force.") from None
    terminal.notes(saved.notes)
    if arguments.role and kind != FOLDER:
        terminal.notes(["Only a folder holds roles. To keep them, add --format folder."])
    terminal.tell(f"Saved {tokenizer.meta.name} to {output}, as {kind}.")
    if saved.id_map:
        terminal.tell(
            f"{saved.id_map} maps its ids to those of {saved.base_name or 'the first model'}."
        )

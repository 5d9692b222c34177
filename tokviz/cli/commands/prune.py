"""Cut a vocabulary down to the tokens that a corpus uses most."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.editing.id_map import save_id_map
from tokviz.engine.editing.pruning import prune
from tokviz.engine.formats import exporting
from tokviz.engine.formats.folder_writer import require_fit_folder
from tokviz.engine.text.output_files import names_a_folder, require_writable

_FORMATS = {".json": "tokenizer.json", ".tiktoken": "tiktoken"}


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    add = parser.add_argument
    add(
        "--corpus",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="PATH",
        help="the files or folders of text that the vocabulary should suit",
    )
    add("--vocab-size", type=int, required=True, metavar="N", help="how many tokens stay, in all")
    add(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a model folder, or a .json or .tiktoken file; the map of ids is written with it",
    )
    text_arguments.add_reading(parser)


def run(arguments: Namespace) -> None:
    exporting.check_name(arguments.output)
    output = Path(arguments.output)
    by_suffix = _FORMATS.get(output.suffix.lower(), exporting.FOLDER)
    kind = exporting.FOLDER if names_a_folder(arguments.output) else by_suffix
    as_folder = kind == exporting.FOLDER
    tokenizer = source_arguments.tokenizer(arguments)
    if as_folder:
        require_fit_folder(tokenizer, output)
    require_writable(output / "tokenizer.json" if as_folder else output, *arguments.corpus)
    corpus = text_arguments.corpus(arguments.corpus, arguments)
    with terminal.progress() as report:
        result = prune(tokenizer, corpus, arguments.vocab_size, report)
    terminal.notes(result.notes + result.cautions)
    terminal.notes(exporting.save(result.tokenizer, output, kind))
    id_map = save_id_map(result.tokenizer, tokenizer, output)
    terminal.tell(result.summary)
    terminal.tell(f"Saved {output}. Each token's old id is in {id_map}.")

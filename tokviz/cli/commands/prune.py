"""Cut a vocabulary down to the tokens that a corpus uses most."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import output_arguments, source_arguments, terminal, text_arguments
from tokviz.engine.editing.pruning import prune
from tokviz.engine.formats.write import exporting
from tokviz.engine.saving.saving import Destination, format_for, save_tokenizer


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
    output_arguments.add_weights(parser)
    output_arguments.add_overwrite(parser)


def run(arguments: Namespace) -> None:
    output, overwrite = arguments.output, arguments.overwrite
    kind = format_for(output, exporting.FOLDER)
    destination = Destination(output, kind)
    tokenizer = source_arguments.tokenizer(arguments)
    destination.check_for_new_ids(*arguments.corpus, overwrite=overwrite, weights=arguments.weights)
    corpus = text_arguments.corpus(arguments.corpus, arguments)
    with terminal.progress() as report:
        result = prune(tokenizer, corpus, arguments.vocab_size, report)
    terminal.notes(result.notes + result.cautions)
    saved = save_tokenizer(
        result.tokenizer,
        output,
        kind,
        base=tokenizer,
        overwrite=overwrite,
        weights=arguments.weights,
    )
    terminal.notes(saved.notes)
    terminal.tell(result.summary)
    old_ids = f" Each token's old id is in {saved.id_map}." if saved.id_map else ""
    terminal.tell(f"Saved {Path(output)}.{old_ids}")

"""Show each stage, each step that the model takes, and the cause of each boundary."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import output_arguments, source_arguments, terminal, text_arguments
from tokviz.engine.explain.explanation import Explanation
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.files.output_files import write_output
from tokviz.engine.files.output_kinds import PAGE
from tokviz.engine.tokenizer.labels import Label, label_of_bytes, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.pages.encoding import encoding_page


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    text_arguments.add_text(parser)
    parser.add_argument("--json", action="store_true", help="print the stages and steps as JSON")
    parser.add_argument(
        "--html", metavar="OUT", type=Path, help="write a self-contained page that plays the steps"
    )
    output_arguments.add_overwrite(parser)


def run(arguments: Namespace) -> None:
    tokenizer = source_arguments.tokenizer(arguments)
    text = text_arguments.text(arguments)
    if arguments.html:
        page = encoding_page(tokenizer, text).encode()
        write_output(arguments.html, page, PAGE, overwrite=arguments.overwrite)
        terminal.tell(f"Saved {arguments.html}.")
    if arguments.json:
        terminal.write_json(Explanation(tokenizer, text).as_json())
    elif not arguments.html:
        _print(tokenizer, Explanation(tokenizer, text))


def _print(tokenizer: Tokenizer, explanation: Explanation) -> None:
    labels, console = labels_of(tokenizer), terminal.console()

    def print_phrase(*phrase: str | Label) -> None:
        console.print(*(p if isinstance(p, str) else terminal.chips([p]) for p in phrase), sep="")

    for result in explanation.stages:
        console.print(f"{result.stage}: {result.name}", style="bold")
        pieces = (f"[{label_of_bytes(piece.encode())}]" for piece in result.pieces)
        console.print(" ", " ".join(pieces))
    console.print(f"model: {tokenizer.model.kind}", style="bold")
    for piece in explanation.pieces:
        tokens = terminal.chips([labels[token_id] for token_id in piece.ids])
        console.print(f"  {label_of_bytes(piece.text.encode())} →", tokens, *piece.ids)
        if not piece.steps:
            continue
        walk = walk_through(tokenizer, piece.spelling)
        for index in range(len(walk)):
            phrase, outcome = walk.summary(index)
            print_phrase(f"  {index + 1:4}  ", *phrase, f"  {outcome}")
        if walk.skips_merges:
            merged = walk_through(tokenizer, piece.spelling, merges_anyway=True)
            print_phrase(" " * 8, *merged.frame(len(merged)).sentence)
    console.print("boundaries", style="bold")
    for token_id, boundary in zip(explanation.ids, explanation.boundaries, strict=True):
        place = f"  {boundary.offset:4}  before"
        console.print(
            place, terminal.chips([labels[token_id]]), f"({boundary.cause}):", boundary.sentence
        )
    console.print("ids", style="bold")
    console.print(" ", *explanation.ids)

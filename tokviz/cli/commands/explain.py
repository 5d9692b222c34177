"""Show each stage, each step that the model takes, and the cause of each boundary."""

from argparse import ArgumentParser, Namespace

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.explain.explanation import explain
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.labels import label_of_bytes, labels_of


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    text_arguments.add_text(parser)
    parser.add_argument("--json", action="store_true", help="print the stages and steps as JSON")


def run(arguments: Namespace) -> None:
    tokenizer = source_arguments.tokenizer(arguments)
    explanation = explain(tokenizer, text_arguments.text(arguments))
    if arguments.json:
        terminal.write_json(explanation.as_json())
        return
    labels, console = labels_of(tokenizer), terminal.console()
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
            parts = (p if isinstance(p, str) else terminal.chips([p]) for p in phrase)
            console.print(f"  {index + 1:4}  ", *parts, f"  {outcome}", sep="")
    console.print("boundaries", style="bold")
    for token_id, boundary in zip(explanation.ids, explanation.boundaries, strict=True):
        place = f"  {boundary.offset:4}  before"
        console.print(
            place, terminal.chips([labels[token_id]]), f"({boundary.cause}):", boundary.sentence
        )
    console.print("ids", style="bold")
    console.print(" ", *explanation.ids)

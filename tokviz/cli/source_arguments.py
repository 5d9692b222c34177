"""The arguments that name tokenizers."""

from argparse import ArgumentParser, Namespace

from tokviz.cli import terminal
from tokviz.engine.pipeline import splits
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer import Tokenizer

SOURCE_HELP = "a tokenizer file, a model folder, a Hub id such as owner/name@revision, or a preset"


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    add_pattern(parser)


def add_pattern(parser: ArgumentParser) -> None:
    names = ", ".join(splits.BY_NAME)
    parser.add_argument(
        "--pattern", help=f"for a file with no split pattern: {names}, none or a regex"
    )


def tokenizer(arguments: Namespace) -> Tokenizer:
    return tokenizers([arguments.source], arguments.pattern)[0]


def tokenizers(sources: list[str], pattern: str | None) -> list[Tokenizer]:
    """The pattern goes to those that lack one. Equal names give way to the sources themselves."""
    with terminal.progress() as report:
        loaded = [loading.load(source, report=report) for source in sources]
    if pattern is not None:
        lacking = [each for each in loaded if each.meta.guessed_split] or loaded[:1]
        loaded = [
            loading.with_pattern(each, pattern) if each in lacking else each for each in loaded
        ]
    for each in loaded:
        hint = "Choose the pattern with --pattern." if each.meta.guessed_split else None
        terminal.notes([*each.meta.warnings, hint])
    names = [each.meta.name for each in loaded]
    return [
        t.named(s) if names.count(t.meta.name) > 1 else t
        for t, s in zip(loaded, sources, strict=True)
    ]

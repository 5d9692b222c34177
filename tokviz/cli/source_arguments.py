"""The arguments that name tokenizers."""

from argparse import ArgumentParser, Namespace
from typing import Any, get_args

from tokviz.cli import terminal
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.patterns import splits
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.metadata import Loader
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.style.short_names import tokenizer_names

SOURCE_HELP = "a tokenizer file, a model folder, a Hub id such as owner/name@revision, or a preset"


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    add_options(parser)


def add_options(parser: ArgumentParser) -> None:
    parser.set_defaults(checks_loaders=False)  # whether the command asks transformers anyway
    names = ", ".join(splits.BY_NAME)
    parser.add_argument(
        "--pattern", help=f"for a file with no split pattern: {names}, none or a regex"
    )
    parser.add_argument(
        "--loader",
        choices=get_args(Loader),
        action="append",
        help="read the files (the default), or have AutoTokenizer build it; once, or once a SOURCE",
    )
    parser.add_argument(
        "--python",
        metavar="PATH",
        action="append",
        help="the interpreter whose transformers is asked; once, or once a SOURCE",
    )


def tokenizer(arguments: Namespace) -> Tokenizer:
    return open_all([arguments.source], arguments)[0]


def open_all(sources: list[str], arguments: Namespace) -> list[Tokenizer]:
    """Opens each source and prints its notes. Namesakes get a part of their paths."""
    loaders = _for_each(sources, arguments.loader or ["file"], "--loader")
    pythons = _for_each(sources, arguments.python or [None], "--python")
    if arguments.python and "transformers" not in loaders and not arguments.checks_loaders:
        raise TokvizError(
            "--python names the interpreter whose transformers builds the tokenizer. "
            "Add --loader transformers, or leave it out."
        )
    with terminal.progress() as report:
        loaded = [
            loading.load(source, report=report, loader=loader, python=python)
            for source, loader, python in zip(sources, loaders, pythons, strict=True)
        ]
    if arguments.pattern is not None:
        loaded = _with_pattern(loaded, arguments.pattern)
    for each in loaded:
        hint = "Choose the pattern with --pattern." if each.meta.guessed_split else None
        terminal.notes([*each.meta.warnings, hint])
    names = tokenizer_names([each.meta.name for each in loaded], sources)
    return [t if t.meta.name == n else t.named(n) for t, n in zip(loaded, names, strict=True)]


def _for_each(sources: list[str], values: list[Any], flag: str) -> list[Any]:
    if len(values) not in (1, len(sources)):
        raise TokvizError(f"Give {flag} once, or once for each SOURCE in their order.")
    return values * len(sources) if len(values) == 1 else values


def _with_pattern(loaded: list[Tokenizer], pattern: str) -> list[Tokenizer]:
    """Gives the pattern to the tokenizers whose own is a guess, or else to the first."""
    lacking = [each for each in loaded if each.meta.guessed_split] or loaded[:1]
    return [loading.with_pattern(each, pattern) if each in lacking else each for each in loaded]

"""The arguments that name tokenizers."""

from argparse import ArgumentParser, Namespace
from typing import Any, get_args

from tokviz.cli import terminal
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.patterns import splits
from tokviz.engine.sources import loading
from tokviz.engine.sources.transformers_check import as_trainers_load
from tokviz.engine.tokenizer.metadata import Loader
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.style.short_names import tokenizer_names

SOURCE_HELP = "a tokenizer file, a model folder, a Hub id such as owner/name@revision, or a preset"


def add_source(parser: ArgumentParser, *, as_trainers_do: bool = False) -> None:
    """Adds SOURCE. With `as_trainers_do`, transformers builds a model's folder by default."""
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    add_options(parser, as_trainers_do=as_trainers_do)


def add_options(parser: ArgumentParser, *, as_trainers_do: bool = False) -> None:
    parser.set_defaults(checks_loaders=False)  # whether the command asks transformers anyway
    parser.set_defaults(as_trainers_do=as_trainers_do)
    default = "transformers, where it is installed" if as_trainers_do else "file"
    names = ", ".join(splits.BY_NAME)
    parser.add_argument(
        "--pattern", help=f"for a file with no split pattern: {names}, none or a regex"
    )
    parser.add_argument(
        "--loader",
        choices=get_args(Loader),
        action="append",
        help=f"read the files, or have AutoTokenizer build it (default: {default}); once, or once "
        "a SOURCE",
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
    as_trainers_do = arguments.as_trainers_do and not arguments.loader
    asks_transformers = "transformers" in loaders or arguments.checks_loaders or as_trainers_do
    if arguments.python and not asks_transformers:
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
        if as_trainers_do:
            report(Progress("Asking transformers"))
            loaded = list(map(as_trainers_load, loaded))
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

"""Learn a BPE vocabulary from text, or continue one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from tokviz.cli import inputs, terminal
from tokviz.engine.formats import exporting
from tokviz.engine.sources import loading
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.files import require_writable
from tokviz.engine.training.options import NORMALIZERS, Alphabet, TrainingOptions
from tokviz.engine.training.run import train


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        metavar="FILE",
        nargs="+",
        help="text, JSON Lines, .gz, a folder, or - for standard input",
    )
    add(
        "--vocab-size",
        type=int,
        required=True,
        metavar="N",
        help="alphabet, merges and special tokens",
    )
    add("-o", "--output", type=Path, required=True, help="the tokenizer.json to write")
    add("--split", default="gpt4", help="gpt2, gpt4 (default), none or a regex")
    add("--base", metavar="SOURCE", help="a BPE tokenizer to continue; its pipeline and ids stay")
    add(
        "--special",
        action="append",
        default=[],
        metavar="TOKEN",
        help="a special token; repeatable",
    )
    add("--alphabet", choices=get_args(Alphabet), default="bytes")
    add("--normalize", action="append", default=[], choices=NORMALIZERS, help="repeatable")
    add("--min-count", type=int, default=1, metavar="N", help="merge no pair that is rarer")
    add("--max-token-length", type=int, metavar="N", help="in bytes, or in characters")
    inputs.add_field(parser)


def run(arguments: Namespace) -> None:
    sources = [inputs.file_text(name) if name == "-" else Path(name) for name in arguments.files]
    with terminal.progress() as report:
        options = TrainingOptions(
            arguments.vocab_size,
            arguments.split,
            loading.load(arguments.base, report=report) if arguments.base else None,
            tuple(arguments.special),
            arguments.alphabet,
            tuple(arguments.normalize),
            arguments.min_count,
            arguments.max_token_length,
        )
        require_writable(arguments.output, *sources, options.base and options.base.meta.path)
        tokenizer = train(Corpus(sources, arguments.field), options, report)
    terminal.notes(tokenizer.meta.warnings)
    terminal.notes(exporting.save(tokenizer, arguments.output, "tokenizer.json"))
    terminal.tell(f"Saved {tokenizer.vocab_size:,} tokens to {arguments.output}.")

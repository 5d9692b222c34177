"""Learn a BPE vocabulary from text, or continue one."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from tokviz.cli import terminal, text_arguments
from tokviz.engine.formats import exporting
from tokviz.engine.sources import loading
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.output_files import require_writable, write_files
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.options import NORMALIZERS, Alphabet, TrainingOptions
from tokviz.engine.training.run import ReplayOptions, learn
from tokviz.present.chart_request import ChartRequest
from tokviz.present.charts import chart_kind, content
from tokviz.present.plots import training_curves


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
    add("--split", default=TrainingOptions.split, help="gpt2, gpt4 (default), none or a regex")
    add("--base", metavar="SOURCE", help="a BPE tokenizer to continue; its pipeline and ids stay")
    add(
        "--special",
        dest="special_tokens",
        action="append",
        default=[],
        metavar="TOKEN",
        help="a special token; repeatable",
    )
    add("--alphabet", choices=get_args(Alphabet), default=TrainingOptions.alphabet)
    add("--normalize", action="append", default=[], choices=NORMALIZERS, help="repeatable")
    add(
        "--min-count",
        type=int,
        default=TrainingOptions.min_count,
        metavar="N",
        help="merge no pair that is rarer",
    )
    add("--max-token-length", type=int, metavar="N", help="in bytes, or in characters")
    text_arguments.add_field(parser)
    held_out = parser.add_mutually_exclusive_group().add_argument
    held_out(
        "--held-out",
        type=Path,
        action="append",
        metavar="PATH",
        help="text to measure and not train on; repeatable",
    )
    held_out(
        "--held-out-share",
        type=float,
        default=0.0,
        metavar="S",
        help="or the end of each text, such as 0.1 of it",
    )
    add(
        "--plot",
        type=Path,
        metavar="OUT",
        help="save bytes per token by vocabulary size as .png, .svg, .pdf or .csv",
    )


def run(arguments: Namespace) -> None:
    sources = [
        text_arguments.file_text(name) if name == "-" else Path(name) for name in arguments.files
    ]
    held_out = Corpus(arguments.held_out, arguments.field) if arguments.held_out else None
    plot_kind = arguments.plot and chart_kind(arguments.plot)
    with terminal.progress() as report:
        base = loading.load(arguments.base, report=report) if arguments.base else None
        read = (*sources, *(arguments.held_out or ()), base and base.meta.path)
        for output in filter(None, (arguments.output, arguments.plot)):
            require_writable(output, *read)
        recording = ReplayOptions(held_out or arguments.held_out_share)
        log = learn(Corpus(sources, arguments.field), _options(arguments, base), recording, report)
    tokenizer, curve = log.tokenizer(), log.curve()
    terminal.notes(tokenizer.meta.warnings)
    terminal.notes(exporting.save(tokenizer, arguments.output, "tokenizer.json"))
    terminal.tell(f"Saved {tokenizer.vocab_size:,} tokens to {arguments.output}.")
    if curve.held_out is not None:
        terminal.tell(
            f"Bytes per token: {curve.training[-1]:.2f} on the training text, and "
            f"{curve.held_out[-1]:.2f} on the held-out text."
        )
    if plot_kind:
        write_files({arguments.plot: content(ChartRequest(training_curves(curve)), plot_kind)})


def _options(arguments: Namespace, base: Tokenizer | None) -> TrainingOptions:
    """Each flag is stored under the name of its option."""
    given = {each.name: getattr(arguments, each.name) for each in fields(TrainingOptions)}
    given["base"] = base
    repeated: dict[str, Any] = {
        name: tuple(value) for name, value in given.items() if isinstance(value, list)
    }
    return TrainingOptions(**given | repeated)

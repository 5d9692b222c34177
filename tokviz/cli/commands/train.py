"""Learn a BPE, WordPiece or Unigram vocabulary from text, or extend a BPE one."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_args

from tokviz.cli import edit_arguments, output_arguments, source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import TokvizError, Unsupported
from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.editing.chat_setup import Setup, with_setup
from tokviz.engine.files.output_files import check_output, require_distinct, write_output
from tokviz.engine.files.output_kinds import BY_FORMAT, CSV_TABLE, PAGE, PNG
from tokviz.engine.formats.read import roles
from tokviz.engine.formats.write import exporting, tokenizer_json_writer
from tokviz.engine.formats.write.exporting import cannot_hold
from tokviz.engine.patterns import splits
from tokviz.engine.saving.saving import Destination, format_for, save_tokenizer
from tokviz.engine.stats.metrics import BRACKETS
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import HELD_OUT, TRAINING, TrainingCurve
from tokviz.engine.training.common.options import (
    NORMALIZERS,
    USUAL,
    Alphabet,
    EndOfWord,
    Estimate,
    ModelName,
    ReplayOptions,
    Score,
    Ties,
    TrainingOptions,
)
from tokviz.engine.training.common.untrained import untrained
from tokviz.engine.training.gains import QUICK_LENGTH, measure_gains
from tokviz.engine.training.run import learn
from tokviz.report.charts.chart_request import ChartRequest
from tokviz.report.charts.charts import chart_kind, content
from tokviz.report.charts.plots import training_curves
from tokviz.report.gains import gains_csv
from tokviz.report.pages.training import training_page

_TOKENS_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="text, data, a folder, or - for standard input")
    size = parser.add_mutually_exclusive_group(required=True).add_argument
    size("--vocab-size", type=int, metavar="N", help="the whole size, with a base's tokens")
    size("--add", type=int, metavar="N", help="or the number of tokens, or merges, to learn")
    add("-o", "--output", help="a model FOLDER/, a .tiktoken file, or else a tokenizer.json")
    add("--html", type=Path, metavar="OUT", help="save a page that steps through the run")
    text_arguments.add_reading(parser)
    _add_vocabulary_options(parser)
    _add_design_options(parser)
    _add_textbook_options(parser)
    _add_extension_options(parser)
    source_arguments.add_options(parser)
    _add_measures(parser)
    edit_arguments.add_setup(parser)
    output_arguments.add_weights(parser)
    output_arguments.add_overwrite(parser)


def _add_vocabulary_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the vocabulary").add_argument
    add("--model", choices=get_args(ModelName), default="bpe")
    add(
        "--score",
        choices=get_args(Score),
        default="count",
        help="WordPiece's rule: count, as in tokenizers, or the Hugging Face course's likelihood",
    )
    names = ", ".join(splits.BY_NAME)
    add("--split", default=USUAL, help=f"{names}, none or a regex; BPE's default is marks")
    add("--split-digits", action="store_true", help="keep each digit a token of its own")
    add(
        "--special",
        dest="special_tokens",
        action="append",
        default=[],
        metavar="TOKEN",
        help="a special token; repeatable",
    )
    add("--alphabet", choices=get_args(Alphabet), default=USUAL, help="of BPE; by default, bytes")
    add("--normalize", action="append", default=[], choices=NORMALIZERS, help="repeatable")
    add("--min-count", type=int, default=1, metavar="N", help="learn nothing that is rarer")
    add("--max-token-length", type=int, metavar="N", help="in bytes, or in characters")


def weight(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(number)
    raise ArgumentTypeError("give a source's name and its weight, as in hi=8")


def _add_design_options(parser: ArgumentParser) -> None:
    about = "Each FILE is a source, named by its stem. So is each entry of a lone folder."
    add = parser.add_argument_group("sources and recipes", about).add_argument
    add(
        "--mix",
        type=weight,
        action="append",
        default=[],
        metavar="NAME=W",
        help="count a source W times; repeatable",
    )
    add(
        "--parity",
        type=Path,
        metavar="FOLDER",
        help="train for equal cost of this parallel text, which has an entry for each source",
    )
    add("--superwords", type=int, default=0, metavar="N", help="the last N merges cross spaces")
    add("--lossless", action="store_true", help="a Unigram under which any text decodes exactly")


def _add_textbook_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the textbooks' rules").add_argument
    add("--word-counts", action="store_true", help="each line is a count and a word, as in: 5 low")
    add(
        "--end-of-word",
        choices=[*get_args(EndOfWord), "none"],
        default="glued",
        help="for BPE on characters: </w> on the last one, </w> as a symbol, or no mark",
    )
    add(
        "--ties",
        choices=get_args(Ties),
        default="lowest",
        help="the pair with the lowest ids wins, or the first in the corpus",
    )
    add(
        "--estimate",
        choices=get_args(Estimate),
        default="em",
        help="Unigram's rule: em, as in SentencePiece, or the Hugging Face course's counts",
    )


def _add_extension_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("extending").add_argument
    add(
        "--base",
        metavar="SOURCE",
        help="a BPE tokenizer to extend; its ids stay, and its split by default",
    )
    add(
        "--other",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="text whose ids should not change, to check on; repeatable",
    )
    add("--gains", type=Path, metavar="OUT", help="save what each new token buys, as CSV")


def _add_measures(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("measuring")
    held_out = group.add_mutually_exclusive_group().add_argument
    held_out(
        "--held-out",
        type=Path,
        action="append",
        default=[],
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
    group.add_argument(
        "--plot",
        type=Path,
        metavar="OUT",
        help="save bytes per token by vocabulary size as .png, .svg, .pdf or .csv",
    )


def run(arguments: Namespace) -> None:
    if not (arguments.output or arguments.html):
        raise TokvizError("Say where the result goes: give -o for the vocabulary, or --html.")
    if arguments.weights and not arguments.output:
        raise TokvizError("--weights are saved in a model folder. Name one with -o.")
    if not arguments.base and (arguments.other or arguments.gains):
        raise TokvizError("--other and --gains compare with a base. Give one with --base.")
    plot_kind = arguments.plot and chart_kind(arguments.plot)
    setup, corpus = edit_arguments.setup(arguments), _corpus(arguments)
    base = _base(arguments)
    options = _options(arguments, base, setup)
    _check_outputs(arguments, options, setup)
    held_out = arguments.held_out_share
    if arguments.held_out:
        held_out = replace(text_arguments.corpus(arguments.held_out, arguments), by_source=True)
    elif held_out and len(arguments.files) > 1:
        corpus = replace(corpus, by_source=True)
    with terminal.progress() as report:
        log = learn(corpus, options, ReplayOptions(held_out, bool(arguments.html)), report)
    tokenizer, curve = with_setup(log.tokenizer(), setup), log.curve()
    told = base.meta.warnings if base else ()
    terminal.notes(note for note in tokenizer.meta.warnings if note not in told)
    if arguments.output:
        _save(tokenizer, base, arguments)
    if arguments.html:
        page = training_page(log).encode()
        write_output(arguments.html, page, PAGE, overwrite=arguments.overwrite)
        terminal.tell(f"Saved the steps as {arguments.html}.")
    _tell_held_out(curve)
    if plot_kind:
        chart = content(ChartRequest(training_curves(curve)), plot_kind)
        write_output(arguments.plot, chart, BY_FORMAT[plot_kind], overwrite=arguments.overwrite)
    if base and tokenizer.vocab_size > base.vocab_size:
        _tell_gains(tokenizer, base, corpus, arguments)


def _base(arguments: Namespace) -> Tokenizer | None:
    if arguments.base:
        return source_arguments.open_all([arguments.base], arguments)[0]
    if arguments.pattern is not None or arguments.loader or arguments.python:
        raise TokvizError(
            "--pattern, --loader and --python say how to open a base. Give one with --base, or "
            "choose a new vocabulary's pattern with --split."
        )
    return None


def _corpus(arguments: Namespace) -> Corpus:
    sources = [
        text_arguments.file_text(name, arguments.encoding) if name == "-" else Path(name)
        for name in arguments.files
    ]
    return replace(text_arguments.corpus([], arguments), sources=sources)


def _options(arguments: Namespace, base: Tokenizer | None, setup: Setup) -> TrainingOptions:
    """Makes and checks the training options. Each flag is stored under its option's name."""
    names = {each.name for each in fields(TrainingOptions)}
    given = {name: value for name, value in vars(arguments).items() if name in names}
    if len(dict(arguments.mix)) < len(arguments.mix):
        raise TokvizError("--mix gives one source two weights. Leave out one of them.")
    given |= {
        "mix": dict(arguments.mix),
        "parallel": arguments.parity and text_arguments.corpus([arguments.parity], arguments),
        "base": base,
        "end_of_word": None if arguments.end_of_word == "none" else arguments.end_of_word,
        "special_tokens": _special_tokens(arguments.special_tokens, setup, base),
    }
    repeated: dict[str, Any] = {
        name: tuple(value) for name, value in given.items() if isinstance(value, list)
    }
    options = TrainingOptions(**given | repeated)
    options.validate()
    if base and not options.tokens_to_learn(base.vocab_size) and not options.special_tokens:
        raise TokvizError(
            f"{base.meta.name} already has {base.vocab_size:,} tokens, and --vocab-size counts "
            f"them too. To learn {options.vocab_size:,} more, give --add {options.vocab_size}."
        )
    return options


def _special_tokens(given: list[str], setup: Setup, base: Tokenizer | None) -> tuple[str, ...]:
    """Adds the tokens that the template and the roles bring, so that the size counts them."""
    brought = dict.fromkeys([*setup.markers, *filter(None, setup.roles.values())])
    new = (text for text in brought if not base or base.token_to_id(text) is None)
    return (*given, *(text for text in new if len(text) > 1 and text not in given))


def _check_outputs(arguments: Namespace, options: TrainingOptions, setup: Setup) -> None:
    """Refuses now whatever would be refused after the long work."""
    read = (*map(Path, arguments.files), *arguments.held_out, *arguments.other, arguments.parity)
    output, plot = arguments.output, arguments.plot
    require_distinct(output and Path(output), arguments.html, plot, arguments.gains)
    if output:
        destination = Destination(output, _format(arguments))
        edit_arguments.require_room_for_setup(arguments, destination.format_name)
        destination.check_for_new_ids(
            *read, overwrite=arguments.overwrite, weights=arguments.weights
        )
        _try_saving_untrained(options, setup, destination.format_name)
    plot_kind = BY_FORMAT[chart_kind(plot)] if plot else PNG
    for path, kind in ((arguments.html, PAGE), (plot, plot_kind), (arguments.gains, CSV_TABLE)):
        if path:
            check_output(path, kind, *read, overwrite=arguments.overwrite)


def _format(arguments: Namespace) -> str:
    return format_for(arguments.output, exporting.FOLDER if arguments.weights else "tokenizer.json")


def _try_saving_untrained(options: TrainingOptions, setup: Setup, format_name: str) -> None:
    """Tries the setup and the format on a tokenizer that has learned nothing."""
    start = untrained(options, list(filter(None, setup.roles.values())))
    start = roles.guess(
        start.with_special_tokens(options.special_tokens), declared=bool(options.base)
    )
    start = with_setup(start, setup)
    if not options.base:
        _require_savable(start)
    if missing := cannot_hold(start, format_name):
        raise TokvizError(
            f"The result could not be saved: {format_name} cannot hold {missing}. "
            "End the output's name in .json or in a slash."
        )


def _require_savable(start: Tokenizer) -> None:
    try:
        tokenizer_json_writer.write(start)
    except Unsupported as error:
        raise TokvizError(
            f"The result could not be saved: tokenizer.json cannot hold {error.args[0]}. "
            "Write --split in another way."
        ) from None


def _save(tokenizer: Tokenizer, base: Tokenizer | None, arguments: Namespace) -> None:
    output = arguments.output
    format_name = _format(arguments)
    saved = save_tokenizer(
        tokenizer,
        output,
        format_name,
        base=base,
        overwrite=arguments.overwrite,
        weights=arguments.weights,
    )
    notes, id_map = saved.notes, saved.id_map
    if format_name != exporting.FOLDER and arguments.role:
        notes.append("Only a folder holds roles. To keep them, end -o with a slash.")
    if format_name == exporting.FOLDER and not tokenizer.meta.roles.keys() & {"eos", "sep"}:
        notes.append("It has no end token, which most models need. Give one as --role eos=TOKEN.")
    terminal.notes(notes)
    terminal.tell(f"Saved {tokenizer.vocab_size:,} tokens to {output}.")
    if id_map and not arguments.weights:
        terminal.tell(f"{id_map} has the base's ids for each token, to start embedding rows from.")


def _tell_held_out(curve: TrainingCurve) -> None:
    if curve.held_out is None:
        return
    figures = curve.last_figures
    terminal.tell(
        f"Bytes per token: {figures.pop(TRAINING)} on the training text, and "
        f"{figures.pop(HELD_OUT)} on the held-out text."
    )
    if figures:
        by_source = zip(curve.held_out_by_source, figures.values(), strict=True)
        terminal.tell(f"By source: {', '.join(f'{name} {n}' for name, n in by_source)}.")
    if curve.losses:
        terminal.tell(BRACKETS)


def _tell_gains(
    tokenizer: Tokenizer, base: Tokenizer, corpus: Corpus, arguments: Namespace
) -> None:
    other = text_arguments.corpus(arguments.other, arguments)
    most = None if arguments.gains else QUICK_LENGTH
    with terminal.progress() as report:
        gains = measure_gains(tokenizer, base, corpus, other, most, report)
    terminal.tell(gains.summary)
    best = [f"{quoted(each.token)} ({each.gain:,})" for each in gains.tokens if each.gain > 0]
    if best:
        terminal.tell(f"These save most: {first_few(best, _TOKENS_SHOWN)}")
    terminal.notes(note for note in gains.notes if note not in tokenizer.meta.notes)
    if arguments.gains:
        table = gains_csv(gains).encode()
        write_output(arguments.gains, table, CSV_TABLE, overwrite=arguments.overwrite)

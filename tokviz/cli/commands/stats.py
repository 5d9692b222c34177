"""Measure how well tokenizers compress a corpus."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.compression import metrics
from tokviz.engine.compression.measuring import Measure, measure
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.labels import printable
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.output_files import require_writable, write_files
from tokviz.engine.tokenizer import Tokenizer
from tokviz.present import plots, study
from tokviz.present.chart_request import ChartRequest
from tokviz.present.charts import chart_kind, content
from tokviz.present.tables import csv_text

_CHARTS = ("size", "language", "file", "along", "lengths", "ranks")


def sizes(text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise ArgumentTypeError("give whole numbers with commas between, as in 1000,8000") from None


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", metavar="SOURCE", nargs="+", help=source_arguments.SOURCE_HELP)
    source_arguments.add_options(parser)
    add(
        "--corpus",
        type=Path,
        action="append",
        required=True,
        metavar="PATH",
        help="a file or folder; repeatable",
    )
    text_arguments.add_reading(parser)
    add("--sizes", type=sizes, metavar="N,N", help="measure BPE vocabularies as cut to these sizes")
    add("--by-line", action="store_true", help="encode each line by itself, without its line end")
    add("--relative-to", metavar="LANGUAGE", help="add each file's tokens relative to this file's")
    add(
        "--plot",
        type=Path,
        metavar="OUT",
        help="save a chart as .png, .svg or .pdf, or its data as .csv",
    )
    add("--chart", choices=_CHARTS, default="size", help="which one; language implies --by-line")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true")
    output.add_argument("--csv", action="store_true")


def run(arguments: Namespace) -> None:
    target, corpus = arguments.plot, text_arguments.corpus(arguments.corpus, arguments)
    if target:
        chart_kind(target)
        require_writable(target, *arguments.corpus)
    tokenizers = source_arguments.open_all(arguments.sources, arguments)
    variants = [each for tokenizer in tokenizers for each in _at_sizes(tokenizer, arguments.sizes)]
    wanted = list(dict.fromkeys(variants + tokenizers if target else variants))
    with terminal.progress() as report:
        by_line = arguments.by_line or arguments.chart == "language"
        measures, notes = measure(wanted, corpus, by_line, report)
    terminal.notes(notes)
    by_tokenizer = dict(zip(wanted, measures, strict=True))
    _print(
        [row for each in variants for row in _rows(by_tokenizer[each], arguments.relative_to)],
        arguments,
    )
    if target:
        plot = _plot([by_tokenizer[each] for each in tokenizers], tokenizers, corpus, arguments)
        request = ChartRequest(plot, height=max(480, 90 + 16 * min(len(plot.categories), 200)))
        write_files({target: content(request, chart_kind(target))})


def _at_sizes(tokenizer: Tokenizer, sizes: list[int] | None) -> list[Tokenizer]:
    """A size that a vocabulary cannot grow to, or be cut to as it is not BPE, gives its own."""
    if not sizes or not tokenizer.bpe:
        return [tokenizer]
    truncation, own = Truncation(tokenizer), tokenizer.vocab_size
    reachable = dict.fromkeys(min(size, own) for size in sizes)
    return [
        truncation.truncated(n).named(tokenizer.meta.name) if n < own else tokenizer
        for n in reachable
    ]


def _rows(each: Measure, relative_to: str | None) -> list[metrics.Figures]:
    rows = [metrics.figures(each, tally, name) for name, tally in each.files.items()]
    if relative_to:
        for row, ratio in zip(rows, plots.relative_tokens(each, relative_to), strict=True):
            row["relative_tokens"] = ratio
    return rows


def _plot(
    measures: list[Measure], tokenizers: list[Tokenizer], corpus: Corpus, arguments: Namespace
) -> plots.Plot:
    if arguments.chart == "language":
        return plots.by_language(measures, arguments.relative_to)
    if arguments.chart == "along":
        return plots.along(tokenizers, plots.first_text(corpus))
    return study.charts(measures, tokenizers)[arguments.chart]


def _harmless(cell: object) -> object:
    """Also in a pipe, which may well end in a terminal."""
    return printable(cell) if isinstance(cell, str) else cell


def _print(rows: list[metrics.Figures], arguments: Namespace) -> None:
    if arguments.json:
        terminal.write_json({"rows": rows})
    elif arguments.csv:
        cells = ([_harmless(cell) for cell in line] for line in metrics.table(rows))
        terminal.write(csv_text(cells))
    else:
        columns = metrics.METRICS | (
            {"relative_tokens": metrics.Metric("Relative", ".2f", "")}
            if arguments.relative_to
            else {}
        )
        lines = [["Tokenizer", "Corpus", *(metric.title for metric in columns.values()), ""]]
        for row in rows:
            names = (printable(str(row[key])) for key in ("tokenizer", "corpus"))
            loss = f"loses text: {row['warning']}" if row["warning"] else ""
            lines.append(
                [*names, *(metric.show(row[key]) for key, metric in columns.items()), loss]
            )
        terminal.write_table(lines, numeric=range(2, 2 + len(columns)))

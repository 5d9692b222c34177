"""Measure how well tokenizers compress a corpus."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tokviz.cli import output_arguments, source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.files.output_files import check_output, write_output
from tokviz.engine.files.output_kinds import BY_FORMAT
from tokviz.engine.stats import metrics
from tokviz.engine.stats.measuring import Measure, measure
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.charts.chart_layout import as_saved, crowding_note
from tokviz.report.charts.chart_request import ChartRequest
from tokviz.report.charts.charts import chart_kind, content
from tokviz.report.charts.corpus_plots import plot_of
from tokviz.report.charts.figure_options import FigureOptions, size_in_dots
from tokviz.report.languages import LanguageTable
from tokviz.report.stats_rows import at_sizes, base_tally, rows_of
from tokviz.report.study import Study, study_along, study_of, with_curves
from tokviz.report.style.short_names import file_names
from tokviz.report.tables import csv_text
from tokviz.report.verdicts import corpus_verdict, language_verdict

_RELATIVE = metrics.Metric("Relative", ".2f", "", gains_by_loss=True)
_BYTES_DIFFER = (
    "Scripts differ in their bytes per letter. To compare languages, add --relative-to LANGUAGE."
)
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
    add(
        "--table",
        choices=("file", "language"),
        default="file",
        help="a row for each file, or tokenizers by language with a Gini; that implies --by-line",
    )
    add("--label", action="append", metavar="NAME", help="a tokenizer's name; once for each SOURCE")
    add("--title", default="", metavar="TEXT", help="of the chart")
    add("--x-label", default="", metavar="TEXT", help="of its horizontal axis")
    add("--y-label", default="", metavar="TEXT", help="of its vertical axis")
    add("--figure-size", default="", metavar="WxH", help="in inches, as in 6.5x4, or as in 16x10cm")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true")
    output.add_argument("--csv", action="store_true")
    output_arguments.add_overwrite(parser)


def run(arguments: Namespace) -> None:
    target, corpus = arguments.plot, text_arguments.corpus(arguments.corpus, arguments)
    options = _figure_options(arguments)
    if target:
        kind = BY_FORMAT[chart_kind(target)]
        check_output(target, kind, *arguments.corpus, overwrite=arguments.overwrite)
    tokenizers = _labelled_tokenizers(arguments)
    variants, notes = at_sizes(tokenizers, arguments.sizes)
    terminal.notes(notes)
    wanted = list(dict.fromkeys(variants + tokenizers if target else variants))
    with terminal.progress() as report:
        by_line = arguments.by_line or "language" in (arguments.chart, arguments.table)
        measures, notes = measure(wanted, corpus, by_line, report)
    terminal.notes(notes)
    by_tokenizer = dict(zip(wanted, measures, strict=True))
    _print([by_tokenizer[each] for each in variants], arguments)
    if target:
        studies = [_study(each, by_tokenizer[each], corpus, arguments.chart) for each in tokenizers]
        plot = plot_of(arguments.chart, studies, arguments.relative_to)
        request = ChartRequest(plot, options=options)
        chart = content(request, chart_kind(target))
        write_output(target, chart, kind, overwrite=arguments.overwrite)
        if chart_kind(target) != "csv" and (note := crowding_note(as_saved(request))):
            terminal.notes([note])


def _figure_options(arguments: Namespace) -> FigureOptions:
    texts = (arguments.title, arguments.x_label, arguments.y_label)
    options = FigureOptions(*texts, size=arguments.figure_size)
    if options != FigureOptions() and not arguments.plot:
        raise TokvizError("A title, axis labels and a size are for a chart. Add --plot OUT.")
    if options.size:
        size_in_dots(options.size)  # so that a wrong one is refused before the work
    return options


def _labelled_tokenizers(arguments: Namespace) -> list[Tokenizer]:
    labels = arguments.label
    if labels and len(labels) != len(arguments.sources):
        raise TokvizError("Give --label once for each SOURCE, in their order.")
    tokenizers = source_arguments.open_all(arguments.sources, arguments)
    if not labels:
        return tokenizers
    return [t.named(label or t.meta.name) for t, label in zip(tokenizers, labels, strict=True)]


def _study(tokenizer: Tokenizer, found: Measure, corpus: Corpus, chart: str) -> Study:
    if chart == "along":
        return next(study_along(tokenizer, corpus))
    return with_curves(found, tokenizer)


def _print(measures: list[Measure], arguments: Namespace) -> None:
    studies = list(map(study_of, measures))
    if arguments.sizes:
        studies = [replace(s, name=f"{s.name} at {s.figures['vocab_size']}") for s in studies]
    table = LanguageTable(studies, arguments.relative_to) if arguments.table == "language" else None
    if arguments.json or arguments.csv:
        rows = [row for each in measures for row in rows_of(each, arguments.relative_to)]
        if arguments.json:
            terminal.write_json({"rows": rows} | ({"gini": _ginis(table)} if table else {}))
        else:
            _write_csv(table.numbers() if table else metrics.table(rows))
        return
    if table:
        lines = [table.headings, *table.cells()]
        _write_table(lines, range(1, len(table.headings)))
        sentences = [f"{table.title}. {language_verdict(studies)}"]
        if not table.base and len(table.languages) > 1:
            sentences.append(_BYTES_DIFFER)
    else:
        _print_files(measures, arguments.relative_to)
        sentences = [corpus_verdict(studies)]
    if any(each.total.loss for each in studies):
        sentences.append(metrics.BRACKETS)
    terminal.write("".join(f"\n{printable(s)}" for s in sentences) + "\n")


def _ginis(table: LanguageTable) -> list[dict[str, object]]:
    keys = ("tokenizer", "vocab_size", "warning")
    return [
        {key: c.study.figures[key] for key in keys} | {"gini": c.study.gini} for c in table.columns
    ]


def _print_files(measures: list[Measure], relative_to: str | None) -> None:
    columns = metrics.METRICS | ({"relative_tokens": _RELATIVE} if relative_to else {})
    lines = [["Tokenizer", "Corpus", *(metric.title for metric in columns.values()), ""]]

    def add(row: metrics.Figures, corpus: str, *, base_loses: bool = False) -> None:
        loses = bool(row["warning"])
        cells = (
            metric.show(row.get(key), loses=loses or (metric is _RELATIVE and base_loses))
            for key, metric in columns.items()
        )
        loss = f"loses text: {row['warning']}" if loses else ""
        lines.append([str(row["tokenizer"]), corpus, *cells, loss])

    for each in measures:
        base = base_tally(each, relative_to) if relative_to else None
        names = file_names(each.files)
        base_loses = bool(base and metrics.Loss.of(base))
        for row in rows_of(each, relative_to):
            add(row, names[str(row["corpus"])], base_loses=base_loses)
    # Together and last, where they are still on the screen after thousands of files.
    for each in measures:
        if len(each.files) > 1:
            add(metrics.figures(each, each.total, ""), f"all {len(each.files):,} files")
    _write_table(lines, range(2, 2 + len(columns)))


def _write_table(lines: list[list[str]], numeric: range) -> None:
    terminal.write_table([list(map(printable, line)) for line in lines], numeric)


def _write_csv(lines: Iterable[Sequence[object]]) -> None:
    """Prints CSV with escape codes spelled out, as even a pipe may end in a terminal."""
    cells = ([printable(c) if isinstance(c, str) else c for c in line] for line in lines)
    terminal.write(csv_text(cells))

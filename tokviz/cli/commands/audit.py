"""Check every row of a fine-tuning set: lengths, what is cut, and mistakes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from tokviz.cli import (
    finding_arguments,
    output_arguments,
    source_arguments,
    terminal,
    text_arguments,
)
from tokviz.engine.audit.forms import PARTS
from tokviz.engine.audit.passing_rows import planned_copies, require_copyable, save_rows
from tokviz.engine.audit.rows import RowSettings
from tokviz.engine.audit.run import AuditInput, audit_files
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted, first_few, quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.files.output_files import check_output, require_distinct, write_output
from tokviz.engine.files.output_kinds import PAGE
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.tokenizer.labels import printable
from tokviz.report import audit_summary as summary
from tokviz.report.pages.audit_page import audit_page

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}
_LISTED_ROWS = 12


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser, as_trainers_do=True)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="a file or folder")
    parser.add_argument("--max-length", type=int, metavar="N", help="where training cuts a row")
    parser.add_argument("--train-on", choices=get_args(TrainOn), default="assistant")
    parser.add_argument(
        "--column",
        metavar="PART=NAME",
        action="append",
        default=[],
        help=f"the column that holds a part of each row: {', '.join(PARTS)}",
    )
    text_arguments.add_encoding(parser)
    finding_arguments.add_arguments(parser)
    parser.add_argument("--html", metavar="OUT", type=Path, help="write a self-contained report")
    parser.add_argument(
        "--keep",
        metavar="OUT",
        type=Path,
        help="copy the rows that pass --fail-on to this file, or with splits, this folder",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    output_arguments.add_overwrite(parser)


def run(arguments: Namespace) -> int:
    settings = RowSettings(arguments.train_on, dict(map(_column, arguments.column)))
    corpus = Corpus(arguments.paths, encoding=arguments.encoding)
    _check_before_the_work(arguments, corpus, settings)
    given = AuditInput(source_arguments.tokenizer(arguments), corpus, settings)
    with terminal.progress() as report:
        audit = audit_files(given, report)
    verdict = Verdict(audit, arguments.max_length, arguments.ignore)
    terminal.notes(audit.notes)
    if arguments.keep:
        _keep(arguments, corpus, verdict)
    if arguments.html:
        page = audit_page(given.tokenizer, verdict, given).encode()
        write_output(arguments.html, page, PAGE, overwrite=arguments.overwrite)
    if arguments.json:
        terminal.write_json(verdict.as_json())
    else:
        _print(verdict)
    return int(verdict.fails(arguments.fail_on))


def _keep(arguments: Namespace, corpus: Corpus, verdict: Verdict) -> None:
    passing = verdict.passing(arguments.fail_on)
    if not passing.any():
        terminal.tell(f"No row passes, so nothing was written to {arguments.keep}.")
        return
    save_rows(arguments.keep, corpus, verdict.audit.files, passing, arguments.overwrite)
    written = planned_copies(arguments.keep, verdict.audit.files, passing)
    files = ", ".join(f"{path} ({rows.sum():,})" for path, (_, rows) in written.items())
    place = files if verdict.splits else next(iter(written))
    terminal.tell(f"Wrote {passing.sum():,} of {counted(len(passing), 'row')} to {place}.")
    for name, rows in verdict.splits.items():
        if not passing[rows].any():
            terminal.tell(f"No row of {name} passes, so nothing was written for it.")


def _column(argument: str) -> tuple[str, str]:
    part, sign, name = argument.partition("=")
    if not sign:
        raise TokvizError(f"--column needs PART=NAME, as in text=body, not {quoted(argument)}.")
    return part, name


def _check_before_the_work(arguments: Namespace, corpus: Corpus, settings: RowSettings) -> None:
    if arguments.max_length is not None and arguments.max_length < 1:
        raise TokvizError(f"--max-length must be 1 or more, not {arguments.max_length}.")
    require_distinct(arguments.html, arguments.keep)
    if arguments.html:
        check_output(arguments.html, PAGE, *arguments.paths, overwrite=arguments.overwrite)
    if arguments.keep:
        require_copyable(corpus, arguments.keep, settings.named_columns)


def _print(verdict: Verdict) -> None:
    console = terminal.console()
    console.print(f"{summary.size(verdict)} · {summary.trained(verdict)}", style="bold")
    for line in summary.conversions(verdict.audit.totals):
        console.print(printable(line))
    if len(verdict.lengths.ascending):
        console.print(f"\nTokens in a row: {summary.spread(verdict.lengths)}")
    console.print(summary.headline(verdict))
    for each in verdict.findings:
        found, first = each.found, summary.gravest_first(each)[: _LISTED_ROWS + 1].tolist()
        rows = first_few([verdict.row_name(row) for row in first], _LISTED_ROWS)
        console.print(f"\n{summary.heading(each)} [{found.rule}]", style=_STYLES[found.severity])
        where = f"Rows: {rows}" if rows else f"Where: {found.where}"
        for line in filter(None, (found.message, where, found.fix and f"Fix: {found.fix}")):
            console.print(" ", printable(line))
    if not verdict.findings:
        console.print("\nNo findings.")

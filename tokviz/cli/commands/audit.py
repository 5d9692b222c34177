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
from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.run import AuditInput, audit_files
from tokviz.engine.audit.trained_rows import AuditedRows
from tokviz.engine.audit.trl.settings import TrlSettings, read_yaml, settings_of
from tokviz.engine.audit.trl.tokenizer_changes import as_trl_changes
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted, first_few, quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.token_shards import IdType
from tokviz.engine.files.output_files import check_output, require_distinct, write_output
from tokviz.engine.files.output_kinds import PAGE
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.tokenizer.labels import printable
from tokviz.report import audit_summary as summary
from tokviz.report.pages.audit_page import audit_page

_LISTED_ROWS = 12


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser, as_trainers_do=True)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="a file or folder")
    parser.add_argument("--max-length", type=int, metavar="N", help="where training cuts a row")
    parser.add_argument("--train-on", choices=get_args(TrainOn), help="default: assistant")
    parser.add_argument("--trainer", choices=["trl"], help="do as its SFT or DPO trainer does")
    parser.add_argument("--config", metavar="FILE", type=Path, help="the trainer's YAML file")
    parser.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help=f"one of the trainer's settings: {', '.join(TrlSettings.__dataclass_fields__)}",
    )
    parser.add_argument("--dtype", choices=get_args(IdType), help="of the ids in .bin shards")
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
    trl, columns = _trl_settings(arguments), dict(map(_column, arguments.column))
    settings = RowSettings(arguments.train_on or "assistant", columns, trl, arguments.dtype)
    corpus = Corpus(arguments.paths, encoding=arguments.encoding)
    _check_before_the_work(arguments, corpus, settings)
    tokenizer = source_arguments.tokenizer(arguments)
    if trl:
        tokenizer = as_trl_changes(tokenizer, trl, download=True)
    given = AuditInput(tokenizer, corpus, settings)
    with terminal.progress() as report:
        audit = audit_files(given, report)
    verdict = Verdict(audit, trl.max_length if trl else arguments.max_length, arguments.ignore)
    terminal.notes(audit.notes)
    if arguments.keep:
        _keep(arguments, corpus, verdict)
    if arguments.html:
        page = audit_page(AuditedRows.of(given, audit), verdict).encode()
        write_output(arguments.html, page, PAGE, overwrite=arguments.overwrite)
    if arguments.json:
        terminal.write_json(verdict.as_json())
    else:
        _print(verdict)
    return int(verdict.fails(arguments.fail_on))


def _trl_settings(arguments: Namespace) -> TrlSettings | None:
    if not arguments.trainer:
        if arguments.config or arguments.set:
            raise TokvizError("--config and --set give a trainer's settings. Add --trainer trl.")
        return None
    if arguments.train_on:
        raise TokvizError(
            "trl's own settings say what is trained on. In place of --train-on, give one such as "
            "--set assistant_only_loss=true."
        )
    changes = dict(map(_setting, arguments.set))
    if arguments.max_length is not None:
        changes["max_length"] = arguments.max_length
    return settings_of(arguments.config or {}, changes)


def _setting(argument: str) -> tuple[str, object]:
    name, sign, value = argument.partition("=")
    if not sign:
        raise TokvizError(f"--set needs KEY=VALUE, as in packing=true, not {quoted(argument)}.")
    if value.lower() in ("none", "null"):
        return name, None
    is_text = name in ("dataset_text_field", "eos_token", "chat_template_path")
    return name, value if is_text else read_yaml(value, f"--set {quoted(argument)}")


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
    console.print(printable(summary.assumptions(verdict)))
    console.print(f"\n{summary.size(verdict)} · {summary.trained(verdict)}", style="bold")
    for line in summary.conversions(verdict.audit):
        console.print(printable(line))
    if len(verdict.lengths.ascending):
        console.print(f"\nTokens in a row: {summary.spread(verdict.lengths)}")
    for line in (summary.headline(verdict), *summary.remarks(verdict)):
        console.print(printable(line))
    for each in verdict.of_rows:
        found, first = each.found, summary.gravest_first(each)[: _LISTED_ROWS + 1].tolist()
        rows = first_few([verdict.row_name(row) for row in first], _LISTED_ROWS)
        heading = printable(f"\n{summary.heading(each)} [{found.rule}]")
        console.print(heading, style=finding_arguments.STYLES[found.severity])
        for line in filter(
            None, (found.message, f"Rows: {rows}", found.fix and f"Fix: {found.fix}")
        ):
            console.print(" ", printable(line))
    if not verdict.of_rows:
        console.print(f"\n{summary.no_findings(verdict)}")
    if verdict.of_model:
        console.print(f"\n{summary.ABOUT_THE_MODEL} (`tokviz doctor` says more):")
    for each in verdict.of_model:
        found = each.found
        console.print(" ", printable(f"{summary.heading(each)} [{found.rule}]"))
        if found.severity == "error":
            console.print("   ", printable(f"{found.message} Fix: {found.fix}"))

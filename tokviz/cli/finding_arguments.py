"""The arguments that say which findings fail a run, and the printing of findings."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Container, Iterable
from typing import Protocol, TypeVar, get_args

from tokviz.cli import terminal
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.rule_table import Severity, require_rule
from tokviz.engine.tokenizer.labels import printable

STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}


class Graded(Protocol):
    @property
    def rule(self) -> str: ...

    @property
    def severity(self) -> str: ...


T = TypeVar("T", bound=Graded)


def rule_name(text: str) -> str:
    try:
        return require_rule(text)
    except TokvizError as error:
        raise ArgumentTypeError(str(error).rstrip(".")) from None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on",
        choices=get_args(Severity),
        default="error",
        help="the mildest finding that makes the exit status 1 (default: error)",
    )
    parser.add_argument(
        "--ignore",
        metavar="RULE",
        type=rule_name,
        action="append",
        default=[],
        help="leave out this rule's findings; may be repeated",
    )


def kept(findings: Iterable[T], arguments: Namespace) -> list[T]:
    return [each for each in findings if each.rule not in arguments.ignore]


def exit_status(findings: Iterable[Graded], arguments: Namespace) -> int:
    severities = get_args(Severity)
    failing = severities[: severities.index(arguments.fail_on) + 1]
    return int(any(each.severity in failing for each in kept(findings, arguments)))


def show(findings: list[Finding], fixable: Container[str] = (), none: str = "No findings.") -> None:
    """Prints the findings, or else `none`."""
    console = terminal.console()
    for each in findings:
        console.print(f"{each.severity}: {each.title} [{each.rule}]", style=STYLES[each.severity])
        lines = [each.message, f"Where: {each.where}", each.fix and f"Fix: {each.fix}"]
        if each.rule in fixable:
            lines.append(f"To apply it to a copy: --fix {each.rule} -o FOLDER")
        for line in filter(None, lines):
            console.print(" ", printable(line))
    if none and not findings:
        console.print(none)

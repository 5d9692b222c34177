"""The arguments that say which findings fail a run."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from typing import Protocol, TypeVar, get_args

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.rule_table import Severity, require_rule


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

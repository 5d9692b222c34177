"""Checking a whole fine-tuning set."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tokviz.api.arguments import warn
from tokviz.api.loading import inner_or_live
from tokviz.api.results import Finding
from tokviz.engine.audit import run
from tokviz.engine.audit.given_rows import records_of
from tokviz.engine.audit.rows import RowSettings
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.doctor.rule_table import Severity
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report import audit_summary
from tokviz.report.pages.audit_page import save_report

_DATA_FILE = re.compile(r"\S+\.(jsonl?|csv|tsv|parquet|arrow|txt|gz|zst)")


@dataclass(frozen=True)
class FindingInRows(Finding):
    """A finding of an audit, with the numbers of the rows that have it."""

    rows: list[int] = field(repr=False)  # from 0; empty if the finding is about the tokenizer


class AuditReport:
    """The lengths and the findings of a data set. Made by `tokviz.audit`.

    Attributes:
        lengths: An array of each row's number of tokens, before any truncation. Here and in
            `trained`, a row that cannot be encoded has -1.
        trained: An array of how many of each row's tokens are trained on, within `max_length`.
        findings: A list of `Finding`s. Each also has `rows`, the numbers of its rows from 0, which
            is empty if the finding is about the tokenizer.
        splits: The row numbers of each split, if the data has splits.

    >>> report = tokviz.audit(tokviz.load(), [{"text": "the cat"}, {"text": "a b c"}])
    >>> report.lengths.tolist()
    [2, 3]
    """

    def __init__(
        self, tokenizer: Tokenizer, verdict: Verdict, given: run.AuditInput | None
    ) -> None:
        self._tokenizer, self._verdict, self._given = tokenizer, verdict, given
        self.lengths: IntArray = verdict.lengths.tokens.astype(np.int64)
        self.trained: IntArray = verdict.cut.trained.copy()
        self.splits: dict[str, IntArray] = verdict.audit.splits
        self.findings = [
            FindingInRows(**each.found.as_json(), rows=each.rows.tolist())
            for each in verdict.findings
        ]

    def __repr__(self) -> str:
        lines = [audit_summary.size(self._verdict), audit_summary.headline(self._verdict)]
        return "\n".join([*lines, *map(audit_summary.heading, self._verdict.findings)])

    def passing(self, fail_on: Severity = "error", split: str | None = None) -> list[int]:
        """Returns the numbers, from 0, of the rows that have no finding as grave as `fail_on`.

        Args:
            fail_on: "error", "warning" or "note".
            split: Gives only that split's rows, numbered within it as `Dataset.select` needs.

        >>> question = {"role": "user", "content": "Hi"}
        >>> answer = {"role": "assistant", "content": "Hello"}
        >>> rows = [{"messages": [question]}, {"messages": [question, answer]}]
        >>> tokviz.audit(tokviz.load(), rows).passing()
        [1]
        """
        if fail_on not in get_args(Severity):
            raise TokvizError(f"fail_on must be error, warning or note, not {quoted(fail_on)}.")
        passing = self._verdict.passing(fail_on)
        if split is not None:
            if split not in self.splits:
                remedy = f"Choose from {', '.join(self.splits)}" if self.splits else "Leave it out"
                raise TokvizError(f"The data has no split {quoted(split)}. {remedy}.")
            passing = passing[self.splits[split]]
        return np.flatnonzero(passing).tolist()

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the report as an HTML page, or as JSON if `path` ends in .json.

        `overwrite` allows replacing a file that is not an earlier report.

        >>> tokviz.audit(tokviz.load(), [{"text": "the cat"}]).save("report.html")
        """
        with recording_inputs({each.source.path for each in self._verdict.audit.files}):
            save_report(Path(path), self._tokenizer, self._verdict, self._given, overwrite)


def audit(
    tok: object,
    data: str | os.PathLike[str] | Iterable[Any],
    max_length: int | None = None,
    train_on: TrainOn = "assistant",
    *,
    columns: Mapping[str, str] | None = None,
) -> AuditReport:
    """Checks every row of a fine-tuning set, and returns an `AuditReport`.

    Args:
        tok: A tokenizer of tokviz, transformers, tokenizers, tiktoken or sentencepiece.
        data: A file or folder, a list of them, or any rows, such as dicts or a data frame. A row
            holds a chat, a prompt with its completion, a text, or ids.
        max_length: The number of tokens at which training cuts a row, if it does.
        train_on: What is learned of a chat: every answer ("assistant"), the "last" one, or "all"
            tokens.
        columns: The column for each part of a row, as in `{"messages": "dialogue"}`. By default the
            usual names are recognized.

    The second row here has no answer to learn from:

    >>> question = {"role": "user", "content": "Hi"}
    >>> answer = {"role": "assistant", "content": "Hello"}
    >>> rows = [{"messages": [question, answer]}, {"messages": [question]}]
    >>> report = tokviz.audit(tokviz.load(), rows, max_length=512)
    >>> [(each.rule, each.rows) for each in report.findings if each.severity == "error"]
    [('nothing-trained', [1])]
    """
    if max_length is not None and (not isinstance(max_length, Integral) or max_length < 1):
        raise TokvizError(f"max_length must be a whole number from 1, not {quoted(max_length)}.")
    tokenizer, settings = inner_or_live(tok), RowSettings(train_on, columns or {})
    limit = None if max_length is None else int(max_length)
    paths, rows = _paths_or_rows(data)
    if not paths:
        found = run.audit_records(tokenizer, records_of(rows), settings)
        warn(found.notes)
        return AuditReport(tokenizer, Verdict(found, limit), None)
    given = run.AuditInput(tokenizer, Corpus(paths), settings)
    found = run.audit_files(given)
    warn(found.notes)
    return AuditReport(tokenizer, Verdict(found, limit), given)


def _paths_or_rows(data: object) -> tuple[list[Path], Iterable[object]]:
    """Tells paths from rows.

    Strings are texts, unless the first names a file or is spelled like a data file's name.
    """
    if isinstance(data, str | os.PathLike):
        return [Path(data)], ()
    if isinstance(data, Mapping | bytes) or not _can_be_iterated(data):
        raise TokvizError(
            f"Give a path or a sequence of rows, not a {type(data).__name__}. Of a set with "
            'splits, give one, such as data["train"].'
        )
    given: Any = data
    rows = iter(given.to_dict("records") if hasattr(given, "iterrows") else given)  # as of pandas
    first = list(islice(rows, 1))
    if not any(map(_names_a_file, first)):
        return [], chain(first, rows)
    paths = [*first, *rows]
    if not all(isinstance(each, str | os.PathLike) for each in paths):
        raise TokvizError("Give either paths or rows, and not both.")
    return list(map(Path, paths)), ()


def _can_be_iterated(data: object) -> bool:
    return isinstance(data, Iterable) or hasattr(data, "__getitem__")  # as torch's data sets


def _names_a_file(value: object) -> bool:
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    return bool(_DATA_FILE.fullmatch(value)) or os.path.exists(value)  # noqa: PTH110 - never raises

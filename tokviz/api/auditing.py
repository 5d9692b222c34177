"""Checking a whole fine-tuning set."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from threading import Thread
from typing import Any, Literal, SupportsIndex, get_args

import numpy as np

from tokviz.api.arguments import warn
from tokviz.api.audited_rows import AuditedRow, PackedRows, RowFinder
from tokviz.api.loading import inner_or_live
from tokviz.api.results import Batch, Finding
from tokviz.engine.audit import live_trainer, run
from tokviz.engine.audit.given_rows import KeptRows, records_of
from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.trained_rows import AuditedRows
from tokviz.engine.audit.trl.settings import TrlSettings, settings_of
from tokviz.engine.audit.trl.tokenizer_changes import as_trl_changes
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.common.progress import Progress
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.doctor.rule_table import Severity
from tokviz.engine.doctor.rules.loader_rules import loaders_disagree
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.sources.transformers_check import trainers_rebuild
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report import audit_summary
from tokviz.report.pages.audit_page import audit_fragment, save_report

_DATA_FILE = re.compile(r"\S+\.(jsonl?|csv|tsv|parquet|arrow|txt|gz|zst|npy|bin)")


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
            is empty if the finding is about the model's files.
        splits: The row numbers of each split, if the data has splits.
        duplicates: An array of the numbers of the rows that are the same as an earlier one.

    >>> report = tokviz.audit(tokviz.load(), [{"text": "the cat"}, {"text": "a b c"}])
    >>> report.lengths.tolist()
    [2, 3]
    """

    def __init__(self, given: run.AuditInput, verdict: Verdict, inputs: set[Path]) -> None:
        self._rows, self._verdict = AuditedRows.of(given, verdict.audit), verdict
        self._finder, self._inputs = RowFinder(self._rows, verdict), inputs
        self.duplicates: IntArray = verdict.duplicates
        self.lengths: IntArray = verdict.lengths.tokens.astype(np.int64)
        self.trained: IntArray = verdict.cut.trained.copy()
        self.splits: dict[str, IntArray] = verdict.audit.splits
        self.findings = [
            FindingInRows(**each.found.as_json(), rows=each.rows.tolist())
            for each in verdict.findings
        ]

    def __repr__(self) -> str:
        verdict = self._verdict
        lines = [
            audit_summary.assumptions(verdict),
            f"{audit_summary.size(verdict)} · {audit_summary.trained(verdict)}",
            *audit_summary.unread(verdict.audit.totals),
            " ".join([audit_summary.headline(verdict), *audit_summary.remarks(verdict)]),
            audit_summary.no_findings(verdict),
            *map(audit_summary.heading, verdict.of_rows),
            f"{audit_summary.ABOUT_THE_MODEL}:" if verdict.of_model else "",
            *(f"  {audit_summary.heading(each)}" for each in verdict.of_model),
        ]
        return printable("\n".join(filter(None, lines)))

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        return audit_fragment(self._rows, self._verdict)

    def row(self, number: SupportsIndex) -> AuditedRow:
        """Returns the row with this `number`, from 0, with its `ids` and `labels` after the cut.

        For a pair those are of the chosen answer, and `rejected` has the other's.

        >>> tokviz.audit(tokviz.load(), ["the cat", "a b c"], max_length=2).row(1).ids.tolist()
        [97, 274]
        """
        count = len(self.lengths)
        if not isinstance(number, SupportsIndex) or not -count <= number.__index__() < count:
            raise TokvizError(f"There is no row {quoted(number)}. Choose from 0 to {count - 1:,}.")
        return self._finder.row(range(count)[number])

    @property
    def packed(self) -> Sequence[AuditedRow] | None:
        """The rows that trl packs, in its order, each with `ids` and `labels`; or else None.

        >>> rows, packing = ["the cat", "a b c"], {"packing": True}
        >>> report = tokviz.audit(tokviz.load(), rows, trainer="trl", settings=packing)
        >>> [len(row) for row in report.packed]
        [7]
        """
        if not self._verdict.packed_splits():
            return None
        return PackedRows(self._finder, len(self._verdict.packs))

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
        with recording_inputs(self._inputs):
            save_report(Path(path), self._rows, self._verdict, overwrite)


def audit(
    tok: object,
    data: str | os.PathLike[str] | Iterable[Any] | None = None,
    max_length: int | None = None,
    train_on: TrainOn = "assistant",
    *,
    columns: Mapping[str, str] | None = None,
    trainer: Literal["trl"] | None = None,
    settings: Mapping[str, Any] | str | os.PathLike[str] | None = None,
    dtype: str | None = None,
) -> AuditReport:
    """Checks every row of a fine-tuning set, and returns an `AuditReport`.

    Args:
        tok: A tokenizer of tokviz, transformers, tokenizers, tiktoken or sentencepiece. Or
            a live Trainer, whose prepared rows are read through its collator, with no `data`.
        data: A file or folder, a list of them, a collator's batch, or any rows, such as dicts or a
            data frame. A row holds a chat, a prompt with its completion, a text, or ids.
        max_length: The number of tokens at which training cuts a row, if it does.
        train_on: What is learned of a chat: every answer ("assistant"), the "last" one, or "all"
            tokens.
        columns: The column for each part of a row, as in `{"messages": "dialogue"}`. By default the
            usual names are recognized.
        trainer: "trl" gives the ids, labels and packed rows of its SFT or DPO trainer.
        settings: trl's settings by their own names, or the path of its YAML file.
        dtype: The type of the ids in .bin shards, such as "uint16".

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
    limit = None if max_length is None else int(max_length)
    trl = _trl_settings(trainer, settings, limit)
    source: object = data
    if live_trainer.is_trainer(tok) and data is None:
        tok, source = live_trainer.tokenizer_of(tok), tok
    prepared = live_trainer.prepared_by(source) if live_trainer.is_trainer(source) else None
    if prepared and (trl or columns or train_on != "assistant"):
        raise TokvizError(
            "A trainer has its own settings. Leave out trainer, columns and train_on."
        )
    id_type: Any = dtype if isinstance(dtype, str | None) else np.dtype(dtype).name
    reading = RowSettings(train_on, columns or {}, trl, id_type, prepared)
    own = inner_or_live(tok)
    with recording_inputs(own.meta.inputs) as inputs:
        tokenizer = as_trl_changes(own, trl, download=True) if trl else own
        paths, rows = _paths_or_rows(source)
        # The report may be used after the working directory has changed.
        corpus = Corpus([path.absolute() for path in paths])
        given = run.AuditInput(tokenizer, corpus, reading, None if paths else KeptRows())
        found = _audit_files(given, own) if paths else run.audit_records(given, records_of(rows))
    inputs |= {each.source.path for each in found.files}
    if _depends_on_loader(own, found):
        found.of_tokenizer += (each for each in loaders_disagree(own) if each.severity != "note")
    if prepared:
        found.totals.unread |= dict.fromkeys(prepared.unread)
    warn(found.notes)
    if prepared and found.totals.count == prepared.most_rows:
        warn([f"The trainer's rows are a stream, so only {prepared.most_rows:,} were read."])
    return AuditReport(given, Verdict(found, trl.max_length if trl else limit), inputs)


def _depends_on_loader(tokenizer: Tokenizer, found: run.Audit) -> bool:
    return trainers_rebuild(tokenizer) and bool(found.totals.kinds - {"ids"})


def _audit_files(given: run.AuditInput, own: Tokenizer) -> run.Audit:
    """Audits the files, and meanwhile asks transformers, which takes seconds to start."""
    asking = Thread(target=loaders_disagree, args=(own,), daemon=True)  # which keeps its answer

    def ask_once(growth: Progress) -> None:
        assert isinstance(growth, run.Growth)
        if asking.ident is None and _depends_on_loader(own, growth.audit):
            asking.start()

    found = run.audit_files(given, ask_once)
    if asking.ident is not None:
        asking.join()
    return found


def _trl_settings(trainer: object, settings: object, max_length: int | None) -> TrlSettings | None:
    if trainer is None:
        if settings is not None:
            raise TokvizError('These settings are a trainer\'s. Add trainer="trl".')
        return None
    if not isinstance(trainer, str) or trainer != "trl":
        raise TokvizError(
            f'trainer must be "trl", not {quoted(trainer)}. For any other, call '
            "`tokviz.audit(trainer)` with the trainer itself."
        )
    return settings_of(settings or {}, {"max_length": max_length} if max_length else {})


def _paths_or_rows(data: object) -> tuple[list[Path], Iterable[object]]:
    """Tells paths from rows.

    Strings are texts, unless the first names a file or is spelled like a data file's name.
    """
    if isinstance(data, str | os.PathLike):
        return [Path(data)], ()
    if live_trainer.is_trainer(data):
        return [], live_trainer.rows_of_trainer(data)
    if isinstance(data, Batch):
        data = {"input_ids": data.input_ids, "attention_mask": data.attention_mask}
    if isinstance(data, Mapping) and "input_ids" in data:
        return [], live_trainer.rows_of_batch(data)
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

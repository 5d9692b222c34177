"""Streams a data set through the checks, on all the cores if it is large."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from tokviz.engine.audit.rows import CheckedRow, RowSettings, check_rows
from tokviz.engine.audit.split_rows import rows_by_split
from tokviz.engine.audit.totals import AuditTotals
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.garbage import collection_paused
from tokviz.engine.common.parallel import map_in_processes
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.common.wording import counted, first_few, quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.records import FileRecords, Record, RecordReader, read_record
from tokviz.engine.doctor.diagnosis import quick_findings
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.rules.weight_rules import untrained_tokens
from tokviz.engine.encoding import tiers
from tokviz.engine.tokenizer.settings import model_max_length
from tokviz.engine.tokenizer.tokenizer import Tokenizer

RecordBatch = list[bytes]  # records, pickled one by one so that their size is known
_FIRST_BATCH, _LARGEST_BATCH = (
    2**15,
    2**19,
)  # bytes; a process needs some 150 times its batch in memory
_ALONE = 2**21  # bytes
_COLUMNS_NAMED = 12
_BETWEEN_REPORTS = 0.3  # seconds


@dataclass(frozen=True)
class AuditInput:
    tokenizer: Tokenizer
    corpus: Corpus
    settings: RowSettings


@dataclass
class Audit:
    """All that is known of a data set, whatever the maximum length."""

    totals: AuditTotals = field(default_factory=AuditTotals)
    of_tokenizer: list[Finding] = field(default_factory=list)  # its files and its template
    files: list[FileRecords] = field(default_factory=list)
    reading_notes: list[str] = field(default_factory=list)
    model_max_length: int | None = None

    @property
    def notes(self) -> list[str]:
        if not (rows := self.totals.surrogate_rows):
            return self.reading_notes
        numbers = first_few([str(row + 1) for row in rows[:6]], 5)
        replaced = f"Lone surrogates count as U+FFFD in {counted(len(rows), 'row')}: {numbers}."
        return [*self.reading_notes, replaced]

    @property
    def splits(self) -> dict[str, IntArray]:
        """Gives the numbers of each split's rows, if the data has several splits."""
        return rows_by_split(self.files, self.totals.count)

    def add(self, later: "Audit") -> None:
        self.totals.add(later.totals)
        self.of_tokenizer += later.of_tokenizer
        self.model_max_length = later.model_max_length
        self.files, self.reading_notes = later.files, later.reading_notes


@dataclass(frozen=True)
class Growth(Progress):
    """What has been found since the last report."""

    audit: Audit = field(default_factory=Audit)


def audit_records(tokenizer: Tokenizer, records: Iterable[Record], settings: RowSettings) -> Audit:
    audit = Audit()
    for totals in _totals_by_batch(tokenizer, records, settings):
        audit.totals.add(totals)
    if not audit.totals.count:
        raise TokvizError("There are no rows to check. Give at least one.")
    audit.of_tokenizer, audit.model_max_length = (
        _of_tokenizer(tokenizer),
        model_max_length(tokenizer),
    )
    return audit


def audit_files(given: AuditInput, report: Report = silent) -> Audit:
    audit = Audit()

    def gather(growth: Progress) -> None:
        assert isinstance(growth, Growth)
        audit.add(growth.audit)
        report(growth)

    audit.add(audit_in_parts(given, gather))
    return audit


def audit_in_parts(given: AuditInput, report: Report) -> Audit:
    """Reports each `Growth` and keeps none of it. Gives the last part."""
    read = Progress("")

    def note_reading(progress: Progress) -> None:
        nonlocal read
        read = progress

    def announce(progress: Progress) -> None:
        nothing_new = Audit(AuditTotals(), [], list(reader.files), reader.notes)
        report(Growth(progress.label, read.done, read.total, nothing_new))

    reader = RecordReader(given.corpus, note_reading, given.settings.named_columns)
    unreported, count, due = AuditTotals(), 0, 0.0
    for totals in _totals_by_batch(given.tokenizer, reader.records(), given.settings, announce):
        unreported.add(totals)
        count += totals.count
        if time.monotonic() >= due:
            part = Audit(unreported, [], list(reader.files), reader.notes)
            report(Growth(f"{counted(count, 'row')} checked", read.done, read.total, part))
            unreported, due = AuditTotals(), time.monotonic() + _BETWEEN_REPORTS
    if not count:
        names = ", ".join(map(str, given.corpus.sources))
        raise TokvizError(" ".join([f"There are no rows in {names}. Choose data.", *reader.notes]))
    of_tokenizer, limit = _of_tokenizer(given.tokenizer), model_max_length(given.tokenizer)
    return Audit(unreported, of_tokenizer, reader.files, reader.notes, limit)


def _of_tokenizer(tokenizer: Tokenizer) -> list[Finding]:
    return quick_findings(tokenizer, []) + untrained_tokens(tokenizer)


def row_again(given: AuditInput, files: list[FileRecords], number: int) -> CheckedRow:
    """Reads and checks one row again, since an audit keeps no row's tokens."""
    record = read_record(given.corpus, files, number)
    return check_rows(given.tokenizer, [record], given.settings)[0]


def _batches(records: Iterable[Record]) -> Iterator[RecordBatch]:
    """Yields the records in batches, small at first so that there is soon something to show."""
    batch, size, limit = RecordBatch(), 0, _FIRST_BATCH
    for record in records:
        batch.append(pickle.dumps(tuple(record)))
        if (size := size + len(batch[-1])) >= limit:
            yield batch
            batch, size, limit = [], 0, min(2 * limit, _LARGEST_BATCH)
    if batch:
        yield batch


def _totals_by_batch(
    tokenizer: Tokenizer, records: Iterable[Record], settings: RowSettings, report: Report = silent
) -> Iterator[AuditTotals]:
    """Checks the records in batches. A named column that none of them has is an error."""
    unseen, others = dict.fromkeys(settings.named_columns), dict[str, None]()

    def noting_columns() -> Iterator[Record]:
        for record in records:
            for name in (record.fields or ()) if unseen else ():
                unseen.pop(name, None)
                if len(others) <= _COLUMNS_NAMED:
                    others[quoted(name, 30)] = None
            yield record

    yield from _checked(tokenizer, _batches(noting_columns()), settings, report)
    if unseen and others:
        raise TokvizError(
            f"No row has the column {' or '.join(map(quoted, unseen))}. "
            f"Choose from {first_few(list(others), _COLUMNS_NAMED)}."
        )


def _checked(
    tokenizer: Tokenizer, batches: Iterator[RecordBatch], settings: RowSettings, report: Report
) -> Iterator[AuditTotals]:
    """Checks the first batches in this process, as starting others takes two seconds."""
    prepare, done = partial(_checker, tokenizer, settings), 0
    for batch in batches:
        if done >= _ALONE:
            tiers.compile_for_workers(report)
            yield from map_in_processes(prepare, chain([batch], batches))
        else:
            yield _check(tokenizer, settings, batch)
            done += sum(map(len, batch))


def _checker(tokenizer: Tokenizer, settings: RowSettings) -> Callable[[RecordBatch], AuditTotals]:
    tiers.expect_work(tokenizer, tiers.LARGE_JOB)
    return partial(_check, tokenizer, settings)


def _check(tokenizer: Tokenizer, settings: RowSettings, batch: RecordBatch) -> AuditTotals:
    with collection_paused():
        records = [Record(*pickle.loads(each)) for each in batch]
        return AuditTotals.of(tokenizer, check_rows(tokenizer, records, settings))

"""Streams a data set through the checks, on all the cores if it is large."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice

from tokviz.engine.audit.forms import flattened
from tokviz.engine.audit.given_rows import KeptRows
from tokviz.engine.audit.ids.given import document_ends
from tokviz.engine.audit.model_findings import findings_of_model
from tokviz.engine.audit.row_settings import FIRST_ROWS, RowSettings
from tokviz.engine.audit.rows import check_rows
from tokviz.engine.audit.split_rows import rows_by_split
from tokviz.engine.audit.totals import AuditTotals
from tokviz.engine.audit.trl.rows import has_own_mask
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.garbage import collection_paused
from tokviz.engine.common.parallel import map_in_processes
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.common.wording import counted, first_few, quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.records import FileRecords, Record, RecordReader
from tokviz.engine.corpus.token_shards import ShardReader, shards_in
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.editing.edits import spelling_of
from tokviz.engine.encoding import tiers
from tokviz.engine.tokenizer.settings import Side, model_max_length
from tokviz.engine.tokenizer.tokenizer import Tokenizer

RecordBatch = list[bytes]  # records, pickled one by one so that their size is known
_FIRST_BATCH = 2**15  # bytes
_LARGEST_BATCH = 2**19  # a process needs some 150 times its batch in memory
_ALONE = 2**21  # bytes that one process checks in the time that it takes to start others
_COLUMNS_NAMED = 12
_BETWEEN_REPORTS = 0.3  # seconds


@dataclass(frozen=True)
class AuditInput:
    tokenizer: Tokenizer
    corpus: Corpus
    settings: RowSettings
    kept: KeptRows | None = None  # for rows that are in no file


@dataclass(frozen=True)
class Setup:
    """What the rows were checked with."""

    settings: RowSettings = field(default_factory=RowSettings)  # as settled by the first rows
    tokenizer: str = ""  # its name, and what built it
    side: Side = "right"
    model_max_length: int | None = None
    end_token: str = ""
    appends_end: bool = False  # whether the tokenizer itself does, to a text
    has_own_mask: bool = False  # whether the template marks what is trained on

    @staticmethod
    def of(tokenizer: Tokenizer, settings: RowSettings) -> "Setup":
        meta, end = tokenizer.meta, tokenizer.meta.roles.get("eos")
        maker = meta.built_by or ("from its files" if meta.path and not meta.edited else "")
        return Setup(
            settings,
            f"{meta.name} ({maker})" if maker not in meta.name else meta.name,
            settings.side(tokenizer),
            model_max_length(tokenizer),
            spelling_of(tokenizer, end.id) if end else "",
            bool((tokenizer.surroundings() or ([], []))[1]),
            has_own_mask(tokenizer),
        )


@dataclass
class Audit:
    """All that is known of a data set, whatever the maximum length."""

    totals: AuditTotals = field(default_factory=AuditTotals)
    of_tokenizer: list[Finding] = field(default_factory=list)  # its files and its template
    files: list[FileRecords] = field(default_factory=list)
    reading_notes: list[str] = field(default_factory=list)
    setup: Setup = field(default_factory=Setup)
    is_whole: bool = False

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
        self.setup, self.is_whole = later.setup, later.is_whole
        self.files, self.reading_notes = later.files, later.reading_notes


@dataclass(frozen=True)
class Growth(Progress):
    """What has been found since the last report."""

    audit: Audit = field(default_factory=Audit)


def audit_records(given: AuditInput, records: Iterable[Record]) -> Audit:
    """Audits rows that are in no file, and has `given` keep them."""
    assert given.kept
    setup, records = _settled(given, given.kept.keeping(records))
    audit = Audit(of_tokenizer=findings_of_model(given.tokenizer), setup=setup, is_whole=True)
    for totals in _totals_by_batch(given.tokenizer, records, setup.settings):
        audit.totals.add(totals)
    if not audit.totals.count:
        raise TokvizError("There are no rows to check. Give at least one.")
    return audit


def _settled(given: AuditInput, records: Iterator[Record]) -> tuple[Setup, Iterator[Record]]:
    """Looks at the first records for what they decide, and gives all of them back."""
    first = list(islice(records, FIRST_ROWS))
    settings = given.settings.settled_by([each.fields for each in first if each.fields])
    return Setup.of(given.tokenizer, settings), chain(first, records)


def reader_of(given: AuditInput, report: Report = silent) -> RecordReader | ShardReader:
    settings = given.settings
    if shards := shards_in(given.corpus):
        ends, highest = document_ends(given.tokenizer), given.tokenizer.highest_id
        return ShardReader(shards, settings.id_type, ends, highest, report)
    if settings.id_type:
        raise TokvizError("A type of ids is for .bin shards, and these are none. Leave it out.")
    return RecordReader(given.corpus, report, settings.named_columns)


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
        nothing_new = Audit(AuditTotals(), [], list(reader.files), reader.notes, setup)
        report(Growth(progress.label, read.done, read.total, nothing_new))

    reader = reader_of(given, note_reading)
    setup, records = _settled(given, reader.records())
    unreported, count, due = AuditTotals(), 0, 0.0
    for totals in _totals_by_batch(given.tokenizer, records, setup.settings, read.total, announce):
        unreported.add(totals)
        count += totals.count
        if time.monotonic() >= due:
            part = Audit(unreported, [], list(reader.files), reader.notes, setup)
            report(Growth(f"{counted(count, 'row')} checked", read.done, read.total, part))
            unreported, due = AuditTotals(), time.monotonic() + _BETWEEN_REPORTS
    if not count:
        names = ", ".join(map(str, given.corpus.sources))
        raise TokvizError(" ".join([f"There are no rows in {names}. Choose data.", *reader.notes]))
    of_model = findings_of_model(given.tokenizer)
    return Audit(unreported, of_model, reader.files, reader.notes, setup, is_whole=True)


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
    tokenizer: Tokenizer,
    records: Iterable[Record],
    settings: RowSettings,
    size: int = 0,
    report: Report = silent,
) -> Iterator[AuditTotals]:
    """Checks the records in batches. A named column that none of them has is an error.

    `size` is that of their files in bytes, if it is known.
    """
    unseen, others = dict.fromkeys(settings.named_columns), dict[str, None]()

    def noting_columns() -> Iterator[Record]:
        for record in records:
            for name in flattened(record.fields, list(unseen)) if unseen and record.fields else ():
                unseen.pop(name, None)
                if len(others) <= _COLUMNS_NAMED:
                    others[quoted(name, 30)] = None
            yield record

    yield from _checked(tokenizer, _batches(noting_columns()), settings, size, report)
    if unseen and others:
        raise TokvizError(
            f"No row has the column {' or '.join(map(quoted, unseen))}. "
            f"Choose from {first_few(list(others), _COLUMNS_NAMED)}."
        )


def _checked(
    tokenizer: Tokenizer,
    batches: Iterator[RecordBatch],
    settings: RowSettings,
    size: int,
    report: Report,
) -> Iterator[AuditTotals]:
    """Checks batches in this process, at least one, until the data proves worth starting others."""
    prepare, done = partial(_checker, tokenizer, settings), 0
    for batch in batches:
        if done and max(done, size) >= _ALONE:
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

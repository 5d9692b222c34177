"""Reads rows again, since an audit keeps no tokens, and gives what the model gets of them."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

import numpy as np

from tokviz.engine.audit.rows import CheckedRow, check_rows
from tokviz.engine.audit.run import Audit, AuditInput, reader_of
from tokviz.engine.audit.sequences import CheckedSequence, TrainedTokens
from tokviz.engine.audit.trl.packing import Pack
from tokviz.engine.audit.trl.settings import TrlSettings
from tokviz.engine.corpus.records import FileRecords, Record, records_from, require_unchanged
from tokviz.engine.corpus.token_shards import FORM, ShardReader
from tokviz.engine.model_input.batch import IGNORED


@dataclass(frozen=True)
class AuditedRows:
    """The way back to the rows of an audit. It is small enough to be sent to a worker."""

    given: AuditInput  # with the settings that the first rows settled
    files: list[FileRecords]

    @staticmethod
    def of(given: AuditInput, audit: Audit) -> "AuditedRows":
        return AuditedRows(replace(given, settings=audit.setup.settings), audit.files)

    def checked(self, numbers: Sequence[int]) -> dict[int, CheckedRow]:
        """Reads and checks these rows, with one pass through each of their files."""
        records = list(self._records(sorted(set(numbers))))
        rows = check_rows(self.given.tokenizer, records, self.given.settings)
        return {row.record.number: row for row in rows}

    def _records(self, numbers: list[int]) -> Iterator[Record]:
        if self.given.kept:
            yield from map(self.given.kept.__getitem__, numbers)
            return
        firsts = [each.first for each in self.files]
        for place, group in groupby(numbers, lambda number: bisect_right(firsts, number) - 1):
            file, wanted = self.files[place], set(group)
            if file.form == FORM and isinstance(reader := reader_of(self.given), ShardReader):
                require_unchanged(file)
                records = reader.records_of(file, min(wanted) - file.first)
            else:
                records = records_from(self.given.corpus, self.files, min(wanted))
            between = islice(records, max(wanted) - min(wanted) + 1)
            yield from (each for each in between if each.number in wanted)


def trained_tokens(
    sequence: CheckedSequence, max_length: int | None, trl: TrlSettings | None
) -> TrainedTokens:
    """Returns the ids and labels after the cut, as the collator leaves them."""
    tokens = sequence.kept(None if trl and trl.chops else max_length)
    if trl and trl.masks_first_label:
        tokens.labels[:: max_length or max(sequence.length, 1)] = IGNORED
    elif trl:  # where a row came packed
        tokens.labels[list(tokens.documents)] = IGNORED
    return tokens


def packed_tokens(
    pack: Pack, rows: Mapping[int, CheckedRow], names: Mapping[int, str], trl: TrlSettings
) -> TrainedTokens:
    """Joins the stretches of a packed row. `names` has what each row is called."""
    ids, labels, documents, size = [], [], {}, 0
    for row, start, stop in pack:
        sequence = rows[row].measured
        assert sequence.ids is not None
        ids.append(sequence.ids[start:stop])
        labels.append(sequence.labels[start:stop])
        if trl.masks_first_label or (trl.padding_free and not size):
            labels[-1][0] = IGNORED
        part = f", tokens {start + 1:,} to {stop:,}" if stop - start < sequence.length else ""
        documents[size] = f"row {names[row]}{part}"
        size += stop - start
    return TrainedTokens(np.concatenate(ids), np.concatenate(labels), documents)

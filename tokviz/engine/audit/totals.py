"""What is kept of checked rows. Totals add up, so work can be shared and shown as it grows."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tokviz.engine.audit.lengths import RowLengths
from tokviz.engine.audit.rows import CheckedRow
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_MOST_COLUMNS = 200


class Cases(NamedTuple):
    """The rows in which a rule found the same kind of fault."""

    first: Finding
    rows: "array[int]"


class FormUsed(NamedTuple):
    name: str
    columns: tuple[tuple[str, str], ...]  # each part with its column


@dataclass
class AuditTotals:
    """The lengths, forms and findings of rows that follow one another."""

    count: int = 0
    cases: dict[tuple[str, ...], Cases] = field(default_factory=dict)  # by rule, severity, title
    forms: Counter[FormUsed] = field(default_factory=Counter)
    columns: dict[str, None] = field(default_factory=dict)  # those seen, in their order
    surrogate_rows: list[int] = field(default_factory=list)
    _lengths: list[RowLengths] = field(default_factory=lambda: [RowLengths.of([])])
    _beginnings: list[tuple[int, str]] = field(default_factory=list)  # a first row, and lines

    @staticmethod
    def of(tokenizer: Tokenizer, rows: Sequence[CheckedRow]) -> "AuditTotals":
        totals, first = AuditTotals(len(rows)), rows[0].record.number
        for row in rows:
            totals._note(row)
        totals._lengths = [RowLengths.of([row.measured for row in rows], first)]
        totals._beginnings = [(first, "\n".join(row.beginning(tokenizer) for row in rows))]
        return totals

    def _note(self, row: CheckedRow) -> None:
        number = row.record.number
        if row.converted:
            self.forms[FormUsed(row.converted.form, tuple(row.converted.columns.items()))] += 1
        self.columns |= dict.fromkeys(row.record.fields or ())
        if row.has_surrogates:
            self.surrogate_rows.append(number)
        for found in (each for sequence in row.sequences for each in sequence.findings):
            if (key := (found.rule, found.severity, found.title)) not in self.cases:
                first = replace(found, tokens=(), remedy=None, example=None)
                self.cases[key] = Cases(first, array("i", [number]))
            elif self.cases[key].rows[-1] != number:
                self.cases[key].rows.append(number)

    def add(self, later: "AuditTotals") -> None:
        self.count += later.count
        for key, (first, rows) in later.cases.items():
            self.cases.setdefault(key, Cases(first, array("i"))).rows.extend(rows)
        self.forms.update(later.forms)
        self.surrogate_rows += later.surrogate_rows
        if len(self.columns) < _MOST_COLUMNS:
            self.columns |= later.columns
        self._lengths += later._lengths
        self._beginnings += later._beginnings

    @property
    def lengths(self) -> RowLengths:
        if len(self._lengths) > 1:
            self._lengths = [RowLengths.joined(self._lengths)]
        return self._lengths[0]

    def beginning(self, row: int) -> str:
        place = bisect_right(self._beginnings, row, key=lambda each: each[0]) - 1
        first, lines = self._beginnings[place]
        return lines.split("\n")[row - first]

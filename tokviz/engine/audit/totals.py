"""What is kept of checked rows. Totals add up, so work can be shared and shown as it grows."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import NamedTuple

from tokviz.engine.audit.conversion import Reading
from tokviz.engine.audit.ids.origin import tokens_changed
from tokviz.engine.audit.lengths import RowLengths
from tokviz.engine.audit.model_findings import is_about_the_model, is_beside_training
from tokviz.engine.audit.rows import CheckedRow
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_MOST_COLUMNS = 200
_TRIED_FOR_ORIGIN = 24  # rows of ids in each batch


class Cases(NamedTuple):
    """The rows in which a rule found the same kind of fault."""

    first: Finding
    rows: "array[int]"


class FormUsed(NamedTuple):
    reading: Reading
    columns: tuple[tuple[str, str], ...]  # each part with its column


@dataclass
class AuditTotals:
    """The lengths, forms and findings of rows that follow one another."""

    count: int = 0
    cases: dict[tuple[str, ...], Cases] = field(default_factory=dict)  # by rule, severity, title
    forms: Counter[FormUsed] = field(default_factory=Counter)
    columns: dict[str, None] = field(default_factory=dict)  # those seen, in their order
    unread: dict[str, None] = field(default_factory=dict)  # as in "the column `id`"
    of_model: dict[tuple[str, ...], Finding] = field(default_factory=dict)  # that rows brought out
    surrogate_rows: list[int] = field(default_factory=list)
    prompt_rows: "array[int]" = field(default_factory=lambda: array("i"))  # which have no answer
    id_rows: "array[int]" = field(default_factory=lambda: array("i"))
    # Tokens that are "padding", and of given ids, those "tried" and "changed" by encoding again.
    tokens: Counter[str] = field(default_factory=Counter)
    _lengths: list[RowLengths] = field(default_factory=lambda: [RowLengths.of([])])
    _beginnings: list[tuple[int, str]] = field(default_factory=list)  # a first row, and lines

    @staticmethod
    def of(tokenizer: Tokenizer, rows: Sequence[CheckedRow]) -> "AuditTotals":
        totals, first = AuditTotals(len(rows)), rows[0].record.number
        for row in rows:
            totals._note(row)
        for number in totals.id_rows[:_TRIED_FOR_ORIGIN]:
            ids = rows[number - first].sequences[0].ids
            assert ids is not None
            changed, tried = tokens_changed(tokenizer, ids)
            totals.tokens.update(changed=changed, tried=tried)
        totals._lengths = [RowLengths.of(rows, first)]
        totals._beginnings = [(first, "\n".join(row.beginning(tokenizer) for row in rows))]
        return totals

    def _note(self, row: CheckedRow) -> None:
        number = row.record.number
        if converted := row.converted:
            self.forms[FormUsed(converted.reading, tuple(converted.columns.items()))] += 1
            if not converted.reading.learned:
                self.prompt_rows.append(number)
            elif converted.reading.kind == "ids":
                self.id_rows.append(number)
                self.tokens["padding"] += row.measured.padding
        self.columns |= dict.fromkeys(row.record.fields or ())
        self.unread |= dict.fromkeys(row.unread)
        if row.has_surrogates:
            self.surrogate_rows.append(number)
        for found in filterfalse(is_beside_training, row.all_findings):
            key = (found.rule, found.severity, found.title)
            if is_about_the_model(found):
                if key not in self.of_model:
                    self.of_model[key] = replace(found, tokens=(), remedy=None, example=None)
            elif key not in self.cases:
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
        self.prompt_rows += later.prompt_rows
        self.id_rows += later.id_rows
        self.tokens.update(later.tokens)
        self.of_model = later.of_model | self.of_model
        if len(self.unread) < _MOST_COLUMNS:
            self.unread |= later.unread
        if len(self.columns) < _MOST_COLUMNS:
            self.columns |= later.columns
        self._lengths += later._lengths
        self._beginnings += later._beginnings

    @property
    def kinds(self) -> set[str]:
        return {form.reading.kind for form in self.forms}

    @property
    def lengths(self) -> RowLengths:
        if len(self._lengths) > 1:
            self._lengths = [RowLengths.joined(self._lengths)]
        return self._lengths[0]

    def beginning(self, row: int) -> str:
        place = bisect_right(self._beginnings, row, key=lambda each: each[0]) - 1
        first, lines = self._beginnings[place]
        return lines.split("\n")[row - first]

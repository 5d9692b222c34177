"""The rows of an audit, as the model gets them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import overload

from tokviz.engine.audit.rows import CheckedRow
from tokviz.engine.audit.sequences import TrainedTokens
from tokviz.engine.audit.trained_rows import AuditedRows, packed_tokens, trained_tokens
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.pages.trained_html import notebook_picture

_AT_ONCE = 50  # rows or packed rows that are read together, as a loop will ask for the next


class AuditedRow:
    """What a model gets of one row. Made by `AuditReport.row`. A notebook draws it.

    Attributes:
        ids: An array of the ids after the cut. Of a pair, those with the chosen answer.
        labels: The ids, with -100 where nothing is learned. They are not shifted.
        rejected: For a pair, the same for the rejected answer, and otherwise None.

    >>> row = tokviz.audit(tokviz.load(), [{"prompt": "the", "completion": " cat"}]).row(0)
    >>> row.ids.tolist(), row.labels.tolist()
    ([462, 6153], [-100, 6153])
    """

    def __init__(self, tokenizer: Tokenizer, sides: dict[str, TrainedTokens]) -> None:
        self._tokenizer, self._sides = tokenizer, sides
        (_, own), *others = sides.items()
        self.ids, self.labels = own.ids, own.labels
        self.rejected = AuditedRow(tokenizer, dict(others)) if others else None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<AuditedRow of {len(self):,} tokens, {(self.labels >= 0).sum():,} trained>"

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        return notebook_picture(self._tokenizer, self._sides)


class RowFinder:
    """Reads rows again when they are asked for, and keeps the last ones."""

    def __init__(self, rows: AuditedRows, verdict: Verdict) -> None:
        self._rows, self._verdict, self._tokenizer = rows, verdict, rows.given.tokenizer
        self._rows_from = lru_cache(maxsize=1)(self._read_rows)
        self._packs_from = lru_cache(maxsize=1)(self._read_packs)

    def _read_rows(self, first: int) -> dict[int, CheckedRow]:
        return self._rows.checked(range(self._verdict.audit.totals.count)[first : first + _AT_ONCE])

    def _read_packs(self, first: int) -> dict[int, CheckedRow]:
        packs = self._verdict.packs[first : first + _AT_ONCE]
        return self._rows.checked([stretch.row for pack in packs for stretch in pack])

    def row(self, number: int) -> AuditedRow:
        verdict, checked = self._verdict, self._rows_from(number - number % _AT_ONCE)[number]
        name = f"Row {verdict.row_name(number)}"
        if checked.measured.ids is None:
            raise TokvizError(f"{name} has no tokens. {checked.measured.findings[0].message}")
        titles = [name] if len(checked.sequences) == 1 else [f"{name}, chosen", f"{name}, rejected"]
        sides = (trained_tokens(s, verdict.max_length, verdict.trl) for s in checked.sequences)
        return AuditedRow(self._tokenizer, dict(zip(titles, sides, strict=True)))

    def packed_row(self, number: int) -> AuditedRow:
        verdict, pack = self._verdict, self._verdict.packs[number]
        assert verdict.trl
        names = {stretch.row: verdict.row_name(stretch.row) for stretch in pack}
        tokens = packed_tokens(
            pack, self._packs_from(number - number % _AT_ONCE), names, verdict.trl
        )
        return AuditedRow(self._tokenizer, {f"Packed row {number + 1:,}": tokens})


class PackedRows(Sequence[AuditedRow]):
    """The packed rows, each of which is put together when it is asked for."""

    def __init__(self, finder: RowFinder, count: int) -> None:
        self._finder, self._numbers = finder, range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> AuditedRow: ...

    @overload
    def __getitem__(self, index: slice) -> list[AuditedRow]: ...

    def __getitem__(self, index: int | slice) -> AuditedRow | list[AuditedRow]:
        if isinstance(index, slice):
            return list(map(self._finder.packed_row, self._numbers[index]))
        return self._finder.packed_row(self._numbers[index])

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'packed row')}>"

"""Tokens as text for other programs: Python, JSON and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Literal

Notation = Literal["Python list", "JSON", "CSV"]
# Some spreadsheets trim spaces first, and some take the full-width signs too.
_FORMULA = re.compile("[\t\r]| *[-+=@\uff0d\uff0b\uff1d\uff20]")


def csv_text(rows: Iterable[Sequence[object]], dialect: str = "excel") -> str:
    """Writes the rows as CSV.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    output = io.StringIO()
    csv.writer(output, dialect).writerows(map(inert, row) for row in rows)
    return output.getvalue()


def listed(values: Sequence[int] | Sequence[str], heading: str, notation: Notation) -> str:
    if notation == "CSV":
        return csv_text([value] for value in (heading, *values))
    return json.dumps(values, ensure_ascii=False) if notation == "JSON" else repr(list(values))

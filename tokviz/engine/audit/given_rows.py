"""Rows that a program gives, as the records that a file would hold."""

import json
from collections.abc import Iterable, Iterator, Mapping

from tokviz.engine.corpus.records import Record
from tokviz.engine.corpus.tables.base import TOO_DEEP
from tokviz.engine.corpus.tables.json_stream import checked


def records_of(rows: Iterable[object]) -> Iterator[Record]:
    for number, row in enumerate(rows):
        place = f"row {number + 1:,}"
        try:
            written = _as_json(row)
            value, problem, _ = checked(json.loads(written), written)
        except (ValueError, RecursionError):
            problem = f"holds itself, or {TOO_DEEP}"
        if problem:
            yield Record(number, None, problem, place)
            continue
        if isinstance(value, str):
            value = {"text": value}
        elif isinstance(value, list):
            value = {"input_ids" if value and isinstance(value[0], int) else "messages": value}
        if isinstance(value, dict):
            yield Record(number, value, None, place)
        else:
            yield Record(number, None, f"is no mapping but {type(row).__name__}", place)


def _plain(value: object) -> object:
    """Turns arrays and tensors into lists, and what has no tokens, such as an image, into None."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else None


_as_json = json.JSONEncoder(default=_plain, skipkeys=True, ensure_ascii=False).encode

"""Rows that a program gives, as the records that a file would hold."""

import json
import pickle
import weakref
from array import array
from collections.abc import Iterable, Iterator, Mapping
from tempfile import SpooledTemporaryFile

from tokviz.engine.corpus.records import Record
from tokviz.engine.corpus.tables.base import TOO_DEEP
from tokviz.engine.corpus.tables.json_stream import checked

_IN_MEMORY = 2**25  # bytes


class KeptRows:
    """Keeps the records of rows that are in no file, so that each can be looked at later.

    The rows themselves may come from a generator, or be changed by then.
    """

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - closed with this object
        self._starts = array("q")
        weakref.finalize(self, self._file.close)

    def keeping(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._starts.append(self._file.tell())
            pickle.dump(tuple(record), self._file)
            yield record

    def __getitem__(self, number: int) -> Record:
        self._file.seek(self._starts[number])
        return Record(*pickle.load(self._file))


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
            value = {
                "input_ids" if value and isinstance(value[0], int | float) else "messages": value
            }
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

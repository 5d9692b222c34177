"""Reads files of bare ids, as pretraining uses them, as a record for each document."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from tokviz.engine.common.arrays import Integers
from tokviz.engine.common.errors import Damaged, TokvizError, reading
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.corpus.folders import holds_records
from tokviz.engine.corpus.records import FileIdentity, FileRecords, Record, record_files
from tokviz.engine.corpus.sources import Corpus, SourceFile

IdType = Literal["uint16", "uint32", "int32", "int64"]
FORM = "token shard"
LONGEST_DOCUMENT = 500_000  # ids
_BLOCK = 2**22  # ids that are searched at a time
_HEADER_MARKS, _HEADER_BYTES = (20240520, 20240801), 1024  # of llm.c's shards


def is_shard(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".bin")


def shards_in(corpus: Corpus) -> list[SourceFile]:
    """Lists the corpus's shards, provided that it has no other records."""
    files = record_files(corpus)
    shards = [each for each in files if is_shard(each.path)]
    others = (each for each in files if not is_shard(each.path))
    if shards and any(not each.in_folder or holds_records(each.path) for each in others):
        return []
    return shards


class ShardReader:
    """Reads as `RecordReader` does. A document ends with the first of `end_ids` that a file has."""

    def __init__(
        self,
        shards: list[SourceFile],
        id_type: IdType | None,
        end_ids: Sequence[int],
        report: Report = silent,
    ) -> None:
        self._shards, self._id_type, self._end_ids, self._report = shards, id_type, end_ids, report
        self.files: list[FileRecords] = []
        self.notes: list[str] = []

    def records(self) -> Iterator[Record]:
        count = 0
        for done, source in enumerate(self._shards):
            self._report(Progress(f"Reading {source.name}", done, len(self._shards)))
            identity, splits = FileIdentity.of(source.path), ((count, source.split),)
            self.files.append(FileRecords(source, FORM, count, identity, (), splits))
            for record in self.records_of(self.files[-1]):
                count += 1
                yield record

    def records_of(self, file: FileRecords, start: int = 0) -> Iterator[Record]:
        """Yields a file's documents, but for the first `start`."""
        ids = self._ids(file.source.path)
        documents = iter(ids) if ids.ndim == 2 else self._documents(ids)
        for number, document in islice(enumerate(documents), start, None):
            place = f"{file.source.name} document {number + 1:,}"
            if len(document) > LONGEST_DOCUMENT:
                problem = f"has no end token in {LONGEST_DOCUMENT:,} ids"
                yield Record(file.first + number, None, problem, place)
            else:
                yield Record(file.first + number, {"input_ids": document.tolist()}, None, place)

    def _ids(self, path: Path) -> Integers:
        with reading(path):
            try:
                if path.suffix.lower() == ".npy":
                    ids: Integers = np.lib.format.open_memmap(path, "r")
                elif not self._id_type:
                    raise TokvizError(
                        f"{path} does not say how large its ids are. State their type, such as "
                        "uint16 or uint32: with --dtype, with dtype=, or under Columns."
                    )
                else:
                    has_header = np.isin(np.fromfile(path, "<i4", 1), _HEADER_MARKS).any()
                    ids = np.memmap(path, self._id_type, "r", _HEADER_BYTES if has_header else 0)
            except ValueError as error:
                raise TokvizError(
                    f"Cannot read {path}: it is no array of ids ({str(error).rstrip('.')}). Check "
                    "the type of its ids, or write it again."
                ) from None
            if ids.dtype.kind not in "iu" or ids.ndim not in (1, 2):
                raise Damaged(f"it holds {ids.dtype} in {ids.ndim} dimensions, and no ids")
        return np.asarray(ids)

    def _documents(self, ids: Integers) -> Iterator[Integers]:
        end = next((each for each in self._end_ids if (ids[:_BLOCK] == each).any()), -1)
        start = 0
        for block in range(0, len(ids), _BLOCK):
            stops = np.flatnonzero(ids[block : block + _BLOCK] == end) + block + 1
            edges = [start, *stops.tolist()]
            # A file that puts the token before each document has nothing before its first.
            yield from (ids[a:b] for a, b in pairwise(edges) if b > 1)
            start = edges[-1] if edges[-1] > 1 else 0
        if start < len(ids):
            yield ids[start:]

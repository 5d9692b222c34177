"""Reads files of bare ids, as pretraining uses them, as a record for each document."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal, get_args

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
_SAMPLED = 2**16  # bytes, by which the type of the ids is judged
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
        highest_id: int,
        report: Report = silent,
    ) -> None:
        self._shards, self._id_type, self._end_ids, self._report = shards, id_type, end_ids, report
        self._highest_id = highest_id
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
        head, name = ids.flat[:_BLOCK], file.source.name
        end = next((each for each in self._end_ids if (head == each).any()), -1)
        documents = iter(ids) if ids.ndim == 2 else _documents(ids, end)
        for number, document in islice(enumerate(documents), start, None):
            place, problem = f"{name} document {number + 1:,}", None
            if len(document) > LONGEST_DOCUMENT:
                problem = f"has no end token in {LONGEST_DOCUMENT:,} ids"
                if not document[-LONGEST_DOCUMENT:].any():
                    problem = "ends in a long run of zeros, as an unfilled array does"
                yield Record(file.first + number, None, problem, place)
                continue
            if self._end_ids and end < 0 and not number:
                problem = f"{name} has no end token in {len(head):,} ids, so no document ends."
            yield Record(file.first + number, {"input_ids": document.tolist()}, problem, place)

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
                    offset = _HEADER_BYTES if has_header else 0
                    self._require_right_type(path, self._id_type, offset)
                    ids = np.memmap(path, self._id_type, "r", offset)
            except ValueError as error:
                raise TokvizError(
                    f"Cannot read {path}: it is no array of ids ({str(error).rstrip('.')}). Check "
                    "the type of its ids, or write it again."
                ) from None
            if ids.dtype.kind not in "iu" or ids.ndim not in (1, 2):
                raise Damaged(f"it holds {ids.dtype} in {ids.ndim} dimensions, and no ids")
        if (most := np.iinfo(ids.dtype).max) < self._highest_id:
            raise TokvizError(
                f"{path} holds {ids.dtype}, which ends at {most:,}, and this tokenizer's ids go up "
                f"to {self._highest_id:,}, so they would have wrapped round. Write it again as "
                "uint32, or audit with the tokenizer that made it."
            )
        return np.asarray(ids)

    def _require_right_type(self, path: Path, stated: IdType, offset: int) -> None:
        """Refuses a type in which the file's start is no ids, if in another it is."""
        sample = np.fromfile(path, np.uint8, _SAMPLED, offset=offset)
        sample = sample[: len(sample) // 8 * 8]
        if len(sample) < 32:
            return

        def fits(id_type: str) -> bool:
            ids = sample.view(id_type)
            # Too narrow a type makes every second id the upper half of the one before.
            are_halves = np.median(ids[1::2]) < 4 <= np.median(ids[::2])
            return bool(not are_halves and 0 <= np.median(ids) <= self._highest_id)

        if not fits(stated) and (right := next(filter(fits, get_args(IdType)), None)):
            raise TokvizError(
                f"The ids of {path} read as {right}, and not as {stated}. State that type: with "
                f"--dtype {right}, with dtype=, or under Columns."
            )


def _documents(ids: Integers, end: int) -> Iterator[Integers]:
    start = 0
    for block in range(0, len(ids), _BLOCK):
        stops = np.flatnonzero(ids[block : block + _BLOCK] == end) + block + 1
        # Three or more end tokens in a row are padding, and stay with their document.
        before, after, further = (ids.take(stops + n, mode="clip") == end for n in (-2, 0, 1))
        stops = stops[~(after & (before | further))]
        edges = [start, *stops.tolist()]
        # A file that puts the token before each document has nothing before its first.
        yield from (ids[a:b] for a, b in pairwise(edges) if b > 1)
        start = edges[-1] if edges[-1] > 1 else 0
    if start < len(ids):
        yield ids[start:]

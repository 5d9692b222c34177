"""Streams a corpus past several tokenizers, on all the cores if it is large."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tokviz.engine.arrays import IntArray
from tokviz.engine.bulk.counting import stretches
from tokviz.engine.compression.tally import Tallier, Tally
from tokviz.engine.errors import TokvizError
from tokviz.engine.parallel import map_in_processes, process_count
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.text.corpus import Corpus, CorpusReader, lines_in
from tokviz.engine.tokenizer import Tokenizer

Unit = tuple[str, list[tuple[str, str]]]  # a file's name, and some parts of its texts
_FIRST_LENGTH = 2**15
_UNIT_LENGTH = 2**21
_BETWEEN_PREVIEWS = 1.0  # seconds
_ALONE_LENGTH = 2**21  # so much is done here first, as starting processes takes a second


@dataclass(frozen=True, eq=False)
class Measure:
    tokenizer: str
    vocab_size: int
    unk_id: int | None
    sizes: IntArray  # those that the vocabulary can be cut to; for other models than BPE, its own
    files: dict[str, Tally]
    total: Tally
    notes: list[str]  # on the files
    whole: bool  # as against of the corpus's start alone
    share: float  # of the corpus
    counted_by: str = "tokviz"

    def tokens_by_size(self, tally: Tally) -> IntArray:
        saved = np.zeros(len(self.sizes), np.int64)
        saved[list(tally.savings)] = list(tally.savings.values())
        return np.array(tally.ids.total() + saved.sum() - np.cumsum(saved))


def measure(
    tokenizers: Sequence[Tokenizer], corpus: Corpus, by_line: bool = False, report: Report = silent
) -> tuple[list[Measure], list[str]]:
    """Each tokenizer's measure of the whole corpus, and notes on the files."""
    runs = (measurements(tokenizer, corpus, by_line, report) for tokenizer in tokenizers)
    results = [next(each for each in run if each.whole) for run in runs]
    return results, results[-1].notes if results else []


def measurements(
    tokenizer: Tokenizer, corpus: Corpus, by_line: bool = False, report: Report = silent
) -> Iterator[Measure]:
    """A measure of the corpus's start, then about one a second, and last that of the whole.

    No special tokens are added. Each text counts as if encoded whole, or else `by_line`.
    """
    run, due = _Run(tokenizer, corpus, by_line, report), 0.0
    while run.advance():
        if time.monotonic() >= due:
            yield run.measure()
            due = time.monotonic() + _BETWEEN_PREVIEWS
    result = run.measure(finished=True)
    if not result.total.bytes:
        raise TokvizError(" ".join(["There is no text to measure. Choose some.", *result.notes]))
    yield result


class _Run:
    def __init__(self, tokenizer: Tokenizer, corpus: Corpus, by_line: bool, report: Report) -> None:
        self._tokenizer, self._report, self._share = tokenizer, report, 0.0
        self.reader = CorpusReader(corpus, self._relabel)
        self._files: dict[str, Tally] = defaultdict(Tally)
        self._total = Tally()
        self._size = 0
        self._units = _units(tokenizer, self.reader, by_line)

    @cached_property
    def _tallier(self) -> Tallier:
        return Tallier(self._tokenizer)

    @cached_property
    def _tallies(self) -> Iterator[tuple[str, Tally]]:
        return _tallies(self._tokenizer, self._tallier, self._units)

    def _relabel(self, progress: Progress) -> None:
        self._size = progress.total
        self._report(replace(progress, label=f"Measuring {self._tokenizer.meta.name}"))

    def advance(self) -> bool:
        for file, tally in self._tallies:
            self._files[file] += tally
            self._total += tally
            return True
        return False

    def measure(self, finished: bool = False) -> Measure:
        tokenizer, levels = self._tokenizer, self._tallier.levels
        return Measure(
            tokenizer.meta.name,
            tokenizer.vocab_size,
            tokenizer.model.unk_id,
            levels.sizes if levels else np.array([tokenizer.vocab_size]),
            dict(self._files) if finished else deepcopy(dict(self._files)),
            deepcopy(self._total),
            self.reader.notes,
            finished,
            1.0 if finished else min(self._total.bytes / max(self._size, 1), 0.99),
        )


def _units(tokenizer: Tokenizer, reader: CorpusReader, by_line: bool) -> Iterator[Unit]:
    current, parts, size, room = "", list[tuple[str, str]](), 0, _FIRST_LENGTH
    for name, chunks in reader.texts():
        if by_line:
            own: Iterable[tuple[str, str]] = (
                ("", line.removesuffix("\r")) for line in lines_in(chunks)
            )
        else:
            own = stretches(tokenizer, chunks, min(_FIRST_LENGTH, _UNIT_LENGTH))
        for part in own:
            if parts and (name != current or size >= min(room, _UNIT_LENGTH)):
                yield current, parts
                parts, size, room = [], 0, room + 3 * size
            current, size = name, size + len(part[1]) + 1
            parts.append(part)
    if parts:
        yield current, parts


def _tallies(
    tokenizer: Tokenizer, tallier: Tallier, units: Iterator[Unit]
) -> Iterator[tuple[str, Tally]]:
    done = 0
    for name, parts in units:
        yield name, (tally := tallier.tally(parts))
        done += tally.characters
        if done >= _ALONE_LENGTH and process_count() > 1:
            yield from map_in_processes(partial(_unit_tallier, tokenizer), units)


def _unit_tallier(tokenizer: Tokenizer) -> Callable[[Unit], tuple[str, Tally]]:
    tallier = Tallier(tokenizer)

    def tally(unit: Unit) -> tuple[str, Tally]:
        name, parts = unit
        return name, tallier.tally(parts)

    return tally

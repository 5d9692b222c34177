"""Streams a corpus past several tokenizers, on all the cores if it is large."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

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
_UNIT_LENGTH = 2**21
_ALONE_LENGTH = 2**21  # so much is done here first, as starting processes takes a second


@dataclass(frozen=True, eq=False)
class Measure:
    tokenizer: str
    vocab_size: int
    unk_id: int | None
    sizes: IntArray  # those that the vocabulary can be cut to; for other models than BPE, its own
    files: dict[str, Tally]
    total: Tally

    def tokens_by_size(self, tally: Tally) -> IntArray:
        saved = np.zeros(len(self.sizes), np.int64)
        saved[list(tally.savings)] = list(tally.savings.values())
        return np.array(tally.ids.total() + saved.sum() - np.cumsum(saved))


def measure(
    tokenizers: Sequence[Tokenizer], corpus: Corpus, by_line: bool = False, report: Report = silent
) -> tuple[list[Measure], list[str]]:
    """No special tokens are added. Each text counts as if encoded whole, or else `by_line`.

    Also gives notes on the files.
    """
    results, notes = [], []
    for tokenizer in tokenizers:
        name = tokenizer.meta.name

        def relabel(progress: Progress, name: str = name) -> None:
            report(Progress(f"Measuring {name}", progress.done, progress.total))

        reader, tallier = CorpusReader(corpus, relabel), Tallier(tokenizer)
        files: dict[str, Tally] = defaultdict(Tally)
        total = Tally()
        for file, tally in _tallies(tokenizer, tallier, _units(tokenizer, reader, by_line)):
            files[file] += tally
            total += tally
        sizes = tallier.levels.sizes if tallier.levels else np.array([tokenizer.vocab_size])
        results.append(
            Measure(name, tokenizer.vocab_size, tokenizer.model.unk_id, sizes, dict(files), total)
        )
        notes = reader.notes
        if not total.bytes:
            raise TokvizError(" ".join(["There is no text to measure. Choose some.", *notes]))
    return results, notes


def _units(tokenizer: Tokenizer, reader: CorpusReader, by_line: bool) -> Iterator[Unit]:
    current, parts, size = "", list[tuple[str, str]](), 0
    for name, chunks in reader.texts():
        if by_line:
            own: Iterable[tuple[str, str]] = (
                ("", line.removesuffix("\r")) for line in lines_in(chunks)
            )
        else:
            own = stretches(tokenizer, chunks)
        for part in own:
            if parts and (name != current or size >= _UNIT_LENGTH):
                yield current, parts
                parts, size = [], 0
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

"""Streams a corpus past several tokenizers, on all the cores if it is large."""

import multiprocessing
import os
import signal
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from threading import Thread

import numpy as np

from tokviz.engine.arrays import IntArray
from tokviz.engine.bulk.counting import stretches
from tokviz.engine.compression.tally import Tallier, Tally
from tokviz.engine.errors import TokvizError
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.text.corpus import Corpus, CorpusReader, lines_in
from tokviz.engine.tokenizer import Tokenizer

Unit = tuple[str, list[tuple[str, str]]]  # a file's name, and some parts of its texts
_UNIT_LENGTH = 2**21
_ALONE_LENGTH = 2**21  # so much is done here first, as starting processes takes a second
_MOST_PROCESSES = 8
_tallier: Tallier  # of a helping process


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
    processes, done = min(os.cpu_count() or 1, _MOST_PROCESSES), 0
    for name, parts in units:
        yield name, (tally := tallier.tally(parts))
        done += tally.characters
        if done >= _ALONE_LENGTH and processes > 1:
            yield from _shared_out(tokenizer, units, processes)


def _shared_out(
    tokenizer: Tokenizer, units: Iterator[Unit], processes: int
) -> Iterator[tuple[str, Tally]]:
    """Only a few units wait at a time, so that memory does not grow with the corpus."""
    waiting: deque[tuple[str, Future[Tally]]] = deque()
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(processes, context, _start_helper, (tokenizer,))
    try:
        for name, parts in units:
            waiting.append((name, pool.submit(_help, parts)))
            if len(waiting) > 2 * processes:
                name, oldest = waiting.popleft()
                yield name, oldest.result()
        yield from ((name, future.result()) for name, future in waiting)
    except BrokenProcessPool:
        raise TokvizError(
            "A measuring process ended early, perhaps for lack of memory. Try smaller files."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_helper(tokenizer: Tokenizer) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    global _tallier
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
    _tallier = Tallier(tokenizer)


def _help(parts: list[tuple[str, str]]) -> Tally:
    return _tallier.tally(parts)

"""Measures a corpus with a tokenizer, and tells how far it has come."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.garbage import return_free_memory
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.encoding.corpus_scan import CorpusScan, scan_corpus
from tokviz.engine.kernel.compiling import ANNOUNCEMENT
from tokviz.engine.stats.tally import Tallier, Tallies, Tally
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_BETWEEN_MEASURES = 1.0  # seconds


@dataclass(frozen=True, eq=False)
class Measure:
    tokenizer: str
    vocab_size: int
    unk_id: int | None
    sizes: IntArray  # those that the vocabulary can be cut to; for other models than BPE, its own
    tokens_by_size: IntArray
    files: dict[str, Tally]
    total: Tally
    notes: list[str]  # on the files
    whole: bool  # as against of the corpus's start alone
    share: float  # of the corpus


def measure(
    tokenizers: Sequence[Tokenizer], corpus: Corpus, by_line: bool = False, report: Report = silent
) -> tuple[list[Measure], list[str]]:
    """Gives each tokenizer's measure of the whole corpus, and notes on the files."""
    runs = (measurements(tokenizer, corpus, by_line, report) for tokenizer in tokenizers)
    results = [next(each for each in run if each.whole) for run in runs]
    return results, results[-1].notes if results else []


def measurements(
    tokenizer: Tokenizer, corpus: Corpus, by_line: bool = False, report: Report = silent
) -> Iterator[Measure]:
    """Yields a measure of the corpus's start, then about one a second, and last the whole.

    No special tokens are added. Each text counts as if encoded whole, or else `by_line`.
    """

    def relabel(progress: Progress) -> None:
        if progress.label != ANNOUNCEMENT:
            progress = replace(progress, label=f"Measuring {tokenizer.meta.name}")
        report(progress)

    tallier, due = Tallier(tokenizer), 0.0
    sizes = tallier.levels.sizes if tallier.levels else np.array([tokenizer.vocab_size])
    run = scan_corpus(tokenizer, corpus, tallier, Tallies(), relabel, by_line=by_line)
    for _ in run:
        if time.monotonic() >= due and not run.is_done:
            yield _measure(tokenizer, sizes, run, whole=False)
            return_free_memory()  # the files' small tallies lie scattered among freed batches
            due = time.monotonic() + _BETWEEN_MEASURES
    result = _measure(tokenizer, sizes, run, whole=True)
    if not result.total.bytes:
        raise TokvizError(" ".join(["There is no text to measure. Choose some.", *result.notes]))
    yield result


def _measure(
    tokenizer: Tokenizer, sizes: IntArray, run: CorpusScan[Tallies], *, whole: bool
) -> Measure:
    total, saved = run.sum.total, np.zeros(len(sizes), np.int64)
    saved[run.sum.savings.values] = run.sum.savings.counts
    return Measure(
        tokenizer.meta.name,
        tokenizer.vocab_size,
        tokenizer.model.unk_id,
        sizes,
        total.ids.total() + saved.sum() - np.cumsum(saved),
        dict(run.sum.files),
        total,
        run.reader.notes,
        whole,
        1.0 if whole else min(total.bytes / max(run.size, 1), 0.99),
    )

"""One pass over a corpus that encodes it and adds something up.

The first batch is done at once by the plain loop, so that there is soon something to show. The rest
of a large corpus goes to the kernel on all the cores: in threads, or in processes where much of
the pipeline runs in Python.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Generic, Protocol, Self, TypeVar

from tokviz.engine.common.parallel import map_in_processes
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.corpus.corpus import Corpus, CorpusReader, NamedText
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.batches import CorpusBatch, batches
from tokviz.engine.encoding.plain_split import SplitBatch
from tokviz.engine.tokenizer.tokenizer import Tokenizer

COUNTED_BY = "tokviz"  # for the key `counted_by` of the commands' JSON
_FEWEST_SHARED_BYTES = 10_000_000  # starting processes takes two seconds


class Addable(Protocol):
    def update(self, other: Self, /) -> None: ...


Sum = TypeVar("Sum", bound=Addable)
Summer = Callable[[CorpusBatch, SplitBatch], Sum]


class CorpusScan(Generic[Sum]):
    """A pass that is under way. Each step of iterating over it adds one batch to `sum`."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        corpus: Corpus,
        summer: Summer[Sum],
        zero: Sum,
        report: Report,
        by_line: bool,
    ) -> None:
        self._tokenizer, self._corpus, self._by_line = tokenizer, corpus, by_line
        self._summer, self._report = summer, report
        self._file_bytes = 0
        self.reader = CorpusReader(corpus, self._note_progress)
        self.sum = zero
        self.is_done = False  # known before the last step ends only if the corpus is small

    def _note_progress(self, progress: Progress) -> None:
        self._file_bytes = progress.total
        self._report(progress)

    @property
    def size(self) -> int:
        """Gives the bytes of the corpus, as far as they are known without reading it."""
        sources = self._corpus.sources if isinstance(self._corpus.sources, Sequence) else ()
        texts = (each.text if isinstance(each, NamedText) else each for each in sources)
        return self._file_bytes + sum(len(text) for text in texts if isinstance(text, str))

    def __iter__(self) -> Iterator[None]:
        for part in self._parts():
            self.sum.update(part)
            yield

    def _parts(self) -> Iterator[Sum]:
        tokenizer, work, length = self._tokenizer, 0, 0
        rest = batches(tokenizer, self.reader, self._by_line)
        for batch in rest:
            work += tiers.work_in(text for _, text in batch.segments)
            whole_work = max(self.size, work) if length else work
            splitter = tiers.splitter_for(tokenizer, whole_work, self._report)
            add_up = partial(_add_up, tokenizer, self._summer, splitter)
            if length and splitter.frees_the_gil:
                yield from splitter.map(add_up, chain([batch], rest))
            elif length and max(self.size, length) >= _FEWEST_SHARED_BYTES:
                prepare = partial(_prepare, tokenizer, self._summer)
                yield from map_in_processes(prepare, chain([batch], rest))
            else:
                self.is_done = batch.is_last
                yield from splitter.map(add_up, [batch])
                length += batch.length


def scan_corpus(
    tokenizer: Tokenizer,
    corpus: Corpus,
    summer: Summer[Sum],
    zero: Sum,
    report: Report,
    *,
    by_line: bool = False,
) -> CorpusScan[Sum]:
    """Begins a pass that adds to `zero` what `summer` makes of each batch.

    `summer` may be pickled, or called from several threads at once. No special tokens are added.
    Each text counts as if encoded whole, or else `by_line`.
    """
    return CorpusScan(tokenizer, corpus, summer, zero, report, by_line)


def _add_up(
    tokenizer: Tokenizer, summer: Summer[Sum], splitter: tiers.Splitter, batch: CorpusBatch
) -> Sum:
    with splitter.split(tokenizer, batch.segments, "parse", locate=False) as split:
        return summer(batch, split)


def _prepare(tokenizer: Tokenizer, summer: Summer[Sum]) -> Callable[[CorpusBatch], Sum]:
    return partial(_add_up, tokenizer, summer, tiers.splitter_for(tokenizer, tiers.LARGE_JOB))

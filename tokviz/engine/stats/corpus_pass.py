"""One pass over a corpus that encodes it and adds something up, by the quickest sound means.

A small corpus is done in this process, and a large one on all the cores. There gigatoken gives the
ids, if it is installed and loading it pays. Should it ever fail, the pass begins again without it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Generic, Protocol, Self, TypeVar

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.parallel import (
    WorkerEnded,
    can_start_processes,
    map_in_processes,
    process_count,
)
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.corpus.corpus import Corpus, CorpusReader, NamedText
from tokviz.engine.encoding.batches import Batch, batches
from tokviz.engine.encoding.words import ids_of_stretches, ids_of_texts
from tokviz.engine.stats import compiled
from tokviz.engine.tokenizer.tokenizer import Tokenizer

OWN_ENGINE = "tokviz"
_FEWEST_SHARED_BYTES = 6_000_000  # starting processes takes a second
_MOST_PROCESSES = 4  # each holds the vocabulary and a batch's arrays


class Addable(Protocol):
    def update(self, other: Self, /) -> None: ...


Sum = TypeVar("Sum", bound=Addable)
Summer = Callable[[Batch, list[IntArray]], Sum]  # is given the ids of each stretch


class CorpusPass(Generic[Sum]):
    """`summer` may be pickled, for other processes. `zero` makes the sum of no text.

    No special tokens are added. Each text counts as if encoded whole, or else `by_line`.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        corpus: Corpus,
        summer: Summer[Sum],
        zero: Callable[[], Sum],
        report: Report,
        *,
        by_line: bool = False,
    ) -> None:
        self._tokenizer, self._corpus, self._by_line = tokenizer, corpus, by_line
        self._summer, self._zero, self._report = summer, zero, report
        self._file_bytes = 0
        self._reset()

    def _reset(self) -> None:
        self.reader = CorpusReader(self._corpus, self._note_progress)
        self.sum, self.counted_by = self._zero(), OWN_ENGINE
        self.is_done = False  # known before the last step ends only if the corpus is small

    def _note_progress(self, progress: Progress) -> None:
        self._file_bytes = progress.total
        self._report(progress)

    @property
    def size(self) -> int:
        """About how many bytes the corpus has, as far as that is known without reading it."""
        sources = self._corpus.sources if isinstance(self._corpus.sources, Sequence) else ()
        texts = (each.text if isinstance(each, NamedText) else each for each in sources)
        return self._file_bytes + sum(len(text) for text in texts if isinstance(text, str))

    def steps(self) -> Iterator[None]:
        """Each adds one batch to `sum`."""
        try:
            yield from self._steps(may_compile=True)
        except compiled.Unreliable:
            self._reset()
            yield from self._steps(may_compile=False)

    def _steps(self, *, may_compile: bool) -> Iterator[None]:
        for engine, part in self._parts(may_compile):
            self.sum.update(part)
            if engine != OWN_ENGINE:
                self.counted_by = engine
            yield

    def _suits_compiled(self) -> bool:
        return compiled.pays(self._tokenizer, self.size) and _can_be_read_again(self._corpus)

    def _parts(self, may_compile: bool) -> Iterator[tuple[str, Sum]]:
        prepare = partial(_batch_worker, self._tokenizer, self._summer)
        rest = batches(self._tokenizer, self.reader, self._by_line)
        work_here, done = prepare(False), 0
        for batch in rest:
            if done and max(self.size, done) >= _FEWEST_SHARED_BYTES and can_start_processes():
                compiles = may_compile and self._suits_compiled()
                if compiles or process_count() > 1:
                    yield from _in_processes(prepare, compiles, chain([batch], rest))
                    return
            self.is_done = batch.is_last
            yield work_here(batch)
            done += batch.length


def _in_processes(
    prepare: Callable[[bool], Callable[[Batch], tuple[str, Sum]]],
    compiles: bool,
    rest: Iterator[Batch],
) -> Iterator[tuple[str, Sum]]:
    try:
        yield from map_in_processes(partial(prepare, compiles), rest, _MOST_PROCESSES)
    except WorkerEnded:
        if compiles:
            raise compiled.Unreliable from None
        raise


def _batch_worker(
    tokenizer: Tokenizer, summer: Summer[Sum], compiles: bool
) -> Callable[[Batch], tuple[str, Sum]]:
    encoder = compiled.load(tokenizer) if compiles else None
    engine = compiled.NAME if encoder else OWN_ENGINE
    encode = encoder or partial(ids_of_texts, tokenizer)
    return lambda batch: (engine, summer(batch, ids_of_stretches(encode, batch.stretches)))


def _can_be_read_again(corpus: Corpus) -> bool:
    """A pipe or a generator cannot."""
    return isinstance(corpus.sources, Sequence) and all(
        source.is_file() or source.is_dir() for source in corpus.sources if isinstance(source, Path)
    )

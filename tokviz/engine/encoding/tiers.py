"""Chooses how a batch of text is split and encoded. Nothing outside this folder has a say.

A small job is done by the plain loop, and never loads the compiler. A large one has three tiers:

1. The kernel splits and merges. Python only finds the added tokens and does quick rewrites.
2. The kernel finds the distinct words, only those go through the Python pipeline, and the kernel's
   model does their pieces. That is for slow pipelines, such as BERT's and T5's.
3. All text goes through the Python pipeline, and the kernel's model does the pieces. That is for a
   slow pipeline with no safe cuts, or where offsets are wanted.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakKeyDictionary

from tokviz.engine.common.parallel import map_in_threads, run_interruptibly
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.encoding.compiled_cuts import CompiledCuts, TooSlow
from tokviz.engine.encoding.compiled_models import tables_of
from tokviz.engine.encoding.compiled_split import KnownPieces, split_directly
from tokviz.engine.encoding.plain_split import PlainSplit, SplitBatch
from tokviz.engine.encoding.segments import Segment
from tokviz.engine.encoding.word_table import KnownWords, WordCuts
from tokviz.engine.kernel import cache, compiling
from tokviz.engine.pipeline import normalizers
from tokviz.engine.pipeline.added_tokens import AddedTokenMatcher, Specials
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.steps import Step
from tokviz.engine.pipeline.unicode_forms import NFC
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is measured in characters of English, of which the plain loop does two million a second.
LARGE_JOB = 1_500_000  # takes as long as loading the kernel does
_TABLES_SHARE = 0.1  # of that, for making a tokenizer's tables once the kernel is loaded
WORK_A_NEW_CHARACTER = 4  # in pieces that do not repeat, where the plain loop's cache is no help
_WORTH_A_CALL = 5_000  # once the kernel is ready for the tokenizer
_WORK_A_FURTHER_BYTE = 6  # other scripts have longer pieces, which repeat less
_MOST_KNOWN_BYTES = 2**22  # of pieces or words, for each thread. Their tokens take ten times that


def work_in(texts: Iterable[str]) -> int:
    """Estimates the plain loop's work, and stops counting once it is a large job."""
    work = 0
    for text in texts:
        work += len(text)
        if work < LARGE_JOB and not text.isascii():
            work += _WORK_A_FURTHER_BYTE * (len(text.encode()) - len(text))
        if work >= LARGE_JOB:
            break
    return work


def kernel_pays(work: int, report: Report = silent) -> bool:
    """Tells whether a job is large. If so, loads the kernel, and reports any compiling."""
    if work >= LARGE_JOB and not compiling.is_loaded():
        if not cache.is_sound():
            report(Progress(compiling.ANNOUNCEMENT))
        run_interruptibly(compiling.load)  # the compiler's callbacks would swallow Ctrl+C
    return work >= LARGE_JOB


def compile_for_workers(report: Report) -> None:
    """Fills the cache if it is empty, so that the processes of a pool need not each compile."""
    if not cache.is_sound():
        kernel_pays(LARGE_JOB, report)


class Splitter:
    """Splits batches by the plain pipeline."""

    is_compiled = False
    frees_the_gil = False  # so that threads can share the work

    @contextmanager
    def split(
        self, tokenizer: Tokenizer, segments: Sequence[Segment], specials: Specials, *, locate: bool
    ) -> Iterator[SplitBatch]:
        """Gives a batch that is valid until the block ends."""
        yield PlainSplit(tokenizer, segments, specials, locate=locate)

    def map(self, work: Callable[[Item], Result], batches: Iterable[Item]) -> Iterator[Result]:
        """Does some work that splits each batch, on as many cores as help."""
        if not self.is_compiled:
            return map(work, batches)
        return map_in_threads(work, batches, at_once=self.frees_the_gil)


class _Memory:
    """What one thread has met. Any number of calls can use it, one after another."""

    def __init__(self, tokenizer: Tokenizer, cuts: CompiledCuts) -> None:
        self.pieces = KnownPieces(tokenizer, cuts)
        self.words: dict[Specials, KnownWords] = {}

    @property
    def is_full(self) -> bool:
        tables = [self.pieces.table, *(each.table for each in self.words.values())]
        return sum(table.byte_count for table in tables) > _MOST_KNOWN_BYTES


class _CompiledSplitter(Splitter):
    """It holds no reference to its tokenizer, so that the two are freed together."""

    is_compiled = True

    def __init__(self, tokenizer: Tokenizer) -> None:
        steps: list[Step | AddedTokenMatcher] = []
        for stage in tokenizer.stages_before_model:
            steps += [stage] if isinstance(stage, AddedTokenMatcher) else stage.steps
        self._cuts, self._idle = CompiledCuts(steps), list[_Memory]()
        is_quick = all(map(_is_quick, self._cuts.earlier_steps))
        # Words are split with some made-up text, which must not be refused.
        by_words = not is_quick and not tokenizer.model.can_refuse_text
        self._word_cuts = WordCuts(tokenizer) if by_words else None
        self.frees_the_gil = tables_of(tokenizer.model) is not None and is_quick

    @contextmanager
    def split(
        self, tokenizer: Tokenizer, segments: Sequence[Segment], specials: Specials, *, locate: bool
    ) -> Iterator[SplitBatch]:
        try:
            memory = self._idle.pop()
        except IndexError:
            memory = _Memory(tokenizer, self._cuts)
        batch: SplitBatch
        try:
            if self._word_cuts and self._word_cuts.exist and not locate:
                if specials not in memory.words:
                    memory.words[specials] = KnownWords(self._word_cuts, memory.pieces, specials)
                batch = memory.words[specials].split(tokenizer, segments)
            else:
                batch = split_directly(tokenizer, memory.pieces, segments, specials, locate=locate)
        except TooSlow:
            yield PlainSplit(tokenizer, segments, specials, locate=locate)
            return
        yield batch
        if not memory.is_full:  # after an error it is dropped too, as it may be half updated
            self._idle.append(memory)


def _is_quick(step: Step | AddedTokenMatcher) -> bool:
    """Tells whether Python does the step in one call to C for the whole text."""
    match step:
        case normalizers.Replace(pattern):
            return pattern.syntax == "literal"
        case SentencePieceNormalizer():
            return step.only_marks_spaces
        case normalizers.Prepend():
            return not step.opening_only
    return isinstance(step, AddedTokenMatcher | NFC | normalizers.Strip)


_compiled: WeakKeyDictionary[Tokenizer, Splitter] = WeakKeyDictionary()


def expect_work(tokenizer: Tokenizer, work: int, report: Report = silent) -> None:
    """Says how large a job of many small calls is. If it is large, they then use the kernel."""
    if tokenizer in _compiled:
        return
    pays = work >= _TABLES_SHARE * LARGE_JOB if compiling.is_loaded() else kernel_pays(work, report)
    if pays and has_narrow_ids(tokenizer):
        _compiled[tokenizer] = _CompiledSplitter(tokenizer)


def expect_new_texts(tokenizer: Tokenizer, texts: Iterable[str]) -> None:
    """Does what `expect_work` does, for texts whose pieces seldom repeat."""
    expect_work(tokenizer, WORK_A_NEW_CHARACTER * sum(map(len, texts)))


def splitter_for(tokenizer: Tokenizer, work: int, report: Report = silent) -> Splitter:
    """Gives the quickest splitter for so much work."""
    expect_work(tokenizer, work, report)
    if work >= min(_WORTH_A_CALL, LARGE_JOB) and tokenizer in _compiled:
        return _compiled[tokenizer]
    return Splitter()


def has_narrow_ids(tokenizer: Tokenizer, new_tokens: int = 0) -> bool:
    """Tells whether the ids fit in 32 bits, as those of all files do. Added ones may go beyond."""
    return tokenizer.highest_id + new_tokens < 2**31

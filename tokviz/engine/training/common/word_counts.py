"""Reads a corpus into what every trainer needs: each distinct word, and how often it occurs.

A word here is whatever the pipeline hands to the model in one piece.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Report
from tokviz.engine.corpus.corpus import Chunks, Corpus, CorpusReader
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.many_texts import encode_pieces
from tokviz.engine.encoding.piece_counts import PieceCounts, count_pieces
from tokviz.engine.encoding.segments import Segment, segments_of
from tokviz.engine.models.base import Model
from tokviz.engine.stats.metrics import Loss
from tokviz.engine.stats.text_counts import TextCounter
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.count_lists import read_count_list
from tokviz.engine.training.common.mixture import divided, pooled, require_parallel
from tokviz.engine.training.common.options import TrainingOptions

_SAMPLE_LENGTH = 1200
_MOST_WAITING = 500  # held-out segments, which are counted many at a time
# What fits on a slide.
_MOST_SHOWN_WORDS, _MOST_SHOWN_CHARACTERS = 20, 200
_FREQUENT_WORDS, _FREQUENT_LENGTHS = 8, range(4, 17)


POOLED = ""  # the name of the one source of a corpus that is not read by source
BySource = dict[str, PieceCounts]


@dataclass(frozen=True)
class CountedCorpus:
    training: PieceCounts  # all the sources, each as often as it weighs
    unweighted: PieceCounts
    sources: BySource  # for equal cost, each by itself; otherwise `training` alone
    held_out: BySource
    parallel: BySource
    losses: "TextLosses"
    sample: str  # the beginning of the training text
    notes: list[str]
    shown_words: dict[str, int]  # all the words if they are few, and else some frequent ones

    def loss(self, model: Model, source: str | None = None) -> str:
        """Names what is lost of a held-out source, or else of the training text, if anything."""
        loss = self.losses.by_name[source]
        if source is not None and model.unk_id is not None:
            ids = encode_pieces(model, list(self.held_out[source].pieces)).ids
            loss = replace(loss, unknown=int((ids == model.unk_id).sum()))
        return loss.reason


class TextLosses:
    """Notes whether the pipeline loses some of the training text, or of each held-out source."""

    def __init__(self, splitter: Tokenizer) -> None:
        keeps_all = splitter.is_byte_level and not splitter.normalizers
        self._counter = None if keeps_all else TextCounter(splitter)
        self.by_name: defaultdict[str | None, Loss] = defaultdict(Loss)  # None is the training text

    def add(self, name: str | None, text: str) -> None:
        if self._counter and not self.by_name[name]:
            self.by_name[name] = Loss(0, *self._counter.losses(text))


def count_words(
    corpus: Corpus,
    splitter: Tokenizer,
    options: TrainingOptions,
    held_out: Corpus | float,
    report: Report,
) -> CountedCorpus:
    """Counts the words. `held_out` is another corpus, or the share to take from each text's end."""
    share = 0.0 if isinstance(held_out, Corpus) else held_out
    if not 0 <= share < 1:
        raise TokvizError(f"The share to hold out must lie between 0 and 1, not {share}. Try 0.1.")
    if share and options.word_counts:
        raise TokvizError("Word counts have no end to hold out. Hold out another text, or nothing.")
    counter = _WordCounter(splitter, report)
    if options.word_counts:
        sources = counter.count_lists(corpus)
    else:
        sources = counter.count_training(corpus, share, apart=options.shares_among_sources)
    if isinstance(held_out, Corpus):
        counter.count_held_out(held_out)
    training = pooled(sources, options.mix)
    if not training.pieces:
        raise TokvizError(" ".join(["There is no text to train on. Choose some.", *counter.notes]))
    parallel: BySource = {}
    if options.parallel:
        parallel = counter.count_parallel(options.parallel, sources)
    return CountedCorpus(
        training,
        pooled(sources, {}) if options.mix else training,
        sources if parallel else {POOLED: training},
        {name: counts for name, counts in counter.held_out.items() if counts.bytes},
        parallel,
        counter.losses,
        counter.sample,
        list(dict.fromkeys(counter.notes)),
        _shown_words(training.pieces, splitter.split(counter.sample).for_model),
    )


class _WordCounter:
    """Reads the corpora of one run, and gathers their notes, the sample and what is held out."""

    def __init__(self, splitter: Tokenizer, report: Report) -> None:
        self._splitter, self._report = splitter, report
        self.sample, self.notes, self.losses = "", list[str](), TextLosses(splitter)
        self.held_out: BySource = defaultdict(PieceCounts)
        self._waiting: list[tuple[str, Segment]] = []  # held out, and not yet counted
        self._bytes = 0

    def count_training(self, corpus: Corpus, share: float, *, apart: bool) -> BySource:
        def segments() -> Iterator[tuple[str, Segment]]:
            for name, chunks in self._texts(corpus):
                parts = self._without_ends(name, chunks, share) if share else [chunks]
                for part in parts:
                    for segment in segments_of(self._splitter, part):
                        self.losses.add(None, segment.text)
                        self._add_to_sample(segment.text)
                        yield name if apart else POOLED, segment

        sources = self._counted(segments())
        self._count_waiting()
        return sources

    def count_held_out(self, corpus: Corpus) -> None:
        for name, chunks in self._texts(corpus):
            self._hold_out(name, chunks)
        self._count_waiting()

    def count_parallel(self, corpus: Corpus, sources: Collection[str]) -> BySource:
        parallel = self._counted(
            (name, segment)
            for name, chunks in self._texts(corpus)
            if name in sources
            for segment in segments_of(self._splitter, chunks)
        )
        require_parallel(sources, [name for name, counts in parallel.items() if counts.pieces])
        return {name: parallel[name] for name in sources}

    def count_lists(self, corpus: Corpus) -> BySource:
        """Reads lists of counts, and puts each word through the pipeline as a text of its own."""
        reader = CorpusReader(replace(corpus, raw=True), self._report)
        sources: BySource = defaultdict(PieceCounts)
        for name, chunks in reader.texts():
            counts = sources[name if corpus.by_source else POOLED]
            where = name if corpus.by_source or name in reader.files else "the corpus"
            for times, word in read_count_list("".join(chunks), where):
                pieces = self._splitter.split(word)
                for piece in pieces.for_model:
                    counts.pieces[piece] += times
                counts.bytes += len(word.encode()) * times
                counts.added_tokens += len(pieces.found) * times
                self._add_to_sample(word)
        self.notes += reader.notes
        return sources

    def _texts(self, corpus: Corpus) -> Iterator[tuple[str, Chunks]]:
        reader = CorpusReader(corpus, self._report)
        for name, chunks in reader.texts():
            yield name if corpus.by_source else POOLED, chunks
        self.notes += reader.notes

    def _counted(self, segments: Iterable[tuple[str, Segment]]) -> BySource:
        sources: BySource = {}
        for name, own in groupby(segments, itemgetter(0)):
            counts = count_pieces(self._splitter, map(itemgetter(1), own), self._report)
            if sources.setdefault(name, counts) is not counts:
                sources[name].update(counts)
            self._bytes += counts.bytes
            tiers.expect_work(self._splitter, self._bytes, self._report)  # as small ones add up
        return sources

    def _without_ends(self, name: str, chunks: Chunks, share: float) -> Iterator[Chunks]:
        for kept, end in divided(chunks, share):
            self._hold_out(name, [end])
            yield [kept]

    def _hold_out(self, name: str, chunks: Chunks) -> None:
        for segment in segments_of(self._splitter, chunks):
            self.losses.add(name, segment.text)
            self._waiting.append((name, segment))
            if len(self._waiting) >= _MOST_WAITING:
                self._count_waiting()

    def _count_waiting(self) -> None:
        for name, counts in self._counted(self._waiting).items():
            self.held_out[name].update(counts)
        self._waiting.clear()

    def _add_to_sample(self, text: str) -> None:
        if room := max(_SAMPLE_LENGTH - len(self.sample), 0):
            self.sample += ("\n" if self.sample else "") + text[:room]


def _shown_words(words: Counter[str], opening: list[str]) -> dict[str, int]:
    """Chooses the words for a slide. A small corpus's come in the order of its opening."""
    if len(words) <= _MOST_SHOWN_WORDS and sum(map(len, words)) <= _MOST_SHOWN_CHARACTERS:
        return {word: words[word] for word in [*opening, *words] if word in words}
    frequent = Counter({word: n for word, n in words.items() if len(word) in _FREQUENT_LENGTHS})
    return dict(frequent.most_common(min(_FREQUENT_WORDS, len(words) - 1)))

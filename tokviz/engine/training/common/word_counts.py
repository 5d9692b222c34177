"""Reads a corpus into what every trainer needs: each distinct word, and how often it occurs.

A word here is whatever the pipeline hands to the model in one piece.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Report
from tokviz.engine.corpus.corpus import Corpus, CorpusReader
from tokviz.engine.encoding.piece_counts import PieceCounts, count_pieces
from tokviz.engine.encoding.segments import Segment, segments_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.count_lists import read_count_list
from tokviz.engine.training.common.options import TrainingOptions

_SAMPLE_LENGTH = 1200
_MOST_WAITING = 500  # held-out segments, which are counted many at a time
# What fits on a slide.
_MOST_SHOWN_WORDS, _MOST_SHOWN_CHARACTERS = 20, 200
_FREQUENT_WORDS, _FREQUENT_LENGTHS = 8, range(4, 17)


@dataclass(frozen=True)
class CountedCorpus:
    training: PieceCounts
    held_out: PieceCounts
    sample: str  # the beginning of the training text
    notes: list[str]
    shown_words: dict[str, int]  # all the words if they are few, and else some frequent ones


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
    held = PieceCounts()
    if options.word_counts:
        reader = CorpusReader(replace(corpus, raw=True), report)
        training, sample = _read_counts(reader, splitter)
    else:
        reader = CorpusReader(corpus, report)
        training, sample = _read(reader, splitter, held, share, report)
    notes = reader.notes
    if isinstance(held_out, Corpus):
        held_reader = CorpusReader(held_out)
        held = count_pieces(splitter, _segments(held_reader, splitter), report)
        notes = list(dict.fromkeys([*notes, *held_reader.notes]))
    if not training.pieces:
        raise TokvizError(" ".join(["There is no text to train on. Choose some.", *notes]))
    shown = _shown_words(training.pieces, splitter.split(sample).for_model)
    return CountedCorpus(training, held, sample, notes, shown)


def _segments(reader: CorpusReader, splitter: Tokenizer) -> Iterator[Segment]:
    for _, chunks in reader.texts():
        yield from segments_of(splitter, chunks)


def _read(
    reader: CorpusReader, splitter: Tokenizer, held: PieceCounts, share: float, report: Report
) -> tuple[PieceCounts, str]:
    """Gives the training text's words and the sample, and adds what is held out to `held`."""
    sample, waiting = "", list[Segment]()

    def training_segments() -> Iterator[Segment]:
        nonlocal sample
        for left_context, text in _segments(reader, splitter):
            cut = len(text) - int(len(text) * share)  # in each text, or each segment of a long one
            cut = max(text.find(" ", cut, cut + 100), cut)
            yield Segment(left_context, text[:cut])
            if cut < len(text):
                waiting.append(Segment("", text[cut:]))
            if len(waiting) >= _MOST_WAITING:
                held.update(count_pieces(splitter, waiting, report))
                waiting.clear()
            if len(sample) < _SAMPLE_LENGTH:
                sample += ("\n" if sample else "") + text[: min(cut, _SAMPLE_LENGTH - len(sample))]

    counts = count_pieces(splitter, training_segments(), report)
    held.update(count_pieces(splitter, waiting, report))
    return counts, sample


def _read_counts(reader: CorpusReader, splitter: Tokenizer) -> tuple[PieceCounts, str]:
    """Reads lists of counts, and puts each word through the pipeline as a text of its own."""
    words: Counter[str] = Counter()
    size, added, sample = 0, 0, ""
    for times, word in _counted_lines(reader):
        pieces = splitter.split(word)
        for piece in pieces.for_model:
            words[piece] += times
        size += len(word.encode()) * times
        added += len(pieces.found) * times
        if len(sample) < _SAMPLE_LENGTH:
            sample += ("\n" if sample else "") + word[:_SAMPLE_LENGTH]
    return PieceCounts(words, size, added), sample


def _counted_lines(reader: CorpusReader) -> Iterator[tuple[int, str]]:
    for name, chunks in reader.texts():
        yield from read_count_list("".join(chunks), name if name in reader.files else "the corpus")


def _shown_words(words: Counter[str], opening: list[str]) -> dict[str, int]:
    """Chooses the words for a slide. A small corpus's come in the order of its opening."""
    if len(words) <= _MOST_SHOWN_WORDS and sum(map(len, words)) <= _MOST_SHOWN_CHARACTERS:
        return {word: words[word] for word in [*opening, *words] if word in words}
    frequent = Counter({word: n for word, n in words.items() if len(word) in _FREQUENT_LENGTHS})
    return dict(frequent.most_common(min(_FREQUENT_WORDS, len(words) - 1)))

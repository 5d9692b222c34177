"""Reads a corpus into what every trainer needs: each distinct word, and how often it occurs.

A word here is whatever the pipeline hands to the model in one piece.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tokviz.engine.bulk.counting import PieceCounter, stretches
from tokviz.engine.errors import TokvizError
from tokviz.engine.progress import Report
from tokviz.engine.text.corpus import Corpus, CorpusReader
from tokviz.engine.tokenizer import Tokenizer

_SAMPLE_LENGTH = 1200


class WordCounts(NamedTuple):
    words: Counter[str]
    bytes: int  # of the text
    added_tokens: int  # that were cut out of it


@dataclass(frozen=True)
class CountedCorpus:
    training: WordCounts
    held_out: WordCounts
    sample: str  # the beginning of the training text
    notes: list[str]


def count_words(
    corpus: Corpus, splitter: Tokenizer, held_out: Corpus | float, report: Report
) -> CountedCorpus:
    """`held_out` is another corpus, or the share to take from the end of each text."""
    share = 0.0 if isinstance(held_out, Corpus) else held_out
    if not 0 <= share < 1:
        raise TokvizError(f"The share to hold out must lie between 0 and 1, not {share}. Try 0.1.")
    reader, training, held = (
        CorpusReader(corpus, report),
        PieceCounter(splitter),
        PieceCounter(splitter),
    )
    sample = _read(reader, splitter, training, held, share)
    notes = reader.notes
    if isinstance(held_out, Corpus):
        held_reader = CorpusReader(held_out)
        for _, chunks in held_reader.texts():
            held.add(chunks)
        notes = list(dict.fromkeys([*notes, *held_reader.notes]))
    counted = CountedCorpus(_totals(training), _totals(held), sample, notes)
    if not counted.training.words:
        raise TokvizError(" ".join(["There is no text to train on. Choose some.", *notes]))
    return counted


def _read(
    reader: CorpusReader,
    splitter: Tokenizer,
    training: PieceCounter,
    held: PieceCounter,
    share: float,
) -> str:
    """Fills both counters, and gives the sample."""
    sample = ""
    parts = (part for _, chunks in reader.texts() for part in stretches(splitter, chunks))
    for lead, text in parts:
        cut = len(text) - int(len(text) * share)  # in each text, or each stretch of a long one
        cut = max(text.find(" ", cut, cut + 100), cut)
        training.add_stretch(lead, text[:cut])
        if cut < len(text):
            held.add_stretch("", text[cut:])
        if len(sample) < _SAMPLE_LENGTH:
            sample += ("\n" if sample else "") + text[: min(cut, _SAMPLE_LENGTH - len(sample))]
    return sample


def _totals(counter: PieceCounter) -> WordCounts:
    return WordCounts(counter.pieces(), counter.text_bytes, counter.added.total())

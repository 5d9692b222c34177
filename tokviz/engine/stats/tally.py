"""Counts for some text under one tokenizer. They add up, so work can be shared out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cache

import numpy as np

from tokviz.engine.encoding.batches import CorpusBatch
from tokviz.engine.encoding.plain_split import SplitBatch
from tokviz.engine.encoding.segments import Segment
from tokviz.engine.stats.curve import SizeLevels
from tokviz.engine.stats.histogram import Histogram
from tokviz.engine.stats.text_counts import TextCounter
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# The first byte of a character, and fewer bytes after it than it announces.
_OPEN_CHARACTER = re.compile(rb"([\xc0-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf7][\x80-\xbf]{,2})\Z")


@dataclass(frozen=True, slots=True)
class Tally:
    bytes: int = 0
    characters: int = 0
    unspaced: int = 0  # characters of scripts that are written without spaces
    word_dividers: int = 0  # Amharic's, which stand for spaces
    unknown: int = 0  # tokens that stand for lost text, as against a typed "<unk>"
    dropped: int = 0
    lost_whitespace: int = 0
    split_characters: int = 0
    words: int = 0
    runs: int = 0  # of letters and digits
    whole_runs: int = 0
    ids: Histogram = field(default_factory=Histogram)

    @staticmethod
    def sum(parts: Sequence["Tally"]) -> "Tally":
        names = (each.name for each in fields(Tally) if each.name != "ids")
        counts = {name: sum(getattr(part, name) for part in parts) for name in names}
        return Tally(**counts, ids=Histogram.sum([part.ids for part in parts]))


@dataclass
class Tallies:
    total: Tally = field(default_factory=Tally)
    savings: Histogram = field(default_factory=Histogram)  # tokens that merging saves, by level
    files: dict[str, Tally] = field(default_factory=dict)

    def update(self, other: "Tallies") -> None:
        self.total = Tally.sum([self.total, other.total])
        self.savings = Histogram.sum([self.savings, other.savings])
        for name, tally in other.files.items():
            self.add_file(name, tally)

    def add_file(self, name: str, tally: Tally) -> None:
        self.files[name] = Tally.sum([self.files[name], tally]) if name in self.files else tally


class Tallier:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._text_counter = tokenizer, TextCounter(tokenizer)
        self.levels = SizeLevels(tokenizer) if tokenizer.bpe else None
        self._splits_character = cache(self._ends_inside_character)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles only the tokenizer, since what is remembered is cheaper to make again."""
        return Tallier, (self._tokenizer,)

    def __call__(self, batch: CorpusBatch, split: SplitBatch) -> Tallies:
        ids, edges = split.ids()
        by_segment = self._text_counter.count(batch.segments)
        firsts = [own.start for _, own in batch.files]
        by_file = {name: np.add.reduceat(n, firsts).tolist() for name, n in by_segment.items()}
        histograms = [
            Histogram.of(ids[edges[own.start] : edges[own.stop]]) for _, own in batch.files
        ]
        used = Histogram.of(ids).values
        # A character that is spread over tokens begins in just one of them.
        splitting = used[list(map(self._splits_character, used.tolist()))]
        result = Tallies()
        for place, ((name, own), histogram) in enumerate(zip(batch.files, histograms, strict=True)):
            counts = {figure: each[place] for figure, each in by_file.items()}
            counts["unknown"] = self._unknown(histogram, batch.segments[own])
            counts["split_characters"] = histogram.count_of_any(splitting)
            result.add_file(name, Tally(**counts, ids=histogram))
        result.total = Tally.sum(list(result.files.values()))
        if self.levels:
            result.savings = self.levels.savings(split.tally())
        return result

    def _unknown(self, histogram: Histogram, segments: list[Segment]) -> int:
        tokenizer, unk_id = self._tokenizer, self._tokenizer.model.unk_id
        if unk_id is None:
            return 0
        spelling = tokenizer.model.vocab.spellings[unk_id]
        found = (
            tokenizer.split(context + text).found for context, text in segments if spelling in text
        )
        typed = sum(each.token.id == unk_id for own in found for each in own)
        return histogram.count_of(unk_id) - typed

    def _ends_inside_character(self, token_id: int) -> bool:
        return bool(_OPEN_CHARACTER.search(labels_of(self._tokenizer).data_of(token_id)[-3:]))

"""Counts for one stretch of text under one tokenizer. They add up, so work can be shared out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from itertools import chain

import numpy as np
import regex

from tokviz.engine.arrays import code_points, lengths, starts_of
from tokviz.engine.bulk.counting import PieceCounter
from tokviz.engine.compression.curve import SizeLevels
from tokviz.engine.document.losses import drops
from tokviz.engine.labels import labels_of
from tokviz.engine.text import unicode
from tokviz.engine.tokenizer import Tokenizer

_REMEMBERED = 200_000  # pieces, and words
_LETTERS = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_WORD = regex.compile(r"\S+")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\p{Javanese}\p{Balinese}\p{Tai_Tham}\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Viet}]"
)
_LATER_SPACE = regex.compile(r"(?<=\s) ")
_LONGEST_WORD = 100


@dataclass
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
    ids: Counter[int] = field(default_factory=Counter)
    savings: Counter[int] = field(default_factory=Counter)  # tokens saved, by level

    def __iadd__(self, other: "Tally") -> "Tally":
        for name in (each.name for each in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            if isinstance(mine, Counter):
                mine.update(theirs)
            else:
                setattr(self, name, mine + theirs)
        return self


def _weighted(groups: list[list[int]], weights: Iterable[int]) -> Counter[int]:
    values, which = np.unique(
        np.fromiter(chain.from_iterable(groups), np.int64), return_inverse=True
    )
    sums = np.bincount(
        which, np.repeat(np.fromiter(weights, np.int64), lengths(groups)), len(values)
    )
    return Counter(dict(zip(values.tolist(), sums.astype(np.int64).tolist(), strict=True)))


@lru_cache(maxsize=256)
def _loses_gap(tokenizer: Tokenizer, gap: str) -> bool:
    """True if this whitespace between two words acts as one space would, or as none."""
    pieces = tokenizer.split(f"a{gap}b").for_model
    if any(pieces == tokenizer.split(f"a{other}b").for_model for other in {"", " "} - {gap}):
        return True
    return any(map(tokenizer.model.drops_part_of, tokenizer.split(gap).for_model))


class Tallier:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.levels = SizeLevels(tokenizer) if tokenizer.bpe else None
        self._piece = lru_cache(_REMEMBERED)(self._measure_piece)
        self._data = lru_cache(None)(labels_of(tokenizer).data_of)
        self._words: dict[str, tuple[int, int]] = {}

    def tally(self, parts: list[tuple[str, str]]) -> Tally:
        """Each part is a text, behind the character before it if it follows a safe cut."""
        counter = PieceCounter(self._tokenizer)
        words = Counter[str]()
        text = "".join(t for _, t in parts)
        for lead, part in parts:
            counter.add_stretch(lead, part)
            # `str.split` is far quicker, but also cuts at U+001C to U+001F.
            words.update(
                _WORD.findall(part) if any(c in part for c in "\x1c\x1d\x1e\x1f") else part.split()
            )
        pieces = counter.pieces()
        ids, savings, splits = (
            zip(*map(self._piece, pieces), strict=True) if pieces else ((), (), ())
        )
        result = Tally(counter.text_bytes, len(text), ids=_weighted(list(ids), pieces.values()))
        if (unk_id := self._tokenizer.model.unk_id) is not None:
            result.unknown = result.ids[unk_id]
        result.ids.update(counter.added)
        result.word_dividers = text.count("\N{ETHIOPIC WORDSPACE}")
        result.savings = _weighted(list(savings), pieces.values())
        result.split_characters = sum(map(int.__mul__, splits, pieces.values()))
        cut_words = sum(bool(lead) and part[:1] not in unicode.WHITESPACE for lead, part in parts)
        result.words = words.total() - cut_words
        result.runs, result.whole_runs = self._runs(words)
        counts = np.bincount(code_points(text))
        for code in np.flatnonzero(counts).tolist():
            char, count = chr(code), int(counts[code])
            result.unspaced += count * bool(_UNSPACED.match(char))
            result.dropped += count * (
                char not in unicode.WHITESPACE and drops(self._tokenizer, char)
            )
            result.lost_whitespace += count * (
                char in unicode.WHITESPACE and _loses_gap(self._tokenizer, char)
            )
        if _loses_gap(self._tokenizer, "  ") and not _loses_gap(self._tokenizer, " "):
            result.lost_whitespace += sum(len(_LATER_SPACE.findall(part)) for _, part in parts)
        return result

    def _measure_piece(self, piece: str) -> tuple[list[int], list[int], int]:
        """Its ids, its savings, and how many of its characters are spread over tokens."""
        ids = [token.id for token in self._tokenizer.model.tokenize(piece)]
        split, counted = 0, False
        for data in filter(None, map(self._data, ids)):
            continues = data[0] & 0xC0 == 0x80
            split += continues and not counted
            counted = continues and all(byte & 0xC0 == 0x80 for byte in data)
        return ids, self.levels.savings(piece) if self.levels else [], split

    def _runs(self, words: Mapping[str, int]) -> tuple[int, int]:
        """The runs of letters in these words, and how many are one token after a space."""
        if len(self._words) > _REMEMBERED:
            self._words.clear()
        new = {word: _LETTERS.findall(word) for word in words if word not in self._words}
        runs = [
            run
            for run in dict.fromkeys(chain.from_iterable(new.values()))
            if len(run) <= _LONGEST_WORD
        ]
        whole = set(self._kept_whole(runs))
        self._words |= {
            word: (len(own), sum(map(whole.__contains__, own))) for word, own in new.items()
        }
        totals = np.array(list(map(self._words.__getitem__, words)), np.int64).reshape(-1, 2)
        all_runs, whole_runs = (np.fromiter(words.values(), np.int64) @ totals).tolist()
        return all_runs, whole_runs

    def _kept_whole(self, runs: list[str]) -> Iterable[str]:
        tokenizer, sizes = self._tokenizer, lengths(runs)
        columns = tokenizer.tokenize(tokenizer.split(" " + " ".join(runs), "plain", locate=True))
        starts = starts_of(sizes + 1) + 1
        first = columns.offsets[:, 1].searchsorted(starts, "right")
        single = columns.offsets[:, 0].searchsorted(starts + sizes) - first == 1
        places = np.flatnonzero(single)
        return (
            runs[at] for at in places[columns.ids[first[places]] != tokenizer.model.unk_id].tolist()
        )

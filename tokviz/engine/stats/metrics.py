"""The figures of the table. docs/metrics.md defines them at length."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log2
from typing import NamedTuple

from tokviz.engine.stats.measuring import Measure
from tokviz.engine.stats.tally import Tally

Figures = dict[str, str | int | float | None]
BRACKETS = "Figures in brackets look better than they are, as lost text takes fewer tokens."
_ALPHA = 2.5
_MOST_UNSPACED = 0.2  # of the characters; beyond it, spaces do not mark the words
_MOST_DIVIDERS = 0.2  # for each word; Amharic may be written with "፡" in place of spaces
_LONGEST_MEAN_WORD = 40  # characters, which no language that is written with spaces comes near


class Metric(NamedTuple):
    title: str
    layout: str
    meaning: str
    gains_by_loss: bool = False  # by losing text

    def show(self, value: object, *, loses: bool = False) -> str:
        """Formats a figure, in brackets if lost text makes it look better than it is."""
        if value is None:
            return "–"
        shown = format(value, self.layout)
        return f"({shown})" if loses and self.gains_by_loss else shown


METRICS = {
    "vocab_size": Metric("Vocabulary", ",", "All its tokens, special ones included."),
    "tokens": Metric("Tokens", ",", "In the corpus, with no special tokens added.", True),
    "bytes_per_token": Metric(
        "Bytes/token", ".2f", "UTF-8 bytes of the corpus over its tokens. Higher is better.", True
    ),
    "characters_per_token": Metric(
        "Chars/token", ".2f", "Code points over tokens. Higher is better.", True
    ),
    "tokens_per_word": Metric(
        "Tokens/word",
        ".2f",
        "Tokens over words, which lie between whitespace. Withheld where spaces part no words.",
        True,
    ),
    "words_kept_whole": Metric(
        "Kept whole",
        ".1%",
        "Runs of letters and digits that are one token after a space. Withheld where spaces "
        "part no words.",
    ),
    "vocabulary_used": Metric(
        "Vocab used", ".1%", "The share of the vocabulary that occurs in the corpus."
    ),
    "unknown_rate": Metric("Unknown", ".2%", "The share of tokens that are the unknown token."),
    "characters_split": Metric(
        "Split chars", ".2%", "The share of characters whose bytes lie in several tokens."
    ),
    "renyi_efficiency": Metric(
        "Rényi",
        ".3f",
        "Rényi entropy (alpha 2.5) over log2 of the vocabulary size. 1 would mean that all "
        "tokens are equally common.",
    ),
}
GINI = Metric(
    "Gini",
    ".3f",
    "How unequal the languages' token counts are: 0 if all take the same. Lower is fairer. "
    "Withheld for a tokenizer that loses text.",
)


def _ratio(above: float, below: float) -> float | None:
    return above / below if below else None


@dataclass(frozen=True)
class Loss:
    """Losing text saves tokens, which must not pass for compression."""

    unknown: int = 0  # tokens
    dropped: int = 0  # characters other than whitespace
    whitespace: int = 0  # characters

    @classmethod
    def of(cls, tally: Tally) -> "Loss":
        return cls(tally.unknown, tally.dropped, tally.lost_whitespace)

    def __bool__(self) -> bool:
        return bool(self.unknown or self.dropped or self.whitespace)

    @property
    def warning(self) -> str:
        counts = {"unknown": self.unknown, "dropped": self.dropped, "whitespace": self.whitespace}
        return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)

    @property
    def reason(self) -> str:
        """Names the loss briefly enough for a legend. It is empty if nothing is lost."""
        if self.unknown or self.dropped:
            return "loses text"
        return "loses whitespace" if self else ""


def loss_rows(losses: Sequence[Loss]) -> list[list[str]]:
    """Makes a row for each kind of loss that occurs, with a column for each tokenizer."""
    counts = {
        "Unknown tokens": [each.unknown for each in losses],
        "Dropped characters": [each.dropped for each in losses],
        "Lost whitespace": [each.whitespace for each in losses],
    }
    return [[kind, *(f"{n:,}" for n in row)] for kind, row in counts.items() if any(row)]


def gini(costs: Sequence[int]) -> float | None:
    """Gives half the mean difference between two costs, over the mean cost."""
    count = len(costs)
    # In rising order, a cost exceeds the `place` before it and falls short of the rest.
    differences = sum((2 * place - count + 1) * cost for place, cost in enumerate(sorted(costs)))
    return _ratio(differences, count * sum(costs)) if count > 1 else None


def _spaces_part_the_words(tally: Tally) -> bool:
    return (
        tally.unspaced <= _MOST_UNSPACED * tally.characters
        and tally.word_dividers <= _MOST_DIVIDERS * tally.words
        and tally.characters <= _LONGEST_MEAN_WORD * tally.words
    )


def figures(measure: Measure, tally: Tally, corpus: str) -> Figures:
    """Works out one row of the table, for a file or for the whole corpus."""
    tokens, spaced = tally.ids.total(), _spaces_part_the_words(tally)
    shares = tally.ids.counts / max(tokens, 1)
    entropy = abs(log2((shares**_ALPHA).sum()) / (1 - _ALPHA)) if tokens else None
    return {
        "tokenizer": measure.tokenizer,
        "corpus": corpus,
        "vocab_size": measure.vocab_size,
        "bytes": tally.bytes,
        "tokens": tokens,
        "bytes_per_token": _ratio(tally.bytes, tokens),
        "characters_per_token": _ratio(tally.characters, tokens),
        "tokens_per_word": _ratio(tokens, tally.words) if spaced else None,
        "words_kept_whole": _ratio(tally.whole_runs, tally.runs) if spaced else None,
        "vocabulary_used": _ratio(len(tally.ids), measure.vocab_size),
        "unknown_rate": _ratio(tally.ids.count_of(measure.unk_id), tokens),
        "characters_split": _ratio(tally.split_characters, tally.characters),
        "renyi_efficiency": None
        if entropy is None
        else _ratio(entropy, log2(max(measure.vocab_size, 1))),
        "warning": Loss.of(tally).warning,
    }


def table(rows: list[Figures]) -> list[Sequence[object]]:
    return [[*rows[0]], *[[*row.values()] for row in rows]] if rows else []

"""The figures of the table. docs/metrics.md defines them at length."""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

import numpy as np

from tokviz.engine.compression.measuring import Measure
from tokviz.engine.compression.tally import Tally

Figures = dict[str, str | int | float | None]
_ALPHA = 2.5
_MOST_UNSPACED = 0.2  # of the characters; beyond it, spaces do not mark the words


class Metric(NamedTuple):
    title: str
    layout: str
    meaning: str

    def show(self, value: object) -> str:
        return "–" if value is None else format(value, self.layout)


METRICS = {
    "vocab_size": Metric("Vocabulary", ",", "All its tokens, special ones included."),
    "tokens": Metric("Tokens", ",", "In the corpus, with no special tokens added."),
    "bytes_per_token": Metric(
        "Bytes/token", ".2f", "UTF-8 bytes of the corpus over its tokens. Higher is better."
    ),
    "characters_per_token": Metric(
        "Chars/token", ".2f", "Code points over tokens. Higher is better."
    ),
    "tokens_per_word": Metric(
        "Tokens/word",
        ".2f",
        "Tokens over words, which lie between whitespace. Withheld for scripts without spaces.",
    ),
    "words_kept_whole": Metric(
        "Kept whole",
        ".1%",
        "Runs of letters and digits that are one token after a space. Withheld for scripts "
        "without spaces.",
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


def _ratio(above: float, below: float) -> float | None:
    return above / below if below else None


def warning(measure: Measure, tally: Tally) -> str:
    """Losing text saves tokens, which must not pass for compression."""
    unknown = 0 if measure.unk_id is None else tally.ids[measure.unk_id]
    losses = {"unknown": unknown, "dropped": tally.dropped}
    return ", ".join(f"{count:,} {kind}" for kind, count in losses.items() if count)


def figures(measure: Measure, tally: Tally, corpus: str) -> Figures:
    tokens, spaced = tally.ids.total(), tally.unspaced <= _MOST_UNSPACED * tally.characters
    shares = np.array(list(tally.ids.values())) / max(tokens, 1)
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
        "unknown_rate": _ratio(0 if measure.unk_id is None else tally.ids[measure.unk_id], tokens),
        "characters_split": _ratio(tally.split_characters, tally.characters),
        "renyi_efficiency": None
        if entropy is None
        else _ratio(entropy, log2(max(measure.vocab_size, 1))),
        "warning": warning(measure, tally),
    }


def table(rows: list[Figures]) -> list[Sequence[object]]:
    return [[*rows[0]], *[[*row.values()] for row in rows]] if rows else []

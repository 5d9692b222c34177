"""Training runs and real tokenizers side by side, on one text by source, as `stats` measures it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.progress import Report, silent
from tokviz.engine.corpus.corpus import Corpus, CorpusReader, lines_in
from tokviz.engine.corpus.named_sources import pooled_unless_few
from tokviz.engine.stats.measuring import measure
from tokviz.engine.stats.metrics import GINI, METRICS, Metric
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.mixture import held_out_ends
from tokviz.engine.training.common.options import MODEL_TITLES, USUAL, TrainingOptions
from tokviz.report.charts.corpus_plots import plot_of
from tokviz.report.charts.plots import Plot, Series
from tokviz.report.languages import language_names
from tokviz.report.study import Study, study_of

_RATIO = Metric("", ".2f", "", gains_by_loss=True)
_NOTICEABLE = 0.005  # a smaller change would be written as 0%
HINTS = {
    "Size": METRICS["vocab_size"].meaning,
    "Tokens": "Of all the sources together.",
    "Dearest": "The tokens of the source that takes most, over those of the chosen one.",
    "Gini": GINI.meaning,
    "Lost": "Text that does not come back. Figures in brackets look better than they are.",
    "Unused": "The learned tokens that this text never uses.",
}


class ScoredText(NamedTuple):
    """What runs are scored on. Runs with the same have trained on none of it, or on all of it."""

    corpus: Corpus
    held_out: Corpus | float

    @classmethod
    def of(cls, corpus: Corpus, held_out: Corpus | float) -> "ScoredText":
        return cls(Corpus(()) if isinstance(held_out, Corpus) else corpus, held_out)


class Score(NamedTuple):
    study: Study  # in which each source is one file
    unused: int | None  # of its learned tokens; None if it was not trained here
    is_parallel: bool  # whether the sources say the same, so that their tokens can be compared


def score(
    tokenizer: Tokenizer, start: Tokenizer | None, text: ScoredText, report: Report = silent
) -> Score:
    """Measures a tokenizer that was trained from `start`, or any other.

    Parallel text is measured by line, as languages are in `stats`.
    """
    is_apart = isinstance(text.held_out, Corpus)
    corpus = pooled_unless_few(text.held_out if isinstance(text.held_out, Corpus) else text.corpus)
    is_parallel = is_apart and _has_equal_lines(corpus)
    if isinstance(share := text.held_out, float) and share:
        corpus = held_out_ends(corpus, share)
    (found,), _ = measure([tokenizer], corpus, is_parallel, report)
    if not corpus.by_source:
        found = replace(found, files={"All the text": found.total})
    unused = None
    if start:
        ids = tokenizer.model.vocab.ids
        learned = {ids[token] for token in ids.keys() - start.model.vocab.ids.keys()}
        unused = len(learned - set(found.total.ids.values.tolist()))
    return Score(study_of(found), unused, is_parallel)


def _has_equal_lines(corpus: Corpus) -> bool:
    lines = Counter[str]()
    for name, chunks in CorpusReader(corpus).texts() if corpus.by_source else ():
        lines[name] += sum(bool(line.strip()) for line in lines_in(chunks))
    return len(lines) > 1 and len(set(lines.values())) == 1


def recipe_title(options: TrainingOptions) -> str:
    """Names a run by what sets it apart from plain BPE, as in "Equal cost, o200k"."""
    parts = [f"From {options.base.meta.name}"] if options.base else []
    if options.parallel:
        parts.append("Equal cost")
    if weights := set(options.mix.values()):
        weighted = (
            next(iter(options.mix)) if len(options.mix) == 1 else f"{len(options.mix)} sources"
        )
        parts.append(f"{weighted} × {weights.pop():g}" if len(weights) == 1 else "Weighted")
    if options.model != "bpe":
        parts.append("Lossless Unigram" if options.lossless else MODEL_TITLES[options.model])
    if options.superwords:
        parts.append(f"{options.superwords:,} superwords")
    if options.split not in (USUAL, "marks"):
        parts.append(f"Split {options.split}" if str(options.split).isalnum() else "Own split")
    return ", ".join(parts) or "Pooled"


@dataclass(frozen=True)
class Scorecard:
    scores: Sequence[Score]
    chosen: str  # the source that the others are compared with

    @property
    def _is_parallel(self) -> bool:
        return self.scores[0].is_parallel

    @cached_property
    def sources(self) -> dict[str, str]:
        """Gives each source's name as it is shown, such as "English" for "en"."""
        return language_names(self.scores[0].study.files)

    @cached_property
    def base(self) -> str:
        """The chosen source if there is one of that name, or else English, or else the first."""
        english = (source for source, name in self.sources.items() if name == "English")
        return (
            self.chosen if self.chosen in self.sources else next(english, next(iter(self.sources)))
        )

    def _dearest(self, study: Study) -> float:
        most = max(each.tokens for each in study.files.values())
        return most / max(study.files[self.base].tokens, 1)

    def cells(self, score: Score, *, every_source: bool = False) -> dict[str, str]:
        """Gives a row by its headings. What needs parallel text is left out without that."""
        study, tokens, base = score.study, METRICS["tokens"], self.sources[self.base]
        loss = study.total.loss
        row = {"Run": study.name}
        if every_source or len({each.study.figures["vocab_size"] for each in self.scores}) > 1:
            row["Size"] = f"{study.figures['vocab_size']:,}"
        row["Tokens"] = tokens.show(study.total.tokens, loses=bool(loss))
        for source, name in self.sources.items() if len(self.sources) > 1 else ():
            if every_source or source == self.base:
                count = study.files[source]
                heading = f"Tokens of {name}" if every_source or name in row | HINTS else name
                row[heading] = tokens.show(count.tokens, loses=bool(count.loss))
        if self._is_parallel:
            row[f"Dearest ÷ {base}"] = _RATIO.show(self._dearest(study), loses=bool(loss))
            row["Gini"] = GINI.show(study.gini)
        else:
            row["Bytes/token"] = _RATIO.show(study.total.bytes_per_token, loses=bool(loss))
        row["Lost"] = loss.reason.removeprefix("loses ") or "nothing"
        row["Unused"] = "–" if score.unused is None else f"{score.unused:,}"
        return row

    def plot(self) -> Plot:
        """Plots each source's tokens, or if the sources say different things, bytes per token."""
        studies = [each.study for each in self.scores]
        if not self._is_parallel:
            return replace(plot_of("language", studies), y_label="Source", series_label="Run")
        first = studies[0].files
        order = sorted(first, key=lambda source: first[source].tokens)
        series = []
        for study in studies:
            counts = [study.files[source] for source in order]
            sound = frozenset(at for at, count in enumerate(counts) if not count.loss)
            tokens, rows = np.array([each.tokens for each in counts]), np.arange(len(order))
            series.append(Series(study.name, tokens, rows, (), study.total.loss.reason, sound))
        return Plot(
            "Tokens for the same text (fewer is better)",
            "Source",
            series,
            categories=[self.sources[source] for source in order],
            series_label="Run",
            better="left",
        )

    def sentence(self, place: int) -> str:
        """Says what a row buys and costs beside the first, and the first beside the last."""
        own, other = self.scores[place].study, self.scores[0 if place else -1].study
        for each in (own, other):
            if each.total.loss:
                return f"{each.name} {each.total.loss.reason}, so its tokens cannot be compared."
        if own is other:
            dearest = f"the dearest source {self._dearest(own):.2f} times as many as "
            figure = f"{own.total.bytes_per_token:.2f} bytes per token"
            figure = f"{dearest}{self.sources[self.base]}" if self._is_parallel else figure
            return (
                f"{own.name} takes {own.total.tokens:,} tokens, with {figure}. Train again with "
                "other options, to compare."
            )
        total = _change(own.total.tokens / max(other.total.tokens, 1) - 1)
        sentence = f"Beside {other.name}, {own.name} takes {total} tokens in all"
        if self._is_parallel:
            sentence += (
                f", and the dearest source goes from {self._dearest(other):.2f} to "
                f"{self._dearest(own):.2f} times {self.sources[self.base]}"
            )
        return " ".join([f"{sentence}.", *self._who_gains_and_pays(own, other)])

    def _who_gains_and_pays(self, own: Study, other: Study) -> list[str]:
        changes = {
            name: own.files[source].tokens / max(other.files[source].tokens, 1) - 1
            for source, name in self.sources.items()
        }
        if len(changes) < 2:
            return []
        best, worst = min(changes, key=changes.__getitem__), max(changes, key=changes.__getitem__)
        gains = f"{best} gains most, with {_change(changes[best])}."
        pays = f"{worst} pays most, with {_change(changes[worst])}."
        return [
            *([gains] if changes[best] < -_NOTICEABLE else []),
            pays if changes[worst] > _NOTICEABLE else "No source pays for it.",
        ]


def _change(share: float) -> str:
    if abs(share) <= _NOTICEABLE:
        return "about as many"
    return f"{abs(share):.0%} {'more' if share > 0 else 'fewer'}"

"""The table and the charts of a corpus, ready to cross to the window."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokviz.engine.compression.measuring import Measure, measure
from tokviz.engine.compression.metrics import Figures, figures
from tokviz.engine.progress import Report, silent
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.tokenizer import Tokenizer
from tokviz.present import plots


@dataclass(frozen=True)
class Study:
    rows: list[Figures]
    plots: dict[str, plots.Plot]
    notes: list[str]


def charts(measures: Sequence[Measure], tokenizers: Sequence[Tokenizer]) -> dict[str, plots.Plot]:
    return {
        "size": plots.by_size(measures),
        "file": plots.by_file(measures),
        "lengths": plots.token_lengths(measures, tokenizers),
        "ranks": plots.rank_frequency(measures, tokenizers),
    }


def study_corpus(tokenizers: Sequence[Tokenizer], corpus: Corpus, report: Report = silent) -> Study:
    measures, notes = measure(tokenizers, corpus, False, report)
    rows = [figures(each, each.total, "all") for each in measures]
    return Study(rows, charts(measures, tokenizers), notes)


def study_languages(
    tokenizers: Sequence[Tokenizer], corpus: Corpus, report: Report = silent
) -> Study:
    """A chart relative to each language, and under "" one of bytes per token."""
    measures, notes = measure(tokenizers, corpus, True, report)
    languages = sorted(map(plots.language_of, measures[0].files))
    return Study(
        [], {name: plots.by_language(measures, name or None) for name in ("", *languages)}, notes
    )


def study_along(tokenizers: Sequence[Tokenizer], corpus: Corpus, report: Report = silent) -> Study:
    text = plots.first_text(corpus)
    shortened = len(text.text) == plots.MOST_ALONG
    notes = [f"The first {plots.MOST_ALONG:,} characters."] if shortened else []
    return Study([], {"along": plots.along(tokenizers, text)}, notes)

"""What one tokenizer does on one corpus, small enough to cross to the window.

Every chart and table is put together from these, so no tokenizer is measured for another's sake.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import Values, code_points
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.corpus.corpus import Corpus, CorpusReader, NamedText
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.stats.measuring import Measure, measurements
from tokviz.engine.stats.metrics import Figures, Loss, figures, gini
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

MOST_ALONG = 2_000_000  # characters
_COMMONEST = 1000
_SEGMENTS = 120


class FileCount(NamedTuple):
    bytes: int
    tokens: int
    loss: Loss

    @property
    def bytes_per_token(self) -> float:
        return self.bytes / max(self.tokens, 1)


class Curve(NamedTuple):
    x: Values
    y: Values
    remarks: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Study:
    """One tokenizer's counts, figures and curves on a corpus, or on its start."""

    name: str
    total: FileCount
    files: dict[str, FileCount]
    figures: Figures
    curves: dict[str, Curve]  # by the kind of chart
    notes: list[str]
    share: float  # of the corpus
    whole: bool  # as against of the corpus's start alone

    @property
    def gini(self) -> float | None:
        """How unevenly the files cost tokens, or None if text is lost.

        Unknown tokens make every language cheap alike, which must not pass for fairness.
        """
        return None if self.total.loss else gini([each.tokens for each in self.files.values()])


@dataclass(frozen=True, kw_only=True)
class Studied(Progress):
    place: int  # of the tokenizer, among those that were given
    study: Study


Method = Callable[[Tokenizer, Corpus, Report], Iterator[Study]]  # the last that it gives is whole


def study_each(
    method: Method, tokenizers: Sequence[Tokenizer], corpus: Corpus, report: Report = silent
) -> None:
    """Reports a first study of every tokenizer before it goes on with any."""
    runs = [method(tokenizer, corpus, report) for tokenizer in tokenizers]
    for most in (1, None):
        for place, run in enumerate(runs):
            for study in islice(run, most):
                report(Studied("", place=place, study=study))


def study_corpus(tokenizer: Tokenizer, corpus: Corpus, report: Report = silent) -> Iterator[Study]:
    """Yields studies of more and more of the corpus, the last of which is whole."""
    for measure in measurements(tokenizer, corpus, False, report):
        yield with_curves(measure, tokenizer)


def study_lines(tokenizer: Tokenizer, corpus: Corpus, report: Report = silent) -> Iterator[Study]:
    """Studies the corpus line by line, and yields only the whole study.

    Half of one language's file says nothing beside all of another's.
    """
    return (study_of(m) for m in measurements(tokenizer, corpus, True, report) if m.whole)


def study_along(tokenizer: Tokenizer, corpus: Corpus, report: Report = silent) -> Iterator[Study]:
    """Yields one study of how bytes per token vary along the corpus's first file."""
    source = first_text(corpus)
    notes = [f"The first {MOST_ALONG:,} characters."] if len(source.text) == MOST_ALONG else []
    for study in map(study_of, measurements(tokenizer, Corpus([source]), False, report)):
        if study.whole:
            yield replace(study, curves={"along": _along(tokenizer, source.text)}, notes=notes)


def study_of(measure: Measure) -> Study:
    """Sums a measure up.

    An empty file is left out, or it would be the cheapest language and raise the Gini.
    """
    tallies = {name: tally for name, tally in measure.files.items() if tally.bytes}
    total, *files = (
        FileCount(tally.bytes, tally.ids.total(), Loss.of(tally))
        for tally in (measure.total, *tallies.values())
    )
    return Study(
        measure.tokenizer,
        total,
        dict(zip(tallies, files, strict=True)),
        figures(measure, measure.total, "all"),
        {},
        measure.notes,
        measure.share,
        measure.whole,
    )


def with_curves(measure: Measure, tokenizer: Tokenizer) -> Study:
    tokens = np.maximum(measure.tokens_by_size, 1)
    curves = {
        "size": Curve(measure.sizes, measure.total.bytes / tokens),
        "lengths": _token_lengths(measure, tokenizer),
        "ranks": _rank_frequency(measure, tokenizer),
    }
    return replace(study_of(measure), curves=curves)


def _token_lengths(measure: Measure, tokenizer: Tokenizer) -> Curve:
    """Returns the share of the tokens that have each length.

    An unknown token is left out, as its spelling says nothing of the text that it stands for.
    """
    ids, labels = measure.total.ids, labels_of(tokenizer)
    sizes = np.array([len(labels.data_of(token_id)) for token_id in ids.values.tolist()], np.int64)
    sizes[ids.values == measure.unk_id] = 0
    shares = np.bincount(sizes, ids.counts) * 100 / max(ids.total(), 1)
    return Curve(np.arange(1, len(shares)), shares[1:])


def _rank_frequency(measure: Measure, tokenizer: Tokenizer) -> Curve:
    ids, labels = measure.total.ids, labels_of(tokenizer)
    order = np.argsort(-ids.counts, kind="stable")
    names = [str(labels[token_id]) for token_id in ids.values[order[:_COMMONEST]].tolist()]
    return Curve(np.arange(1, len(ids) + 1), ids.counts[order], names)


def first_text(corpus: Corpus) -> NamedText:
    """Returns the start of the first file that has any text, with a line feed between records."""
    first, text = None, io.StringIO()
    for name, chunks in CorpusReader(corpus).texts():
        if text.tell() and (name != first or text.tell() >= MOST_ALONG):
            break
        text.write("\n" if text.tell() else "")
        first = name
        for chunk in chunks:
            text.write(chunk)
            if text.tell() >= MOST_ALONG:
                break
    return NamedText(first or "", text.getvalue()[:MOST_ALONG])


def _along(tokenizer: Tokenizer, text: str) -> Curve:
    """Returns bytes per token in segments of equal length, each placed at its start."""
    edges = np.linspace(0, len(text), max(min(len(text) // 30, _SEGMENTS), 1) + 1).astype(np.int64)
    widths = 1 + np.searchsorted([0x7F, 0x7FF, 0xFFFF], code_points(text))
    sizes = np.diff(np.append(0, np.cumsum(widths))[edges])
    document = whole_document(Encoder(tokenizer, NOTHING_ADDED, block_length=200_000), text)
    starts = np.concatenate(
        [block.columns.offsets[:, 0] + at for block, at in document.placed_blocks()]
    )
    return Curve(edges[:-1], sizes / np.maximum(np.diff(starts.searchsorted(edges)), 1))

"""What each chart shows, as plain data. Drawing, hovering and CSV all work from this."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.arrays import code_points
from tokviz.engine.compression.measuring import Measure
from tokviz.engine.compression.metrics import warning
from tokviz.engine.compression.tally import Tally
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.document.losses import drops
from tokviz.engine.errors import TokvizError
from tokviz.engine.labels import labels_of
from tokviz.engine.text.corpus import Corpus, CorpusReader, NamedText
from tokviz.engine.text.unicode import WHITESPACE
from tokviz.engine.tokenizer import NOTHING_ADDED, Tokenizer
from tokviz.engine.training.log import TrainingCurve
from tokviz.engine.wording import quoted

Values = NDArray[np.float64] | NDArray[np.int64]
MOST_ALONG = 2_000_000  # characters
_COMMONEST = 1000
_PASSAGES = 120
_LOSES = " (loses text)"
_BYTES_PER_TOKEN = "Bytes per token (higher is better)"
_LANGUAGES = {
    "am": "Amharic", "ar": "Arabic", "bn": "Bengali", "de": "German", "el": "Greek",
    "en": "English", "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French",
    "he": "Hebrew", "hi": "Hindi", "hy": "Armenian", "id": "Indonesian", "it": "Italian",
    "ja": "Japanese", "ka": "Georgian", "km": "Khmer", "ko": "Korean", "my": "Burmese",
    "nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ru": "Russian", "sv": "Swedish",
    "sw": "Swahili", "ta": "Tamil", "te": "Telugu", "th": "Thai", "tr": "Turkish",
    "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "yo": "Yoruba", "zh": "Chinese",
    "zh-Hans": "Chinese", "eng_Latn": "English", "eng": "English",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    x: Values
    y: Values
    remarks: Sequence[str] = ()  # for the first points


@dataclass(frozen=True, eq=False)
class Plot:
    x_label: str
    y_label: str
    series: list[Series]
    logarithmic: tuple[bool, bool] = (False, False)
    categories: list[str] = field(default_factory=list)  # if given, y counts among these
    relative: bool = False  # whether x is a multiple of something
    series_label: str = "Tokenizer"

    def describe(self, series: Series, at: int) -> list[object]:
        """One point, in the order of `table`'s headings."""
        y = self.categories[int(series.y[at])] if self.categories else series.y[at].item()
        return [series.name, series.x[at].item(), y, *series.remarks[at : at + 1]]

    def table(self) -> list[list[object]]:
        headings: list[object] = [self.series_label, self.x_label, self.y_label]
        if any(each.remarks for each in self.series):
            headings.append("Token")
        return [headings, *(self.describe(s, at) for s in self.series for at in range(len(s.x)))]


def _name(measure: Measure) -> str:
    return measure.tokenizer + (_LOSES if warning(measure, measure.total) else "")


def by_size(measures: Sequence[Measure]) -> Plot:
    series = [
        Series(_name(m), m.sizes, m.total.bytes / np.maximum(m.tokens_by_size(m.total), 1))
        for m in measures
    ]
    return Plot("Vocabulary size (tokens)", _BYTES_PER_TOKEN, series, (True, False))


def training_curves(curve: TrainingCurve) -> Plot:
    values = {"training text": curve.training, "held out": curve.held_out}
    series = [Series(name, curve.vocab_sizes, y) for name, y in values.items() if y is not None]
    return Plot(
        "Vocabulary size (tokens)", _BYTES_PER_TOKEN, series, (True, False), series_label="Text"
    )


def _by_category(
    measures: Sequence[Measure],
    values: list[list[float]],
    x_label: str,
    y_label: str,
    *,
    relative: bool = False,
) -> Plot:
    files = list(measures[0].files)
    names = list(map(language_of, files)) if y_label == "Language" else files
    order = np.argsort(np.mean(values, axis=0) * (1 if relative else -1), kind="stable")
    series = [
        Series(_name(m), np.array(row)[order], np.arange(len(files)))
        for m, row in zip(measures, values, strict=True)
    ]
    spread = np.min(values) > 0 and np.max(values) > 10 * np.min(values)
    logarithmic = (relative or bool(spread), False)
    return Plot(x_label, y_label, series, logarithmic, [names[at] for at in order], relative)


def _bytes_per_token(tally: Tally) -> float:
    return tally.bytes / max(tally.ids.total(), 1)


def by_file(measures: Sequence[Measure], y_label: str = "File or kind of text") -> Plot:
    values = [list(map(_bytes_per_token, each.files.values())) for each in measures]
    return _by_category(measures, values, _BYTES_PER_TOKEN, y_label)


def language_of(file: str) -> str:
    return _LANGUAGES.get(Path(file).stem, Path(file).stem)


def relative_tokens(measure: Measure, language: str) -> list[float]:
    """Each file's tokens over those of one, given by its name or its language."""
    files = measure.files
    base = next((f for f in files if language in (f, Path(f).stem, language_of(f))), None)
    if base is None:
        known = quoted(", ".join(Path(file).stem for file in files), 200)
        raise TokvizError(f"There is no language {quoted(language)}. Choose one of {known}.")
    return [tally.ids.total() / max(files[base].ids.total(), 1) for tally in files.values()]


def by_language(measures: Sequence[Measure], relative_to: str | None) -> Plot:
    """With no language to relate to, the chart is of bytes per token."""
    if relative_to is None:
        return by_file(measures, "Language")
    values = [relative_tokens(each, relative_to) for each in measures]
    x_label = f"Tokens relative to {language_of(relative_to)} (lower is better)"
    return _by_category(measures, values, x_label, "Language", relative=True)


def token_lengths(measures: Sequence[Measure], tokenizers: Sequence[Tokenizer]) -> Plot:
    series = []
    for each, tokenizer in zip(measures, tokenizers, strict=True):
        ids = each.total.ids
        sizes = [len(labels_of(tokenizer).data_of(token_id)) for token_id in ids]
        shares = (
            np.bincount(np.array(sizes, np.int64), list(ids.values())) * 100 / max(ids.total(), 1)
        )
        series.append(Series(_name(each), np.arange(1, len(shares)), shares[1:]))
    return Plot("Length of the token (bytes)", "Share of the corpus's tokens (%)", series)


def rank_frequency(measures: Sequence[Measure], tokenizers: Sequence[Tokenizer]) -> Plot:
    series = []
    for each, tokenizer in zip(measures, tokenizers, strict=True):
        ranked = each.total.ids.most_common()
        names = [str(labels_of(tokenizer)[token_id]) for token_id, _ in ranked[:_COMMONEST]]
        counts = np.array([count for _, count in ranked], np.int64)
        series.append(Series(_name(each), np.arange(1, len(counts) + 1), counts, names))
    return Plot("Rank (1 is the commonest token)", "Occurrences", series, (True, True))


def first_text(corpus: Corpus) -> NamedText:
    """As much of the first file as the chart along it takes, with a line feed between records."""
    first, text = None, io.StringIO()
    for name, chunks in CorpusReader(corpus).texts():
        if first not in (None, name) or text.tell() >= MOST_ALONG:
            break
        text.write("" if first is None else "\n")
        first = name
        for chunk in chunks:
            text.write(chunk)
            if text.tell() >= MOST_ALONG:
                break
    return NamedText(first or "", text.getvalue()[:MOST_ALONG])


def along(tokenizers: Sequence[Tokenizer], source: NamedText) -> Plot:
    """Passages of equal length, each placed at its start."""
    name, text = source
    edges = np.linspace(0, len(text), max(min(len(text) // 30, _PASSAGES), 1) + 1).astype(np.int64)
    widths = 1 + np.searchsorted([0x7F, 0x7FF, 0xFFFF], code_points(text))
    sizes = np.diff(np.append(0, np.cumsum(widths))[edges])
    series, visible = [], set(text) - set(WHITESPACE)
    for tokenizer in tokenizers:
        document = whole_document(Encoder(tokenizer, NOTHING_ADDED, block_length=200_000), text)
        starts = np.concatenate(
            [block.columns.offsets[:, 0] + at for block, at in document.placed_blocks()]
        )
        tokens = np.diff(starts.searchsorted(edges))
        loses = tokenizer.model.unk_id in document.ids or any(drops(tokenizer, c) for c in visible)
        series.append(
            Series(tokenizer.meta.name + _LOSES * loses, edges[:-1], sizes / np.maximum(tokens, 1))
        )
    return Plot(
        f"Place in {'the text' if name == 'text' else name} (characters)",
        "Bytes per token (dips are costly)",
        series,
    )

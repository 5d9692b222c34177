"""What a chart shows, as plain data, and the plots of training curves and token scores.

Drawing, hovering and CSV all work from this data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.common.arrays import Values
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import TrainingCurve
from tokviz.engine.vocabulary.undertrained import Undertrained

VOCABULARY_SIZE = "Vocabulary size (tokens)"
BYTES_PER_TOKEN = "Bytes per token (higher is better)"


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    x: Values
    y: Values
    remarks: Sequence[str] = ()  # for the first points
    loss: str = ""  # what text the tokenizer loses, which saves it tokens
    sound: frozenset[int] = frozenset()  # the points that the loss does not touch

    @property
    def label(self) -> str:
        return f"{self.name} ({self.loss})" if self.loss else self.name

    @cached_property
    def is_lossy(self) -> NDArray[np.bool_]:
        """Whether lost text has a part in each point."""
        marks = np.full(len(self.x), bool(self.loss))
        marks[list(self.sound)] = False
        return marks


@dataclass(frozen=True, eq=False)
class Plot:
    x_label: str
    y_label: str
    series: list[Series]
    logarithmic: tuple[bool, bool] = (False, False)
    categories: list[str] = field(default_factory=list)  # if given, y counts among these
    relative: bool = False  # whether x is a multiple of something
    series_label: str = "Tokenizer"
    better: Literal["left", "right", "up"] | None = None  # where the winner lies
    partial: bool = False  # whether more is still to be measured

    def describe(self, series: Series, at: int) -> list[object]:
        """Returns one point, in the order of the headings."""
        y = self.categories[int(series.y[at])] if self.categories else series.y[at].item()
        name = series.label if series.is_lossy[at] else series.name
        return [name, series.x[at].item(), y, *series.remarks[at : at + 1]]

    def tooltip(self, series: Series, at: int) -> str:
        name, *values = self.describe(series, at)
        titles = (self.x_label.partition(" (")[0], self.y_label.partition(" (")[0], "Token")

        def worded(value: object) -> object:
            if isinstance(value, float):
                return f"{value:,.2f}"
            return f"{value:,}" if isinstance(value, int) else value

        shown = map(worded, values)
        return "\n".join([str(name), *map("{}: {}".format, titles, shown)])

    @property
    def headings(self) -> list[str]:
        remarked = any(each.remarks for each in self.series)
        return [self.series_label, self.x_label, self.y_label, *(["Token"] if remarked else [])]

    def points(self) -> Iterator[list[object]]:
        return (self.describe(each, at) for each in self.series for at in range(len(each.x)))

    def table(self) -> list[list[object]]:
        return [[*self.headings], *self.points()]


def training_curves(curve: TrainingCurve) -> Plot:
    """Plots bytes per token by vocabulary size, for the training and the held-out text."""
    series = [
        Series(name, curve.vocab_sizes, y, loss=curve.losses.get(name, ""))
        for name, y in curve.by_text.items()
    ]
    return Plot(VOCABULARY_SIZE, BYTES_PER_TOKEN, series, (True, False), series_label="Text")


def score_plot(tokenizer: Tokenizer, found: Undertrained) -> Plot:
    """Plots the scores from the lowest up, so that untrained tokens form a shelf at the left."""
    scores, count = found.scores[found.ranked], len(found.ids)
    places = np.arange(1, len(scores) + 1)
    names = [str(labels_of(tokenizer)[token_id]) for token_id in found.ids]
    series = [
        Series("other tokens", places[count:], scores[count:]),
        Series("candidates", places[:count], scores[:count], names),
    ]
    logarithmic = (True, bool(scores.any()))
    return Plot("Place, from the lowest score", "Score", series, logarithmic, series_label="Kind")

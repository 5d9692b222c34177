"""What is chosen in the Compression view."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tokviz.report.charts.figure_options import FigureOptions
from tokviz.workspace.stored_keys import StoredKeys

ChartKind = Literal["language", "table", "file", "along", "lengths", "ranks"]


@dataclass(frozen=True)
class ChartFigures:
    size: FigureOptions = field(default_factory=FigureOptions)
    language: FigureOptions = field(default_factory=FigureOptions)
    file: FigureOptions = field(default_factory=FigureOptions)
    along: FigureOptions = field(default_factory=FigureOptions)
    lengths: FigureOptions = field(default_factory=FigureOptions)
    ranks: FigureOptions = field(default_factory=FigureOptions)


@dataclass(frozen=True)
class CompressionOptions:
    corpus: Literal["text", "samples"] = "text"
    chart: ChartKind = "language"
    relative_to: str = "English"  # or empty, for bytes per token
    figures: ChartFigures = field(default_factory=ChartFigures)
    labels: Mapping[str, object] = field(default_factory=dict)  # by the tokenizer's handle


KEYS: StoredKeys = {
    CompressionOptions: {
        "corpus": "corpus",
        "chart": "chart",
        "relative_to": "relative_to",
        "figures": "figures",
        "labels": "labels",
    },
    ChartFigures: {
        "size": "size",
        "language": "language",
        "file": "file",
        "along": "along",
        "lengths": "lengths",
        "ranks": "ranks",
    },
    FigureOptions: {"title": "title", "x_label": "x_label", "y_label": "y_label", "size": "size"},
}

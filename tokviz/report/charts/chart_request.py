"""What to draw, and what comes back."""

from dataclasses import dataclass, field

from tokviz.report.charts.figure_options import FigureOptions
from tokviz.report.charts.plots import Plot

Limits = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class ChartRequest:
    plot: Plot
    width: float = 760
    height: float = 480
    ratio: float = 1.0  # device pixels to one of those
    dark: bool = False
    numbers: tuple[int, ...] = ()  # of each series' colour; by default they go in order
    limits: Limits | None = None
    options: FigureOptions = field(default_factory=FigureOptions)
    first_row: int | None = None  # if given, only as many categories show as can be read


@dataclass(frozen=True)
class Picture:
    rgba: bytes
    width: int
    height: int
    frame: tuple[float, float, float, float]  # the axes' left, top, width and height
    limits: Limits

"""What to draw, and what comes back."""

from dataclasses import dataclass, field, replace

from tokviz.present.figure_options import FigureOptions, size_in_dots
from tokviz.present.plots import Plot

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

    def at_chosen_size(self) -> "ChartRequest":
        if not self.options.size:
            return self
        width, height = size_in_dots(self.options.size)
        return replace(self, width=width, height=height)


@dataclass(frozen=True)
class Picture:
    rgba: bytes
    width: int
    height: int
    frame: tuple[float, float, float, float]  # the axes' left, top, width and height
    limits: Limits

"""What to draw and what comes back, for callers that must not import matplotlib themselves."""

from dataclasses import dataclass

from tokviz.present.plots import Plot
from tokviz.present.tables import csv_text

Limits = tuple[tuple[float, float], tuple[float, float]]
KINDS = ("png", "svg", "pdf", "csv")


@dataclass(frozen=True)
class ChartRequest:
    plot: Plot
    width: int = 760
    height: int = 480
    ratio: float = 1.0  # device pixels to one of those
    dark: bool = False
    numbers: tuple[int, ...] = ()  # of each series' colour; by default they go in order
    limits: Limits | None = None


@dataclass(frozen=True)
class Picture:
    rgba: bytes
    width: int
    height: int
    frame: tuple[float, float, float, float]  # the axes' left, top, width and height
    limits: Limits


def draw(request: ChartRequest) -> Picture:
    from tokviz.present.chart_drawing import pixels

    return pixels(request)


def content(request: ChartRequest, kind: str) -> bytes:
    if kind == "csv":
        return csv_text(request.plot.table()).encode()
    from tokviz.present.chart_drawing import file_content

    return file_content(request, kind)

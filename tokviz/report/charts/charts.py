"""A chart as pixels or as a file. matplotlib takes a second to import, so it comes on first use."""

from importlib import import_module
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.report.charts.chart_layout import as_saved
from tokviz.report.charts.chart_request import ChartRequest, Picture
from tokviz.report.tables import csv_text

KINDS = ("png", "svg", "pdf", "csv")


def prepare() -> None:
    """Has matplotlib imported while the first plot is still being measured."""
    import_module("tokviz.report.charts.chart_drawing")


def draw(request: ChartRequest) -> Picture:
    from tokviz.report.charts.chart_drawing import pixels

    return pixels(request)


def content(request: ChartRequest, kind: str) -> bytes:
    """Returns the chart as the bytes of a file of one of the `KINDS`."""
    if request.plot.partial:
        raise TokvizError("This chart is of a part of the corpus. Save it once all is measured.")
    if kind == "csv":
        return csv_text(request.plot.table()).encode()
    from tokviz.report.charts.chart_drawing import file_content

    return file_content(as_saved(request), kind)


def chart_kind(path: Path) -> str:
    if (kind := path.suffix[1:].lower()) not in KINDS:
        raise TokvizError(
            f"Cannot save a chart as {path}. End the name in .png, .svg, .pdf or .csv."
        )
    return kind

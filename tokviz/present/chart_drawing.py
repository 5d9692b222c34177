"""Draws any of the engine's plots, to pixels or to a file."""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tokviz.present.chart_request import ChartRequest, Picture
from tokviz.present.colours import PALETTES, series_colour
from tokviz.present.plots import Series

_MARKERS = "osD^vP"
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (8, 2)))
_DOTS_PER_INCH = 96
_MOST_POINTS = 500
_ANNOTATED = (0, 3, 11, 39, 149)  # ranks whose token is named in the chart


@cache
def _has_glyph(char: str) -> bool:
    return bool(
        font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_char_index(ord(char))
    )


def drawable(text: str, longest: int = 36) -> str:
    """Escapes for what matplotlib's font lacks, in place of empty boxes."""
    shown = "".join(c if c.isprintable() and _has_glyph(c) else ascii(c)[1:-1] for c in text)
    return shown if len(shown) <= longest else f"{shown[: longest - 1]}…"


def _short(value: float, _place: object = None) -> str:
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if abs(value) >= size:
            return f"{value / size:.3g}{unit}"
    return f"{value:.3g}"


def figure_of(request: ChartRequest) -> Figure:
    plot, palette = request.plot, PALETTES[request.dark, False]
    size = (request.width / _DOTS_PER_INCH, request.height / _DOTS_PER_INCH)
    figure = Figure(
        size, _DOTS_PER_INCH * request.ratio, facecolor=palette.paper, layout="constrained"
    )
    axes = figure.add_subplot(facecolor=palette.paper)
    text: dict[str, Any] = {"color": palette.text, "parse_math": False, "fontsize": 9}
    axes.set_xlabel(drawable(plot.x_label, 80), **text)
    axes.tick_params(colors=palette.faint, labelcolor=palette.text, labelsize=9, which="both")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(palette.faint)
    axes.grid(color=palette.faint, alpha=0.18)
    _scale(axes, request)
    numbers = request.numbers or range(len(plot.series))
    handles = [_draw(axes, each, n, request) for each, n in zip(plot.series, numbers, strict=True)]
    if plot.categories:
        room = min(max(0.58 * (request.height - 70) / len(plot.categories), 5), 9)
        axes.set_yticks(
            range(len(plot.categories)),
            list(map(drawable, plot.categories)),
            **text,
        )
        axes.tick_params(axis="y", labelsize=room)
        axes.set_ylim(len(plot.categories) - 0.4, -0.6)
    else:
        axes.set_ylabel(
            drawable(plot.y_label if request.height > 330 else plot.y_label.partition(" (")[0], 80),
            **text,
        )
    if plot.series and plot.series[0].remarks:
        _name_points(axes, plot.series[0], text)
    if request.limits:
        axes.set(xlim=request.limits[0], ylim=request.limits[1])
    _legend(figure, handles, [each.name for each in plot.series], request.width, text)
    return figure


def _scale(axes: Axes, request: ChartRequest) -> None:
    plot = request.plot
    axes.set(
        xscale="log" if plot.logarithmic[0] else "linear",
        yscale="log" if plot.logarithmic[1] else "linear",
    )
    for axis, logarithmic in zip((axes.xaxis, axes.yaxis), plot.logarithmic, strict=True):
        axis.set_major_formatter(FuncFormatter(_short))
        axis.set_minor_formatter(NullFormatter())
        if logarithmic and not plot.logarithmic[1]:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=12))
    if plot.relative:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}×"))


def _draw(axes: Axes, series: Series, number: int, request: ChartRequest) -> Any:
    """Dashes and markers differ too, and repeat at other periods than the colours."""
    look: dict[str, Any] = {
        "color": series_colour(number),
        "marker": _MARKERS[number % len(_MARKERS)],
        "markersize": 5.5,
    }
    if request.plot.categories or len(series.x) < 2:
        return axes.plot(series.x, series.y, linestyle="none", **look)[0]
    rows = np.arange(len(series.x))
    if len(rows) > _MOST_POINTS and not request.limits:
        rows = np.unique(np.geomspace(1, len(rows), _MOST_POINTS).round().astype(int)) - 1
    dashes = _DASHES[number % len(_DASHES)]
    return axes.plot(
        series.x[rows], series.y[rows], linewidth=1.8, linestyle=dashes, markevery=[-1], **look
    )[0]


def _name_points(axes: Axes, series: Series, text: dict[str, Any]) -> None:
    for at in (at for at in _ANNOTATED if at < len(series.remarks)):
        point = (float(series.x[at]), float(series.y[at]))
        axes.annotate(
            drawable(series.remarks[at], 12), point, (2, 4), textcoords="offset points", **text
        )


def _legend(
    figure: Figure, handles: Sequence[Any], names: list[str], width: int, text: dict[str, Any]
) -> None:
    """The names are set afterwards, as matplotlib leaves out a label that starts with `_`."""
    if names:
        columns = max(width // (40 + 5 * max(len(drawable(name)) for name in names)), 1)
        legend = figure.legend(
            handles,
            ["name"] * len(names),
            loc="outside upper left",
            ncols=columns,
            frameon=False,
            borderpad=0,
            columnspacing=1,
            handlelength=1.6,
            handletextpad=0.4,
        )
        for entry, name in zip(legend.get_texts(), names, strict=True):
            entry.set(text=drawable(name), **text)


def pixels(request: ChartRequest) -> Picture:
    figure = figure_of(request)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    axes, (width, height) = figure.axes[0], canvas.get_width_height()
    left, bottom, across, up = axes.get_position().bounds
    frame = (
        left * request.width,
        (1 - bottom - up) * request.height,
        across * request.width,
        up * request.height,
    )
    return Picture(
        bytes(canvas.buffer_rgba()), width, height, frame, (axes.get_xlim(), axes.get_ylim())
    )


def file_content(request: ChartRequest, kind: str) -> bytes:
    output = io.BytesIO()
    figure_of(request).savefig(output, format=kind, dpi=200)
    return output.getvalue()

"""Draws any of the engine's plots, to pixels or to a file."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tokviz.report.charts.chart_layout import (
    HANDLE_LETTERS,
    LETTER_WIDTH,
    axes_height,
    legend_columns,
    note_above,
    row_height,
    rows_shown,
    rows_to_a_name,
)
from tokviz.report.charts.chart_request import ChartRequest, Picture
from tokviz.report.charts.chart_series import draw_series
from tokviz.report.charts.figure_options import DOTS_PER_INCH
from tokviz.report.charts.fonts import families_for, family_with
from tokviz.report.charts.plots import Series
from tokviz.report.style.colours import PALETTES

_FALSE_WINS = {"Only by losing text": (140, 18), "Only by\nlosing text": (75, 32)}  # and their room
_ANNOTATED = (0, 3, 11, 39, 149)  # ranks whose token is named in the chart


def drawable(text: str, longest: int = 36) -> str:
    """Shortens a text, and escapes what no installed font has, in place of empty boxes."""
    shown = "".join(c if c.isprintable() and family_with(c) else ascii(c)[1:-1] for c in text)
    return shown if len(shown) <= longest else f"{shown[: longest - 1]}…"


def _all_words(request: ChartRequest) -> str:
    plot, options = request.plot, request.options
    names = [each.name + "".join(each.remarks[: _ANNOTATED[-1] + 1]) for each in plot.series]
    labels = (options.title, options.x_label, options.y_label, plot.x_label, plot.y_label)
    return "".join([*labels, *names, *plot.categories])


def _wrapped(text: str, letters: int) -> str:
    return textwrap.fill(drawable(text, 200), max(letters, 12))


def _fitting(label: str, letters: int) -> str:
    """Drops the label's remark in brackets, if there is no room for that."""
    return label if len(label) <= letters else label.partition(" (")[0]


def _short(value: float, _place: object = None) -> str:
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if abs(value) >= size:
            return f"{value / size:.3g}{unit}"
    return f"{value:.3g}"


def figure_of(request: ChartRequest) -> Figure:
    plot, palette = request.plot, PALETTES[request.dark, False]
    size = (request.width / DOTS_PER_INCH, request.height / DOTS_PER_INCH)
    figure = Figure(
        size, DOTS_PER_INCH * request.ratio, facecolor=palette.paper, layout="constrained"
    )
    axes = figure.add_subplot(facecolor=palette.paper)
    text: dict[str, Any] = {"color": palette.text, "parse_math": False, "fontsize": 9}
    text["fontfamily"] = families_for(_all_words(request))
    axes.tick_params(colors=palette.faint, labelcolor=palette.text, labelsize=9, which="both")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(palette.faint)
    axes.grid(color=palette.faint, alpha=0.18)
    _scale(axes, request)
    handles = draw_series(axes, request, palette.paper)
    _label_axes(axes, request, text)
    if plot.categories:
        _name_categories(axes, request, text)
    if plot.better and not request.limits and any(each.loss for each in plot.series):
        _shade_false_wins(axes, request, palette.faint)
    if plot.series and plot.series[0].remarks:
        _name_points(axes, plot.series[0], text)
    if request.limits:
        axes.set(xlim=request.limits[0], ylim=request.limits[1])
    if note := note_above(request):
        colour = palette.error if plot.partial else palette.faint
        axes.set_title(note, loc="right", pad=3, color=colour, fontsize=9)
    _legend(figure, handles, request, text)
    return figure


def _label_axes(axes: Axes, request: ChartRequest, text: dict[str, Any]) -> None:
    plot, options = request.plot, request.options
    across, up = (
        int(side / LETTER_WIDTH) for side in (0.8 * request.width, axes_height(request) + 30)
    )
    axes.set_xlabel(_wrapped(options.x_label or _fitting(plot.x_label, across), across), **text)
    if y_label := options.y_label or ("" if plot.categories else _fitting(plot.y_label, up)):
        axes.set_ylabel(_wrapped(y_label, up), **text)


def _name_categories(axes: Axes, request: ChartRequest, text: dict[str, Any]) -> None:
    categories, (low, high) = request.plot.categories, rows_shown(request)
    points = 0.72 * row_height(request)
    rows = range(max(ceil(low), 0), min(int(high) + 1, len(categories)), rows_to_a_name(request))
    longest = min(int(0.4 * request.width / LETTER_WIDTH), 36)
    axes.set_yticks(rows, [drawable(categories[row], longest) for row in rows], **text)
    axes.tick_params(axis="y", labelsize=min(max(points, 5), 9))
    axes.set_ylim(high, low)


def _shade_false_wins(axes: Axes, request: ChartRequest, colour: str) -> None:
    """Greys out the better end of the axis, as far as only lossy points lie there."""
    plot, upwards = request.plot, request.plot.better == "up"
    values = np.concatenate([each.y if upwards else each.x for each in plot.series])
    sound = values[~np.concatenate([each.is_lossy for each in plot.series])]
    best = np.min if plot.better == "left" else np.max
    if not len(sound) or best(sound) == best(values):
        return
    x_limits, y_limits = axes.get_xlim(), axes.get_ylim()
    shade = axes.axhspan if upwards else axes.axvspan
    edge = best(y_limits if upwards else x_limits)
    band = shade(float(edge), float(best(sound)), color=colour, alpha=0.1, linewidth=0)
    axes.set(xlim=x_limits, ylim=y_limits)
    room = np.abs(band.get_window_extent().size) / request.ratio
    if words := next((each for each, size in _FALSE_WINS.items() if (room > size).all()), ""):
        side, x = ("right", 0.99) if plot.better == "right" else ("left", 0.01)
        axes.text(
            x,
            0.99,
            words,
            ha=side,
            va="top",
            color=colour,
            fontsize=8,
            transform=axes.transAxes,
        )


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
            axis.set_major_locator(LogLocator(subs=_tick_steps(request), numticks=12))
    if plot.logarithmic == (False, True):
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=12))
    if plot.relative:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}×"))


def _tick_steps(request: ChartRequest) -> tuple[int, ...]:
    """Puts ticks at 1, 2 and 5 in each power of ten if their labels have room, or else at 1."""
    values = np.concatenate([[], *(each.x[each.x > 0] for each in request.plot.series)])
    shown = np.array(request.limits[0]) if request.limits else values
    decades = np.ptp(np.log10(shown)) if len(shown) else 0
    return (1, 2, 5) if decades * 130 < request.width - 90 else (1,)


def _name_points(axes: Axes, series: Series, text: dict[str, Any]) -> None:
    for at in (at for at in _ANNOTATED if at < len(series.remarks)):
        point = (float(series.x[at]), float(series.y[at]))
        axes.annotate(
            drawable(series.remarks[at], 12), point, (2, 4), textcoords="offset points", **text
        )


def _legend(
    figure: Figure, handles: Sequence[Any], request: ChartRequest, text: dict[str, Any]
) -> None:
    """Adds the legend and the title.

    The names are set afterwards, as matplotlib leaves out a label that starts with `_`.

    The title is the legend's own, as the layout would lay a figure's title over it.
    """
    letters = int(request.width / LETTER_WIDTH)
    names = [
        _wrapped(replace(each, name=drawable(each.name, 60)).label, letters - HANDLE_LETTERS)
        for each in request.plot.series
    ]
    if not names:
        return
    legend = figure.legend(
        handles,
        ["name"] * len(names),
        loc="outside upper left",
        alignment="left",
        ncols=legend_columns(request),
        frameon=False,
        fontsize=9,
        borderpad=0,
        labelspacing=0.3,
        columnspacing=1,
        handlelength=1.8,
        handletextpad=0.4,
    )
    for entry, name in zip(legend.get_texts(), names, strict=True):
        entry.set(text=name, **text)
    if title := request.options.title:
        legend.set_title(_wrapped(title, letters * 2 // 3))
        legend.get_title().set(**text | {"fontsize": 11, "fontweight": "bold"})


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
    with rc_context({"pdf.fonttype": 42}):  # TrueType, as publishers refuse the default, Type 3
        figure_of(request).savefig(output, format=kind, dpi=200)
    return output.getvalue()

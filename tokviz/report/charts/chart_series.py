"""Draws the lines and markers of a chart, so that none hides another or profits from a loss."""

from collections import defaultdict

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tokviz.engine.common.arrays import Values
from tokviz.report.charts.chart_layout import axes_height, row_height
from tokviz.report.charts.chart_request import ChartRequest
from tokviz.report.charts.plots import Series
from tokviz.report.style.colours import series_colour

_MARKERS = "osD^vP"
# From the most ink to the least, which is the order that they are drawn in.
_DASHES = ("solid", (0, (8, 2)), (0, (4, 1.5)), (0, (3, 1.5, 1, 1.5)), (0, (1, 1)))
_DASH_ORDER = (0, 2, 4, 3, 1)  # neighbours differ the most
_MARKER_SIZE = 5.5  # points
_MARKER_DOTS = 8
_MOST_POINTS = 500


def draw_series(axes: Axes, request: ChartRequest, paper: str) -> list[Line2D]:
    """Draws every series, and returns a sample of each for the legend."""
    plot = request.plot
    pairs = list(zip(plot.series, request.numbers or range(len(plot.series)), strict=True))
    if plot.categories:
        scale = _marker_scale(request)
        for (series, number), rows in zip(pairs, _spread_rows(request), strict=True):
            for hollow in set(series.is_lossy.tolist()):
                chosen = series.is_lossy == hollow
                line = _line(number, paper, hollow=hollow, joined=False)
                line.set_markersize(line.get_markersize() * scale)
                line.set_markeredgewidth(line.get_markeredgewidth() * scale)
                _add(axes, line, series.x[chosen], rows[chosen])
    else:
        for (series, number), above in zip(pairs, _ends_above(request), strict=True):
            _draw_curve(axes, series, number, above, request, paper)
    axes.autoscale_view()
    return [
        _line(n, paper, hollow=bool(each.loss), joined=not plot.categories and len(each.x) > 1)
        for each, n in pairs
    ]


def _marker_scale(request: ChartRequest) -> float:
    """Returns how much markers shrink, so that none is taller than its row."""
    return min(max(row_height(request) / (_MARKER_DOTS + 2), 0.5), 1)


def _line(number: int, paper: str, *, hollow: bool, joined: bool) -> Line2D:
    """Makes an empty line in a series' style.

    Dashes and markers differ too, and repeat at other periods than the colours.
    """
    colour, dashes = series_colour(number), _DASH_ORDER[number % len(_DASH_ORDER)]
    line = Line2D([], [], color=colour, marker=_MARKERS[number % len(_MARKERS)], linewidth=1.8)
    line.set(markersize=_MARKER_SIZE, linestyle=_DASHES[dashes] if joined else "none")
    if not hollow:
        line.set(markeredgewidth=0.5, markeredgecolor=paper, markersize=_MARKER_SIZE + 1.5)
        line.set_zorder(2.2 + dashes / 100 if joined else 2.4)
        return line
    line.set(markerfacecolor="none", markeredgewidth=1, zorder=2.1)
    if joined:
        edges = patheffects.Stroke(linewidth=2.8, foreground=colour)
        line.set(linestyle="solid", color=paper, linewidth=1.6, markeredgecolor=paper)
        line.set(markerfacecolor=paper, markeredgewidth=0.1, markersize=_MARKER_SIZE - 1)
        line.set_path_effects([edges, patheffects.Normal()])
    return line


def _add(axes: Axes, line: Line2D, x: Values, y: Values) -> None:
    line.set_data(x, y)
    axes.add_line(line)


def _draw_curve(
    axes: Axes, series: Series, number: int, above: int, request: ChartRequest, paper: str
) -> None:
    """Draws a curve, whose last point's marker shows from under the `above` that lie on it."""
    rows, hollow = np.arange(len(series.x)), bool(series.loss)
    if len(rows) > _MOST_POINTS and not request.limits:
        rows = np.unique(np.geomspace(1, len(rows), _MOST_POINTS).round().astype(int)) - 1
    if len(rows) > 1:
        curve = _line(number, paper, hollow=hollow, joined=True)
        curve.set_marker("none")
        _add(axes, curve, series.x[rows], series.y[rows])
    end = _line(number, paper, hollow=hollow, joined=False)
    end.set(markersize=end.get_markersize() + 5 * above, zorder=2.5 - above / 1000)
    _add(axes, end, series.x[-1:], series.y[-1:])


def _dots(request: ChartRequest, axis: int) -> list[Values]:
    """Estimates where each series' points lie along an axis, before the layout is known."""

    def scaled(values: Values) -> Values:
        return np.log(values.clip(1e-9)) if request.plot.logarithmic[axis] else values

    places = [scaled((each.x, each.y)[axis]) for each in request.plot.series]
    shown = scaled(np.array(request.limits[axis])) if request.limits else np.concatenate(places)
    span = float(np.ptp(shown)) if len(shown) else 0
    length = (0.7 * request.width, axes_height(request))[axis]
    return [each.astype(np.float64) * (length / (span or 1)) for each in places]


def _ends_above(request: ChartRequest) -> list[int]:
    """Counts for each curve, how many later ones end in the same place."""
    if not request.plot.series:
        return []
    ends = [x[-1:] + 1j * y[-1:] for x, y in zip(_dots(request, 0), _dots(request, 1), strict=True)]
    return [
        sum(bool((abs(end - later) < _MARKER_DOTS / 2).any()) for later in ends[place + 1 :])
        for place, end in enumerate(ends)
    ]


def _spread_rows(request: ChartRequest) -> list[Values]:
    """Returns each point's row. Markers that would overlap move a little above and below it."""
    series, points_by_row = request.plot.series, defaultdict(list)
    for place, dots in enumerate(_dots(request, 0)):
        for at, (x, row) in enumerate(zip(dots.tolist(), series[place].y.tolist(), strict=True)):
            points_by_row[row].append((x, place, at))
    rows = [each.y.astype(np.float64) for each in series]
    marker = _MARKER_DOTS * _marker_scale(request)
    lane_height = marker / row_height(request)
    for points in points_by_row.values():
        points.sort()
        gaps = np.flatnonzero(np.diff([x for x, _, _ in points]) > 0.6 * marker)
        for crowd in np.split(np.array([(place, at) for _, place, at in points]), gaps + 1):
            step = min(lane_height, 0.9 / len(crowd))
            for lane, (place, at) in enumerate(sorted(crowd.tolist())):
                rows[place][at] += (lane - (len(crowd) - 1) / 2) * step
    return list(rows)

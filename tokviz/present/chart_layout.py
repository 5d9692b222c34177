"""Shares out a chart's room before it is drawn. All sizes are estimates, in dots."""

from dataclasses import replace
from math import ceil

import numpy as np

from tokviz.present.chart_request import ChartRequest
from tokviz.present.figure_options import size_in_dots

LETTER_WIDTH = 6.6  # on average
HANDLE_LETTERS = 6  # the room that a legend's line and its gaps take
_LINE, _AXIS = 17, 48  # a line of the legend; the ticks and the label under the axes
_READABLE_ROW, _SAVED_ROW = 10, 16
_MOST_SAVED_ROWS = 200
_ROOM_FOR_A_NOTE = 300


def legend_columns(request: ChartRequest) -> int:
    """The most that fit. matplotlib fills one column after another."""
    letters = [len(each.label) + HANDLE_LETTERS for each in request.plot.series]

    def width(count: int) -> float:
        return LETTER_WIDTH * sum(int(each.max()) for each in np.array_split(letters, count))

    return next((n for n in range(len(letters), 1, -1) if width(n) <= request.width), 1)


def note_above(request: ChartRequest) -> str:
    if request.plot.partial:
        return "Partial: not all is measured"
    loses = any(each.loss for each in request.plot.series)
    return "Hollow: lost text saves tokens" if loses and request.height >= _ROOM_FOR_A_NOTE else ""


def axes_height(request: ChartRequest) -> float:
    lines = ceil(len(request.plot.series) / legend_columns(request))
    lines += bool(request.options.title) + bool(note_above(request))
    return max(request.height - _AXIS - _LINE * lines, 2 * _READABLE_ROW)


def rows_shown(request: ChartRequest) -> tuple[float, float]:
    """The range of a chart's categories that is in view."""
    if request.limits:
        return min(request.limits[1]), max(request.limits[1])
    first, count = 0, len(request.plot.categories)
    if request.first_row is not None:
        fitting = min(int(axes_height(request) / _READABLE_ROW), count)
        first, count = min(request.first_row, count - fitting), fitting
    return first - 0.6, first + count - 0.4


def row_height(request: ChartRequest) -> float:
    low, high = rows_shown(request)
    return axes_height(request) / (high - low)


def as_saved(request: ChartRequest) -> ChartRequest:
    """With all its rows: at the chosen size, or else as tall as they need."""
    request = replace(request, first_row=None)
    if request.options.size:
        width, height = size_in_dots(request.options.size)
        return replace(request, width=width, height=height)
    low, high = rows_shown(request)
    missing = _SAVED_ROW * min(high - low, _MOST_SAVED_ROWS) - axes_height(request)
    return replace(request, height=request.height + max(round(missing), 0))

"""Shares out a chart's room before it is drawn. All sizes are estimates, in dots."""

from dataclasses import replace
from math import ceil

import numpy as np

from tokviz.report.charts.chart_request import ChartRequest
from tokviz.report.charts.figure_options import DOTS_PER_INCH, size_in_dots

LETTER_WIDTH = 6.6  # on average
HANDLE_LETTERS = 6  # the room that a legend's line and its gaps take
_LINE, _AXIS = 17, 48  # a line of the legend; the ticks and the label under the axes
_READABLE_ROW, _SAVED_ROW = 10, 16
_NAMED_ROW = 6.25  # the least that holds a name in the smallest print
_MOST_SAVED_ROWS = 200
_ROOM_FOR_A_NOTE = 300


def legend_columns(request: ChartRequest) -> int:
    """Returns the fewest columns that give the fewest lines.

    matplotlib fills one column after another.
    """
    letters = [len(each.label) + HANDLE_LETTERS for each in request.plot.series]

    def width(count: int) -> float:
        return LETTER_WIDTH * sum(int(each.max()) for each in np.array_split(letters, count))

    fitting = (n for n in range(2, len(letters) + 1) if width(n) <= request.width)
    return min(fitting, key=lambda n: ceil(len(letters) / n), default=1)


def note_above(request: ChartRequest) -> str:
    if request.plot.partial:
        return "Partial: not all is measured"
    loses = any(each.loss for each in request.plot.series)
    return "Hollow: lost text saves tokens" if loses and request.height >= _ROOM_FOR_A_NOTE else ""


def _height_beside_axes(request: ChartRequest) -> float:
    lines = ceil(len(request.plot.series) / legend_columns(request))
    lines += bool(request.options.title) + bool(note_above(request))
    return _AXIS + _LINE * lines


def axes_height(request: ChartRequest) -> float:
    return max(request.height - _height_beside_axes(request), 2 * _READABLE_ROW)


def rows_shown(request: ChartRequest) -> tuple[float, float]:
    """Returns the range of a chart's categories that is in view."""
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


def rows_to_a_name(request: ChartRequest) -> int:
    """Returns n, where only every nth row is named because even small print would overlap."""
    return ceil(_NAMED_ROW / row_height(request))


def crowding_note(saved: ChartRequest) -> str:
    """Returns a note if the saved figure cannot name all its rows, and otherwise ""."""
    if not saved.plot.categories or (step := rows_to_a_name(saved)) == 1:
        return ""
    low, high = rows_shown(saved)
    count = len(saved.plot.categories)
    note = f"The figure has room to name only 1 in {step} of its {count:,} rows."
    if high - low > _MOST_SAVED_ROWS:
        return f"{note} Save it as CSV to get them all."
    others = _height_beside_axes(saved)
    # One line more, as a taller figure may gain the note above it.
    inches = (_NAMED_ROW * (high - low) + others + _LINE) / DOTS_PER_INCH
    return f"{note} A height of {ceil(10 * inches) / 10} inches names them all."


def as_saved(request: ChartRequest) -> ChartRequest:
    """Returns the request with all its rows, at the chosen size or as tall as they need."""
    request = replace(request, first_row=None)
    if request.options.size:
        width, height = size_in_dots(request.options.size)
        return replace(request, width=width, height=height)
    low, high = rows_shown(request)
    missing = _SAVED_ROW * min(high - low, _MOST_SAVED_ROWS) - axes_height(request)
    return replace(request, height=request.height + max(round(missing), 0))

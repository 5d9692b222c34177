"""Bytes per token against the size of the vocabulary."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from tokviz.charts.style import Style
from tokviz.engine.analysis.compression import Curve

_POINTS = 400


def draw_by_size(figure: Figure, curves: Sequence[Curve], style: Style) -> Axes:
    axes = style.axes(figure, "Vocabulary size (tokens)", "Bytes per token (higher is better)")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda n, _: f"{n / 1024:g}k" if n >= 1024 else f"{n:g}")
    )
    axes.xaxis.set_minor_locator(NullLocator())
    handles = []
    for number, curve in enumerate(curves):
        rows = np.unique(np.geomspace(1, len(curve.sizes), _POINTS).round().astype(int)) - 1
        look = style.point(number) | (style.line(number) if len(rows) > 1 else {})
        values = (curve.sizes[rows], curve.bytes_per_token[rows])
        handles += axes.plot(*values, linewidth=2, markevery=[-1], **look)
    style.legend(axes, handles, [curve.name for curve in curves], "upper left")
    return axes

"""Puts the studies of several tokenizers together as a chart."""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.common.arrays import Values
from tokviz.report.charts.plots import BYTES_PER_TOKEN, VOCABULARY_SIZE, Plot, Series
from tokviz.report.languages import Costs, LanguageTable, costs, in_order
from tokviz.report.study import Study
from tokviz.report.style.short_names import file_names

_AXES = {  # their labels, and which are logarithmic
    "size": (VOCABULARY_SIZE, BYTES_PER_TOKEN, (True, False)),
    "lengths": ("Length of the token (bytes)", "Share of the corpus's tokens (%)", (True, False)),
    "ranks": ("Rank (1 is the commonest token)", "Occurrences", (True, True)),
}


def plot_of(kind: str, studies: Sequence[Study], relative_to: str | None = None) -> Plot:
    if kind == "language":
        return _by_language(LanguageTable(studies, relative_to))
    if kind == "file":
        names = file_names(file for each in studies for file in each.files)
        columns = [costs(each, names) for each in studies]
        return _by_category(columns, BYTES_PER_TOKEN, "File or kind of text", relative=False)
    series = [
        Series(each.name, *each.curves[kind], loss=each.total.loss.reason) for each in studies
    ]
    if kind == "along":
        file = next(iter(studies[0].files))
        x_label = f"Place in {'the text' if file == 'text' else file} (characters)"
        logarithmic = (False, _is_spread([each.y for each in series]))
        return Plot(x_label, "Bytes per token (dips are costly)", series, logarithmic, better="up")
    x_label, y_label, logarithmic = _AXES[kind]
    return Plot(x_label, y_label, series, logarithmic, better="up" if kind == "size" else None)


def _is_spread(parts: Sequence[Values]) -> bool:
    """Tells whether the values span over tenfold, so that a linear axis would flatten most."""
    values = np.concatenate(parts)
    return bool(len(values) and values.min() > 0 and values.max() > 10 * values.min())


def _by_language(table: LanguageTable) -> Plot:
    x_label = f"{table.title} (lower is better)" if table.base else BYTES_PER_TOKEN
    return _by_category(table.columns, x_label, "Language", relative=bool(table.base))


def _by_category(columns: Sequence[Costs], x_label: str, y_label: str, *, relative: bool) -> Plot:
    categories, series = in_order(columns, rising=relative), []
    for each in columns:
        rows = {name: row for row, name in enumerate(categories) if name in each.values}
        x, y = np.array([each.values[name] for name in rows]), np.array(list(rows.values()))
        sound = frozenset(at for at, name in enumerate(rows) if name not in each.lossy)
        series.append(Series(each.study.name, x, y, (), each.study.total.loss.reason, sound))
    logarithmic = (relative or _is_spread([each.x for each in series]), False)
    return Plot(
        x_label,
        y_label,
        series,
        logarithmic,
        categories,
        relative,
        better="left" if relative else "right",
    )

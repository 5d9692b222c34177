"""Puts the studies of several tokenizers together, as charts and as sentences."""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.wording import first_few
from tokviz.present.languages import Costs, LanguageTable, costs, in_order
from tokviz.present.plots import BYTES_PER_TOKEN, VOCABULARY_SIZE, Plot, Series
from tokviz.present.short_names import file_names
from tokviz.present.study import Study

_AXES = {  # their labels, and which are logarithmic
    "size": (VOCABULARY_SIZE, BYTES_PER_TOKEN, (True, False)),
    "lengths": ("Length of the token (bytes)", "Share of the corpus's tokens (%)", (False, False)),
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
        return Plot(x_label, "Bytes per token (dips are costly)", series)
    x_label, y_label, logarithmic = _AXES[kind]
    return Plot(x_label, y_label, series, logarithmic)


def _by_language(table: LanguageTable) -> Plot:
    x_label = f"{table.title} (lower is better)" if table.base else BYTES_PER_TOKEN
    return _by_category(table.columns, x_label, "Language", relative=bool(table.base))


def _by_category(columns: Sequence[Costs], x_label: str, y_label: str, *, relative: bool) -> Plot:
    categories, series = in_order(columns, rising=relative), []
    for each in columns:
        rows = {name: row for row, name in enumerate(categories) if name in each.values}
        x, y = np.array([each.values[name] for name in rows]), np.array(list(rows.values()))
        sound = frozenset(at for at, name in enumerate(rows) if name not in each.flattered)
        series.append(Series(each.study.name, x, y, (), each.study.total.loss.reason, sound))
    values = np.concatenate([each.x for each in series])
    spread = bool(values.min() > 0 and values.max() > 10 * values.min())
    return Plot(x_label, y_label, series, (relative or spread, False), categories, relative)


def verdict(studies: Sequence[Study]) -> str:
    """Which takes the fewest tokens, among those that keep all the text."""
    if len({each.total.bytes for each in studies}) > 1:
        return "The files changed between two measurements. Measure them again."
    sound, sentences = [each for each in studies if not each.total.loss], []
    if sound:
        best = min(sound, key=lambda each: each.total.tokens).total
        names = [each.name for each in sound if each.total.tokens == best.tokens]
        figure = f"{best.bytes_per_token:.2f} bytes per token"
        sentences.append(
            f"Fewest tokens: {first_few(names, 3)}, at {figure}."
            if len(names) < len(sound)
            else f"The text has {figure} with {first_few(names, 3)}."
        )
    sentences += [
        f"{each.name} is not ranked, as it {each.total.loss.reason}."
        for each in studies
        if each.total.loss
    ]
    return " ".join(sentences)


def counted_by(studies: Sequence[Study]) -> str:
    engines: dict[str, list[str]] = {}
    for each in studies:
        engines.setdefault(each.counted_by, []).append(each.name)
    if len(engines) == 1:
        return f"Counted by {studies[0].counted_by}."
    parts = [f"{engine} ({', '.join(names)})" for engine, names in engines.items()]
    return f"Counted by {' and '.join(parts)}." if parts else ""

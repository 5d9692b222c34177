"""Tokenizers on parallel text, which has one file for each language."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.stats.metrics import GINI, METRICS, Metric, loss_rows
from tokviz.report.study import Study
from tokviz.report.style.short_names import file_names

_LANGUAGES = {
    "am": "Amharic", "ar": "Arabic", "bn": "Bengali", "de": "German", "el": "Greek",
    "en": "English", "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French",
    "he": "Hebrew", "hi": "Hindi", "hy": "Armenian", "id": "Indonesian", "it": "Italian",
    "ja": "Japanese", "ka": "Georgian", "km": "Khmer", "ko": "Korean", "my": "Burmese",
    "nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ru": "Russian", "sv": "Swedish",
    "sw": "Swahili", "ta": "Tamil", "te": "Telugu", "th": "Thai", "tr": "Turkish",
    "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "yo": "Yoruba", "zh": "Chinese",
    "zh-Hans": "Chinese", "eng_Latn": "English", "eng": "English",
}  # fmt: skip


def _language_of(file: str) -> str:
    return _LANGUAGES.get(Path(file).stem, Path(file).stem)


def language_names(files: Iterable[str]) -> dict[str, str]:
    """Names each file's language. Two files of one language are told apart by their names."""
    short = file_names(files)
    uses = Counter(map(_language_of, short))
    return {
        file: f"{language} ({name})" if uses[language := _language_of(file)] > 1 else language
        for file, name in short.items()
    }


def shared_languages(studies: Sequence[Study]) -> list[str]:
    names = language_names(file for each in studies for file in each.files)
    return [name for file, name in names.items() if all(file in each.files for each in studies)]


def find_file(files: Iterable[str], language: str) -> str:
    """Finds the file that is meant by a file's name or by a language's."""
    names = language_names(files)
    for file, name in names.items():
        if language in (file, Path(file).stem, name, _language_of(file)):
            return file
    known = quoted(", ".join(Path(file).stem for file in names), 200)
    raise TokvizError(f"There is no language {quoted(language)}. Choose one of {known}.")


@dataclass(frozen=True)
class Costs:
    """One tokenizer's value for each file, or for each language."""

    study: Study
    values: dict[str, float]
    lossy: set[str]  # the values that a loss of text has a part in


def costs(study: Study, names: dict[str, str], base: str | None = None) -> Costs:
    """Returns tokens relative to those of the file `base`, or with none, bytes per token."""
    files = {names[file]: count for file, count in study.files.items()}
    lossy = {name for name, count in files.items() if count.loss}
    if base is None:
        return Costs(study, {name: n.bytes_per_token for name, n in files.items()}, lossy)
    unit = study.files[base]
    values = {name: count.tokens / max(unit.tokens, 1) for name, count in files.items()}
    return Costs(study, values, set(files) if unit.loss else lossy)


def in_order(columns: Sequence[Costs], *, rising: bool) -> list[str]:
    """Sorts the names by their mean value. Lossy values count only where there is no other."""

    def mean(name: str) -> float:
        having = [each for each in columns if name in each.values]
        counting = [each for each in having if name not in each.lossy] or having
        return sum(each.values[name] for each in counting) / len(counting)

    names = dict.fromkeys(name for each in columns for name in each.values)
    return sorted(names, key=mean, reverse=not rising)


class LanguageTable:
    """A column for each tokenizer, and a row for each language, from the cheapest."""

    def __init__(self, studies: Sequence[Study], relative_to: str | None) -> None:
        names = language_names(file for each in studies for file in each.files)
        shared = [file for file in names if all(file in each.files for each in studies)]
        base = find_file(shared, relative_to) if relative_to else None
        self.base = names[base] if base else None
        self.columns = [costs(each, names, base) for each in studies]
        self.languages = in_order(self.columns, rising=bool(base))

    @property
    def title(self) -> str:
        return f"Tokens relative to {self.base}" if self.base else "Bytes per token"

    @property
    def short_title(self) -> str:
        return f"{self.base} = 1" if self.base else self.title

    @property
    def headings(self) -> list[str]:
        return ["Language", *(each.study.name for each in self.columns)]

    def numbers(self) -> list[Sequence[object]]:
        """Returns the rows for CSV: unrounded, with the losses in rows of their own."""
        columns = self.columns
        rows: list[Sequence[object]] = [
            self.headings,
            ["Gini", *(each.study.gini for each in columns)],
            ["Tokens in all", *(each.study.total.tokens for each in columns)],
        ]
        rows += [[name, *(each.values.get(name) for each in columns)] for name in self.languages]
        rows.append(["warning", *(each.study.total.loss.warning for each in columns)])
        rows.append(["flattered", *(", ".join(sorted(each.lossy)) for each in columns)])
        return rows

    def cells(self) -> list[list[str]]:
        """Returns the rows for people: rounded, with lossy values in brackets."""
        metric, columns = Metric("", ".2f", "", gains_by_loss=True), self.columns
        totals = [each.study.total for each in columns]
        return [
            ["Gini", *(GINI.show(each.study.gini) for each in columns)],
            [
                "Tokens in all",
                *(METRICS["tokens"].show(t.tokens, loses=bool(t.loss)) for t in totals),
            ],
            *loss_rows([each.loss for each in totals]),
            *(
                [
                    name,
                    *(metric.show(c.values.get(name), loses=name in c.lossy) for c in columns),
                ]
                for name in self.languages
            ),
        ]

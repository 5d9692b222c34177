"""NFC, NFD, NFKC and NFKD as tokenizers has them: at Unicode 9, and with its alignment."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from typing import ClassVar, Literal

import numpy as np

from tokviz.engine.common import unicode
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.pipeline.steps import Rewrite, sources_by_weight

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]
_Weighted = tuple[str, int]  # a character, and how many input characters it uses up


@cache
def _affected() -> re.Pattern[str]:
    """Matches what Unicode 9 may change. Its rules for that hold in all later versions."""
    bases, changes = map(unicode.ranges, ("normalization_bases", "normalization_changes"))
    return re.compile(rf"(?=[^\x00-\x7f]|.[^\x00-\x7f])[{bases}]?[{changes}]+")


def _decompose(text: str, form: Form) -> list[_Weighted]:
    parts = [
        (part, int(place == 0))
        for char in text
        for place, part in enumerate(unicodedata.normalize(form, char))
    ]
    ordered: list[_Weighted] = []
    for _, group in groupby(parts, lambda part: unicodedata.combining(part[0]) > 0):
        ordered += sorted(group, key=lambda part: unicodedata.combining(part[0]))
    return ordered


def _compose(parts: list[_Weighted]) -> list[_Weighted]:
    result: list[_Weighted] = []
    base = -1
    for char, weight in parts:
        level = unicodedata.combining(char)
        if base >= 0 and (base == len(result) - 1 or unicodedata.combining(result[-1][0]) < level):
            joined = unicodedata.normalize("NFC", result[base][0] + char)
            if len(joined) == 1:
                result[base] = (joined, result[base][1] + weight)
                continue
        if level == 0:
            base = len(result)
        result.append((char, weight))
    return result


@lru_cache(maxsize=4096)
def _weights(text: str, form: Form) -> list[int]:
    parts = _decompose(text, "NFKD" if "K" in form else "NFD")
    return [weight for _, weight in (_compose(parts) if form.endswith("C") else parts)]


class UnicodeForm(Rewrite):
    form: ClassVar[Form]

    def is_idle_on(self, texts: list[str]) -> bool:
        return all(unicodedata.is_normalized(self.form, text) for text in texts)

    def rewrite(self, text: str) -> str:
        if unicodedata.is_normalized(self.form, text):
            return text
        return _affected().sub(lambda match: unicodedata.normalize(self.form, match[0]), text)

    def sources(self, text: str) -> IntArray:
        if unicodedata.is_normalized(self.form, text):
            return np.arange(len(text))
        weights: list[int] = []
        done = 0
        for match in _affected().finditer(text):
            weights += [1] * (match.start() - done) + _weights(match[0], self.form)
            done = match.end()
        return sources_by_weight(weights + [1] * (len(text) - done))


class NFC(UnicodeForm):
    form = "NFC"


class NFD(UnicodeForm):
    form = "NFD"


class NFKC(UnicodeForm):
    form = "NFKC"


class NFKD(UnicodeForm):
    form = "NFKD"

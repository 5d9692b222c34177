"""gigatoken, a compiled tokenizer, held to the ids of our own engine.

Compiled code can end its process, so only a worker process may call `load`.
"""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from random import Random
from typing import Any

import numpy as np

from tokviz.engine.common import unicode
from tokviz.engine.common.arrays import IntArray, distinct_characters
from tokviz.engine.common.garbage import collection_paused, return_free_memory
from tokviz.engine.encoding.words import Encoder, ids_of_texts
from tokviz.engine.equivalence import probes
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.patterns.classes import versions_agree
from tokviz.engine.tokenizer.tokenizer import Tokenizer

NAME = "gigatoken"
# Loading takes as long as our engine does on this many bytes for each entry of the vocabulary.
_BYTES_AN_ENTRY = 100
_BYTES_AN_ENTRY_WITHOUT_MERGES = 300  # a list of merges has to be worked out first
_SAMPLED_LENGTH = 2**13  # characters of each call
_LENGTH_BEFORE_RELOADING = 2**27  # nothing else empties its cache of pieces, which only grows


class Unreliable(Exception):
    """It failed or gave other ids than our engine, so nothing that it has counted can be kept."""


def pays(tokenizer: Tokenizer, corpus_bytes: int) -> bool:
    if (model := tokenizer.bpe) is None or not find_spec(NAME):
        return False
    cost = _BYTES_AN_ENTRY_WITHOUT_MERGES if model.merge_count is None else _BYTES_AN_ENTRY
    return corpus_bytes >= cost * tokenizer.vocab_size


def load(tokenizer: Tokenizer) -> Encoder | None:
    """None if it refuses the tokenizer, or gives other ids for a probe."""
    try:
        encoder = _CheckedEncoder(tokenizer)
        encoder.check([*probes.ordinary(), *probes.rare(tokenizer)])
    except BaseException:  # a panic in Rust is no Exception
        return None
    return encoder


@cache
def _is_settled(char: str) -> bool:
    """gigatoken knows a later Unicode than the references, and splits its new letters otherwise."""
    return versions_agree(char) and not unicode.contains("Cn", char)


def _suits(text: str) -> bool:
    return text.isascii() or all(map(_is_settled, distinct_characters(text)))


class _CheckedEncoder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        with collection_paused():
            self._document = tokenizer_json_writer.write(tokenizer.with_metadata(stored={}))
        self._tokenizer = tokenizer
        self._load()

    def _load(self) -> None:
        import gigatoken

        self._compiled: Any = None  # so that two are never held
        self._compiled, self._length = gigatoken.Tokenizer.from_json(self._document), 0
        return_free_memory()

    def __call__(self, texts: Sequence[str]) -> list[IntArray]:
        suited = [text for text in texts if _suits(text)]
        self.check(_sample(suited))
        ids = dict(zip(suited, map(self._ids, suited), strict=True))
        others = [text for text in texts if text not in ids]
        ids.update(zip(others, ids_of_texts(self._tokenizer, others), strict=True))
        return [ids[text] for text in texts]

    def check(self, texts: Sequence[str]) -> None:
        expected = ids_of_texts(self._tokenizer, texts)
        if not all(map(np.array_equal, map(self._ids, texts), expected)):
            raise Unreliable

    def _ids(self, text: str) -> IntArray:
        try:
            if self._length > _LENGTH_BEFORE_RELOADING:
                self._load()
            self._length += len(text)
            return np.asarray(self._compiled.encode(text), np.int64)
        except BaseException:
            raise Unreliable from None


def _sample(texts: Sequence[str]) -> list[str]:
    """The same for the same texts, so that a run can be repeated."""
    sample, room = [], _SAMPLED_LENGTH
    for text in Random(sum(map(len, texts))).sample(texts, len(texts)):
        if room <= 0:
            break
        sample.append(text[: 2 * _SAMPLED_LENGTH])
        room -= len(text)
    return sample

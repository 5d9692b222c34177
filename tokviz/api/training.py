"""Training a tokenizer."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from tokviz.api.arguments import checked, several, warn
from tokviz.api.tokenizer import Tokenizer, inner_of
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.training import run
from tokviz.engine.training.options import Alphabet, TrainingOptions


def train(
    texts: Iterable[str | os.PathLike[str]],
    vocab_size: int,
    split: str | None = TrainingOptions.split,
    base: Tokenizer | None = None,
    special_tokens: Iterable[str] = (),
    *,
    alphabet: Alphabet = TrainingOptions.alphabet,
    normalize: Iterable[str] = (),
    min_count: int = TrainingOptions.min_count,
    max_token_length: int | None = None,
    field: str | None = None,
    held_out: Iterable[str | os.PathLike[str]] | float = 0.0,
) -> Tokenizer:
    """Learn BPE. A `str` among the texts is text, and a `Path` is a file or folder to stream.

    `split` is "gpt2", "gpt4", a regular expression or None. With `base`, training continues
    from that tokenizer and keeps its pipeline and ids. `held_out` is more texts, or a share of
    each text, to measure in the result's `curve` and not train on.
    """

    options = TrainingOptions(
        vocab_size,
        split,
        None if base is None else inner_of(base),
        several(special_tokens),
        alphabet,
        several(normalize),
        min_count,
        max_token_length,
    )
    held = held_out if isinstance(held_out, int | float) else _corpus(held_out, field)
    log = run.learn(_corpus(texts, field), options, run.ReplayOptions(held))
    inner = log.tokenizer()
    warn(inner.meta.warnings)
    return Tokenizer(inner, log.curve())


def _corpus(texts: Iterable[str | os.PathLike[str]], field: str | None) -> Corpus:
    given = [texts] if isinstance(texts, str | os.PathLike) else texts
    if isinstance(given, Sequence) and any(map(_names_a_file, given[:1])):
        warn(["A str is taken as the text itself. To train on a file, give a pathlib.Path."], 4)
    sources = (Path(each) if isinstance(each, os.PathLike) else checked(each) for each in given)
    return Corpus(sources, field)


def _names_a_file(text: object) -> bool:
    return isinstance(text, str) and len(text) < 1000 and os.path.isfile(text)  # noqa: PTH113

"""Training a tokenizer."""

from collections.abc import Iterable, Mapping
from typing import cast

from tokviz.api.arguments import Texts, corpus_of, several, warn
from tokviz.api.tokenizer import Tokenizer, inner_of
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.training import run
from tokviz.engine.training.common.count_lists import as_count_list
from tokviz.engine.training.common.options import (
    USUAL,
    Alphabet,
    EndOfWord,
    Estimate,
    ModelName,
    ReplayOptions,
    Score,
    Ties,
    TrainingOptions,
)
from tokviz.engine.training.gains import Gains, measure_gains


class _Default(str):
    """BPE's default, which can be told from the same word given on purpose."""

    __slots__ = ()


_DEFAULT_SPLIT, _DEFAULT_ALPHABET = _Default("gpt4"), cast(Alphabet, _Default("bytes"))


def train(
    texts: Texts,
    vocab_size: int | None = None,
    split: str | None = _DEFAULT_SPLIT,
    base: Tokenizer | None = None,
    special_tokens: Iterable[str] = (),
    *,
    alphabet: Alphabet = _DEFAULT_ALPHABET,
    normalize: Iterable[str] = (),
    min_count: int = TrainingOptions.min_count,
    max_token_length: int | None = None,
    field: str | None = None,
    held_out: Texts | float = 0.0,
    model: ModelName = "bpe",
    score: Score = "count",
    add: int | None = None,
    split_digits: bool = False,
    end_of_word: EndOfWord | None = "glued",
    ties: Ties = "lowest",
    estimate: Estimate = "em",
    word_counts: bool = False,
    encoding: str | None = None,
    raw: bool = False,
    gitignore: bool = False,
) -> Tokenizer:
    """Learn a vocabulary. A `str` among the texts is text, and a `Path` is a file or folder.

    Give `vocab_size`, the whole size, or `add`, the number of tokens to learn. `split` is "gpt2",
    "gpt4", a regular expression or None; left out, it is the usual one for the `model`. With
    `base`, training continues from that tokenizer and keeps its pipeline and ids. `held_out` is
    more texts, or a share of each text, to measure in the result's `curve` and not train on.

    `end_of_word`, `ties`, `score` and `estimate` give the textbooks' rules. With `word_counts`, the
    texts are lines such as "5 low", or a mapping such as {"low": 5}.
    """
    # `base` follows `split`, so a call by position has to spell the default out.
    is_default_split = split is _DEFAULT_SPLIT or (base is not None and split == _DEFAULT_SPLIT)
    options = TrainingOptions(
        vocab_size,
        USUAL if is_default_split else split,
        None if base is None else inner_of(base),
        several(special_tokens),
        USUAL if alphabet is _DEFAULT_ALPHABET else alphabet,
        several(normalize),
        min_count,
        max_token_length,
        model,
        score,
        add,
        split_digits,
        end_of_word,
        ties,
        estimate,
        word_counts,
    )
    if word_counts and isinstance(texts, Mapping):
        texts = [as_count_list(texts)]
    reading = Corpus((), field, encoding, raw, gitignore)
    held = held_out if isinstance(held_out, int | float) else corpus_of(held_out, reading)
    log = run.learn(corpus_of(texts, reading), options, ReplayOptions(held))
    inner = log.tokenizer()
    warn(inner.meta.warnings)
    return Tokenizer(inner, log.curve())


def gains(
    tokenizer: Tokenizer,
    base: Tokenizer,
    texts: Texts,
    other: Texts = (),
    *,
    field: str | None = None,
    encoding: str | None = None,
    raw: bool = False,
    gitignore: bool = False,
) -> Gains:
    """What the tokens that `base` lacks save on `texts`, and what they change in `other`."""
    reading = Corpus((), field, encoding, raw, gitignore)
    corpora = corpus_of(texts, reading), corpus_of(other, reading)
    result = measure_gains(inner_of(tokenizer), inner_of(base), *corpora)
    warn(result.notes)
    return result

"""Training a tokenizer."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast

from tokviz.api.arguments import Sources, Texts, corpus_of, several, warn
from tokviz.api.tokenizer import Tokenizer, base_of, inner_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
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
from tokviz.engine.training.gains import Gains, measure_gains, resplit_notes


class _Default(str):
    """BPE's default, which can be told from the same word given on purpose."""

    __slots__ = ()


_DEFAULT_SPLIT, _DEFAULT_ALPHABET = _Default("marks"), cast(Alphabet, _Default("bytes"))


def train(
    texts: Texts | Sources,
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
    held_out: Texts | Sources | float = 0.0,
    model: ModelName = "bpe",
    score: Score = "count",
    add: int | None = None,
    split_digits: bool = False,
    end_of_word: EndOfWord | None = "glued",
    ties: Ties = "lowest",
    estimate: Estimate = "em",
    word_counts: bool = False,
    mix: Mapping[str, float] | None = None,
    parity: Sources | os.PathLike[str] | None = None,
    superwords: int = 0,
    lossless: bool = False,
    encoding: str | None = None,
    raw: bool = False,
    gitignore: bool = False,
) -> Tokenizer:
    """Learns a vocabulary, and returns it as a `Tokenizer`.

    Args:
        texts: The corpus. A `str` is text, and a `Path` is a file or folder. A dict of such
            corpora gives named sources.
        vocab_size: The size of the whole vocabulary. Give either this or `add`.
        split: A name such as "marks", "gpt4" or "o200k", a regular expression or None. Left out, it
            is the usual one for the model.
        base: A tokenizer to continue from, whose pipeline and ids are kept. For another split,
            give `base.with_split(…)`.
        special_tokens: The spellings of special tokens to add.
        alphabet: "bytes" or "characters". Only BPE can start from bytes, and does by default.
        normalize: Any of "nfc", "nfkc", "lowercase" and "collapse-spaces".
        min_count: How often a token must occur to be learned.
        max_token_length: The longest token, in the alphabet's units.
        field: The field or column that holds the text, in files of records.
        held_out: More texts or sources, or a share of each text, to measure in `curve` and not
            train on.
        model: "bpe", "wordpiece" or "unigram".
        score: Ranks pairs by "count", or for WordPiece by "likelihood".
        add: The number of tokens to learn.
        split_digits: Keeps each digit a token of its own.
        end_of_word: For BPE on characters, whether `</w>` is "glued" to a word's last character,
            "separate" or None.
        ties: Among equal pairs, takes the one with the "lowest" ids or the "first" in the corpus.
        estimate: Finds Unigram's probabilities by "em" or from plain "counts".
        word_counts: Takes the texts as lines such as "5 low", or as a mapping such as {"low": 5}.
        mix: Weights by source. One that weighs 8 counts as if its text were there eight times.
        parity: One text in each source's language, or their folder. Each merge then goes to the
            source for which that text takes most tokens.
        superwords: How many of the last merges may cross spaces.
        lossless: Gives Unigram byte tokens and keeps all whitespace, so that any text comes back.
        encoding: The text encoding of the files, such as "cp1252".
        raw: Reads files of records as plain text.
        gitignore: Leaves out the files of a folder that its .gitignore names.

    Two merges make "aa" and then "aaaa":

    >>> tokviz.train(["aaaa"], 258).encode("aaaaaa").tokens
    ['aaaa', 'aa']
    """
    # `base` follows `split`, so a call by position has to put something there.
    is_default_split = split is _DEFAULT_SPLIT or (base is not None and split == "gpt4")
    if base is not None and not is_default_split:
        raise TokvizError(
            f"A base keeps its split. For another, give base.with_split({quoted(split)})."
        )
    reading = Corpus((), field, encoding, raw, gitignore)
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
        dict(mix or {}),
        None if parity is None else corpus_of(_folder_or_sources(parity), reading),
        superwords,
        lossless,
    )
    if word_counts and isinstance(texts, Mapping):
        texts = [as_count_list(cast(Mapping[object, object], texts))]
    held = held_out if isinstance(held_out, int | float) else corpus_of(held_out, reading)
    if isinstance(held, Corpus):
        held = replace(held, by_source=True)
    log = run.learn(corpus_of(texts, reading), options, ReplayOptions(held))
    inner = log.tokenizer()
    warn(inner.meta.warnings)
    if base:
        warn(resplit_notes(inner_of(base), base_of(base)))
    return Tokenizer(inner, log.curve(), base_of(base) if base else None)


def _folder_or_sources(parity: Sources | os.PathLike[str] | str) -> Sources | os.PathLike[str]:
    """Takes a `str` for a folder's name, since one text cannot be parallel."""
    return Path(parity) if isinstance(parity, str) else parity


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
    """Measures what the tokens that `base` lacks save on `texts`, and change in `other`.

    Args:
        tokenizer: The tokenizer with the new tokens.
        base: The tokenizer that it was made from.
        texts: The corpus that the tokens are for. A `str` is text, and a `Path` a file or folder.
        other: A corpus whose ids should not change.
        field, encoding, raw, gitignore: How files are read, as for `tokviz.train`.

    Returns:
        A report with the corpus's tokens `before` and `after`, the `changed_lines` among the
            `other_lines`, each new token's `gain` and `uses` in `tokens`, and a `summary`.

    >>> base = tokviz.load()
    >>> report = tokviz.gains(base.with_tokens(["the cat"]), base, ["the cat"])
    >>> report.before, report.after
    (2, 1)
    """
    reading = Corpus((), field, encoding, raw, gitignore)
    corpora = corpus_of(texts, reading), corpus_of(other, reading)
    result = measure_gains(inner_of(tokenizer), inner_of(base), *corpora)
    warn(result.notes)
    return result

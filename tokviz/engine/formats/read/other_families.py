"""Tokenizers that tokviz lacks, whose files look like those of others. They are refused by name."""

import re
from pathlib import Path
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.formats.read.configs import Configs

RWKV = "RWKV's tokenizer, which takes the longest match of bytes"
_WAV2VEC2 = "a speech model's alphabet, as in wav2vec2, which has one token for each character"
_MARIAN = "Marian's tokenizer, which joins two SentencePiece models to one list of ids"
_MARIAN_MODELS = ("source.spm", "target.spm")
_RWKV_LINE = re.compile(r"""\d+ b?(['"]).+\1 \d+|b(['"]).+\2""")


def refusal(place: object, family: str) -> TokvizError:
    return TokvizError(
        f"Cannot read {place}: it is {family}. That is not supported; use the model's own library."
    )


def check_json(path: Path, document: dict[str, Any], configs: Configs) -> None:
    """Refuses a table of tokens without merges if it is Marian's or a speech model's."""
    family = configs.family()
    if "marian" in family or path.with_name(_MARIAN_MODELS[0]).is_file():
        raise refusal(path, _MARIAN)
    # A multilingual speech model has one alphabet for each language.
    first = next(iter(document.values()), None)
    alphabet = first if isinstance(first, dict) else document
    only_letters = all(len(token) == 1 or token[:1] in "<[" for token in alphabet)
    if "wav2vec2" in family or ("|" in alphabet and "Ġ" not in alphabet and only_letters):
        raise refusal(path, _WAV2VEC2)


def check_lines(path: Path, head: list[str]) -> None:
    """Refuses a file whose first lines are those of RWKV's vocabulary."""
    if all(_RWKV_LINE.fullmatch(line.strip()) for line in head):
        raise refusal(path, RWKV)


def sentencepiece_notes(path: Path) -> tuple[str, ...]:
    if path.name not in _MARIAN_MODELS:
        return ()
    return ("These are SentencePiece's own ids. A Marian model renumbers them by its vocab.json.",)

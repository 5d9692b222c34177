"""What is chosen in the Train view."""

from dataclasses import dataclass
from typing import Literal

from tokviz.engine.training.options import TrainingOptions
from tokviz.workspace_file.stored_keys import StoredKeys

OWN_PATTERN = "own"  # in place of a split pattern's name
_FIRST_CHOICES = TrainingOptions(1000, "gpt4", special_tokens=("<|endoftext|>",), alphabet="bytes")


@dataclass(frozen=True)
class TrainViewOptions:
    corpus: Literal["text", "samples"] = "text"
    held_out: Literal["nothing", "tenth"] = "nothing"
    field: str = ""
    base: str = ""  # the handle of an open tokenizer
    own_pattern: str = r" ?\w+| ?[^\w\s]+|\s+"
    training: TrainingOptions = _FIRST_CHOICES
    other: Literal["samples", "text", "nothing"] = "samples"  # to check an extension on


KEYS: StoredKeys = {
    TrainViewOptions: {
        "corpus": "corpus",
        "held_out": "held_out",
        "field": "field",
        "base": "base",
        "own_pattern": "own_pattern",
        "training": "training",
        "other": "other",
    },
    TrainingOptions: {
        "vocab_size": "vocab_size",
        "split": "split",
        "special_tokens": "special_tokens",
        "alphabet": "alphabet",
        "normalize": "normalize",
        "min_count": "min_count",
        "max_token_length": "max_token_length",
        "model": "model",
        "score": "score",
        "add": "add",
        "split_digits": "split_digits",
        "end_of_word": "end_of_word",
        "ties": "ties",
        "estimate": "estimate",
        "word_counts": "word_counts",
    },
}

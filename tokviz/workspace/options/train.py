"""What is chosen in the Train view."""

from dataclasses import dataclass, replace
from typing import Literal

from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.workspace.stored_keys import StoredKeys

OWN_PATTERN = "own"  # in place of a split pattern's name
_FIRST_CHOICES = TrainingOptions(1000, "gpt4", special_tokens=("<|endoftext|>",), alphabet="bytes")
LONGEST_KEPT = 20_000  # characters of a corpus that is copied into the box, or kept with its replay


@dataclass(frozen=True)
class KeptReplay:
    """All that it takes to make a small run again. The form may have changed since."""

    text: str = ""  # empty if there is none
    training: TrainingOptions = _FIRST_CHOICES
    held_out: float = 0.0
    picks: tuple[int, ...] = ()  # the left and the right id of each pair
    position: int = 0


@dataclass(frozen=True)
class TrainViewOptions:
    corpus: Literal["own", "text", "samples"] = "own"  # an empty box stands for the current text
    held_out: Literal["nothing", "tenth"] = "nothing"
    field: str = ""
    base: str = ""  # the handle of an open tokenizer
    own_pattern: str = r" ?\w+| ?[^\w\s]+|\s+"
    training: TrainingOptions = _FIRST_CHOICES
    other: Literal["samples", "text", "nothing"] = "samples"  # to check an extension on
    own_text: str = ""
    underscore: bool = False  # in place of </w>
    guessing: bool = False
    hide_later: bool = False  # in the list of merges
    replay: KeptReplay = KeptReplay()


def with_example(options: TrainViewOptions, name: str) -> TrainViewOptions:
    """With the corpus and the rules of one of the `TEXTBOOKS`."""
    book = TEXTBOOKS[name]
    return replace(
        with_usual_choices(options),
        corpus="own",
        own_text=book.corpus,
        training=replace(book.options, vocab_size=_FIRST_CHOICES.vocab_size),
        underscore=book.underscore,
    )


def has_a_books_rules(options: TrainViewOptions) -> bool:
    """Whether or not the word counts have been switched off."""
    training = replace(options.training, word_counts=True)
    return any(with_example(options, name).training == training for name in TEXTBOOKS)


def with_usual_choices(options: TrainViewOptions) -> TrainViewOptions:
    return replace(options, held_out="nothing", base="", training=_FIRST_CHOICES)


KEYS: StoredKeys = {
    TrainViewOptions: {
        "corpus": "corpus",
        "held_out": "held_out",
        "field": "field",
        "base": "base",
        "own_pattern": "own_pattern",
        "training": "training",
        "other": "other",
        "own_text": "own_text",
        "underscore": "underscore",
        "guessing": "guessing",
        "hide_later": "hide_later",
        "replay": "replay",
    },
    KeptReplay: {
        "text": "text",
        "training": "training",
        "held_out": "held_out",
        "picks": "picks",
        "position": "position",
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

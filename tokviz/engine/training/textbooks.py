"""The textbooks' worked examples: their corpora, and the options that follow their rules."""

from dataclasses import replace
from typing import NamedTuple

from tokviz.engine.training.common.options import TrainingOptions


class Textbook(NamedTuple):
    title: str
    corpus: str  # as word counts
    options: TrainingOptions
    underscore: bool = False  # whether the book writes the end-of-word mark as _


_BY_HAND = TrainingOptions(None, ties="first", word_counts=True)
_BPE = replace(_BY_HAND, alphabet="characters", split="none", end_of_word="separate")
_HUGS = "10 hug\n5 pug\n12 pun\n4 bun\n5 hugs"

# By the name that the trained vocabulary gets.
TEXTBOOKS = {
    "jurafsky-martin": Textbook(
        "BPE: Jurafsky and Martin",
        "5 low\n2 lowest\n6 newer\n3 wider\n2 new",
        replace(_BPE, add=8),
        underscore=True,
    ),
    "sennrich": Textbook(
        "BPE: Sennrich and others",
        "5 low\n2 lower\n6 newest\n3 widest",
        replace(_BPE, add=10),
    ),
    "course-bpe": Textbook(
        "BPE: Hugging Face course", _HUGS, replace(_BPE, add=3, end_of_word=None)
    ),
    "course-wordpiece": Textbook(
        "WordPiece: Hugging Face course",
        _HUGS,
        replace(_BY_HAND, add=2, model="wordpiece", score="likelihood"),
    ),
    "course-unigram": Textbook(
        "Unigram: Hugging Face course",
        _HUGS,
        TrainingOptions(None, "none", add=3, model="unigram", estimate="counts", word_counts=True),
    ),
}

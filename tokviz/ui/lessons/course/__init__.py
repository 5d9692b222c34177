"""The lessons, in the order in which each leads to the next. They are model-written.

A caption states what holds in general, and takes every figure and token from the scene.
"""

from tokviz.ui.lessons.course import bpe, other_models, pitfalls, tokens, vocabularies
from tokviz.ui.lessons.page import Page

LESSONS: dict[str, tuple[Page, ...]] = {
    "What a token is, and why": tokens.WHAT_A_TOKEN_IS,
    "Bytes and characters": tokens.BYTES,
    "Training by hand": bpe.TRAINING,
    "Encoding with learned merges": bpe.ENCODING,
    "Why split first": vocabularies.SPLITTING,
    "Vocabulary size against compression": vocabularies.SIZE,
    "WordPiece": other_models.WORDPIECE,
    "Unigram": other_models.UNIGRAM,
    "Special tokens": pitfalls.SPECIAL_TOKENS,
    "Why models trip": pitfalls.TRIPPING,
}

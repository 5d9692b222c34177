"""The reasons why one token ends where the next begins. Their names are public."""

from dataclasses import dataclass
from typing import Literal

from tokviz.engine.tokenizer.labels import Phrase

Cause = Literal[
    "start",
    "post-processor",
    "special token",
    "pre-tokenizer",
    "no merge",
    "lost half",
    "byte fallback",
    "unknown",
    "longest match",
    "best path",
]


@dataclass(frozen=True)
class Reason:
    cause: Cause
    sentence: Phrase

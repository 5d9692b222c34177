"""What is chosen in the Merges view."""

from dataclasses import dataclass
from typing import Literal

from tokviz.workspace.stored_keys import StoredKeys

Scope = Literal["piece", "text"]


@dataclass(frozen=True)
class MergesOptions:
    scope: Scope = "piece"
    guessing: bool = False
    step_milliseconds: Literal[2400, 1200, 600, 300, 75] = 1200
    merges_anyway: bool = False  # of a piece that the tokenizer looks up whole


KEYS: StoredKeys = {
    MergesOptions: {
        "scope": "scope",
        "guess": "guessing",
        "step_milliseconds": "step_milliseconds",
        "merges_anyway": "merges_anyway",
    },
}

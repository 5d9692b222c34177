"""What is chosen in the Compare view."""

from dataclasses import dataclass
from typing import Literal

from tokviz.workspace.stored_keys import StoredKeys


@dataclass(frozen=True)
class CompareOptions:
    first: str = ""  # the handle of an open tokenizer
    second: str = ""
    group: Literal["shared", "first", "second", "moved"] = "shared"
    only_pair: bool = False  # the text stands under these two alone


KEYS: StoredKeys = {
    CompareOptions: {
        "first": "first",
        "second": "second",
        "group": "group",
        "only_pair": "only_pair",
    },
}

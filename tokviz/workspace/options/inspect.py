"""What is chosen in the Inspect view."""

from dataclasses import dataclass
from typing import Literal

from tokviz.workspace.stored_keys import StoredKeys

InspectMode = Literal["chips", "flowing", "table", "stages"]


@dataclass(frozen=True)
class InspectOptions:
    mode: InspectMode = "chips"
    show_ids: bool = False


KEYS: StoredKeys = {
    InspectOptions: {"mode": "mode", "show_ids": "show_ids"},
}

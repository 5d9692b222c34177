"""What is chosen in the Data view. The files are no option, so a workspace never reads them."""

from dataclasses import dataclass

from tokviz.engine.model_input.prompt import TrainOn
from tokviz.workspace.stored_keys import StoredKeys


@dataclass(frozen=True)
class DataOptions:
    max_length: int | None = None
    train_on: TrainOn = "assistant"


KEYS: StoredKeys = {DataOptions: {"max_length": "max_length", "train_on": "train_on"}}

"""What is chosen in the Specials view."""

from dataclasses import dataclass
from typing import Literal

from tokviz.engine.chat.chat import Chat
from tokviz.engine.model_input.batch import BatchOptions
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.model_input.typed_batch import TypedBatch
from tokviz.workspace.stored_keys import StoredKeys

InputKind = Literal["text", "chat", "completion", "batch"]

_SAMPLE_CHAT = Chat(
    (
        {"role": "user", "content": "What is a token?"},
        {"role": "assistant", "content": "A piece of text that has an id."},
    )
)
_SAMPLE_BATCH = TypedBatch("A short row.\nThis row is somewhat longer.", BatchOptions())


@dataclass(frozen=True)
class SpecialsOptions:
    """What the four kinds of input hold, besides the text that all views share."""

    kind: InputKind = "text"
    pair: str = ""
    prompt_template: str = ""
    completion: str = " It depends."
    max_length: int | None = None
    chat: Chat = _SAMPLE_CHAT
    batch: TypedBatch = _SAMPLE_BATCH
    all_policies: bool = False
    train_on: TrainOn = "assistant"
    add_special_tokens_to_chat: bool = False  # `apply_chat_template` adds none

    @property
    def typed(self) -> str:
        """The texts that a row from Data would replace, as one string to compare."""
        return repr((self.chat, self.pair, self.prompt_template, self.completion))


KEYS: StoredKeys = {
    SpecialsOptions: {
        "kind": "kind",
        "pair": "pair",
        "prompt_template": "prompt_template",
        "completion": "completion",
        "max_length": "max_length",
        "chat": "chat",
        "batch": "batch",
        "all_policies": "all_policies",
        "train_on": "train_on",
        "add_special_tokens_to_chat": "add_special_tokens_to_chat",
    },
    Chat: {
        "messages": "messages",
        "add_generation_prompt": "add_generation_prompt",
        "template": "template",
        "variables": "variables",
    },
    TypedBatch: {"lines": "lines", "options": "options", "labels": "labels", "mask_by": "mask_by"},
    BatchOptions: {
        "max_length": "max_length",
        "padding": "padding",
        "pad_token": "pad_token",
        "stride": "stride",
        "padding_side": "padding_side",
        "truncation_side": "truncation_side",
        "truncation": "truncation",
        "wrap": "wrap",
        "skip": "skip",
    },
}

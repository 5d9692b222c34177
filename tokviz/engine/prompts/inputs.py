"""The inputs of the Specials view. Workspace files store them by these field names."""

from dataclasses import dataclass
from typing import Literal

from tokviz.engine.prompts.batch import BatchOptions, MaskBy
from tokviz.engine.prompts.chat import Chat

InputKind = Literal["text", "chat", "completion", "batch"]
LabelKind = Literal["none", "causal", "targets"]
_SAMPLE_CHAT = (
    {"role": "user", "content": "What is a token?"},
    {"role": "assistant", "content": "A piece of text that has an id."},
)


@dataclass(frozen=True)
class TypedBatch:
    """A batch as it is typed: one row a line, with a tab before its pair or its target."""

    lines: str
    options: BatchOptions
    labels: LabelKind = "none"
    mask_by: MaskBy = "position"

    def columns(self) -> tuple[list[str], list[str] | None]:
        rows = [line.removesuffix("\r").partition("\t") for line in self.lines.split("\n") if line]
        paired = self.labels == "targets" or any(tab for _, tab, _ in rows)
        return [row[0] for row in rows], [row[2] for row in rows] if paired else None


@dataclass(frozen=True)
class Inputs:
    """What the four kinds of input hold, besides the text that all views share."""

    kind: InputKind = "text"
    pair: str = ""
    prompt_template: str = ""
    completion: str = " It depends."
    max_length: int | None = None
    chat: Chat = Chat(_SAMPLE_CHAT)  # noqa: RUF009 - it is frozen
    rows: TypedBatch = TypedBatch("A short row.\nThis row is somewhat longer.", BatchOptions())
    all_policies: bool = False

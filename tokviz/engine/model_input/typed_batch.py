"""A batch as a user types it."""

from dataclasses import dataclass
from typing import Literal

from tokviz.engine.model_input.batch import BatchOptions, MaskBy

LabelKind = Literal["none", "causal", "targets"]


@dataclass(frozen=True)
class TypedBatch:
    """A batch as it is typed: one row a line, with a tab before its pair or its target."""

    lines: str
    options: BatchOptions
    labels: LabelKind = "none"
    mask_by: MaskBy = "position"

    def columns(self) -> tuple[list[str], list[str] | None]:
        """Returns the texts, and their pairs or targets if the rows have any."""
        rows = [line.removesuffix("\r").partition("\t") for line in self.lines.split("\n") if line]
        paired = self.labels == "targets" or any(tab for _, tab, _ in rows)
        return [row[0] for row in rows], [row[2] for row in rows] if paired else None

"""What is chosen in the Compression view."""

from dataclasses import dataclass
from typing import Literal

from tokviz.workspace_file.stored_keys import StoredKeys

ChartKind = Literal["language", "file", "along", "lengths", "ranks"]


@dataclass(frozen=True)
class CompressionOptions:
    corpus: Literal["text", "samples"] = "text"
    chart: ChartKind = "language"
    relative_to: str = "English"  # or empty, for bytes per token


KEYS: StoredKeys = {
    CompressionOptions: {"corpus": "corpus", "chart": "chart", "relative_to": "relative_to"},
}

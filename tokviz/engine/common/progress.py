"""How long work tells its caller where it stands."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """How far some work has come. Results along the way are reported in a subclass."""

    label: str
    done: int = 0
    total: int = 0  # 0 while it is unknown


Report = Callable[[Progress], None]


def silent(_progress: Progress) -> None:
    """Ignores the progress, for callers that do not watch."""

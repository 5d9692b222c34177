"""How long work tells its caller where it stands."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    label: str
    done: int = 0
    total: int = 0  # 0 while it is unknown
    detail: object = None


Report = Callable[[Progress], None]


def silent(_progress: Progress) -> None:
    """The report for callers that do not watch."""

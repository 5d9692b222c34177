"""Parity-aware BPE (arXiv 2508.04796): each merge is for the source that needs it most.

That is the source whose parallel text takes the most tokens. The merge is its most frequent pair,
and is then made in all sources. This is the paper's variant with a window, in which a source that
merging hardly helps cannot take all the merges.
"""

from collections import Counter, deque
from collections.abc import Mapping

_WINDOW = 100  # merges
_MOST_SHARES = 2  # of the window that one source may have, where an equal share is 1


class RecentSources:
    """Remembers which sources the last merges were for."""

    def __init__(self) -> None:
        self._recent = deque[str]()
        self._times = Counter[str]()

    def add(self, source: str) -> None:
        self._recent.append(source)
        self._times[source] += 1
        if len(self._recent) > _WINDOW:
            self._times[self._recent.popleft()] -= 1

    def by_need(self, costs: Mapping[str, int]) -> list[str]:
        """Orders the sources from the dearest. Those that have had over their share come last."""
        most = _MOST_SHARES * _WINDOW / len(costs)
        return sorted(costs, key=lambda name: (self._times[name] > most, -costs[name]))

"""Which tokens a maximum length removes from one input."""

from typing import NamedTuple

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.tokenizer.settings import Side


class InputCut(NamedTuple):
    lost: range = range(0)  # the positions that are removed
    side: Side = "right"
    max_length: int = 0

    @property
    def edge(self) -> int | None:
        """The position at which what is kept meets what is lost, if anything is."""
        if not self.lost:
            return None
        return self.lost.stop if self.side == "left" else self.lost.start


NO_CUT = InputCut()


def truncate(length: int, body: range | IntArray, max_length: int | None, side: Side) -> InputCut:
    """Cuts an input of this length at one end of its `body`, the positions that may be removed."""
    if max_length is None or length <= max_length or not len(body):
        return NO_CUT
    excess = length - max_length
    lost = body[:excess] if side == "left" else body[-excess:]
    return InputCut(range(lost[0], lost[-1] + 1), side, max_length)

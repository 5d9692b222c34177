"""Places a row of tokens as their text is read, by Qt's own layout of one stand-in for each."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextLayout, QTextOption

from tokviz.engine.tokenizer.labels import Label
from tokviz.report.style import direction


class Spot(NamedTuple):
    left: float
    mirrored: bool  # the token's first byte is at its right end


def spots_of(
    labels: Sequence[Label], widths: Sequence[float], right_to_left: bool | None = None
) -> list[Spot]:
    """Gives each token its place in a row that starts at 0.

    `right_to_left` is the direction of the line, which by default the row's first letter decides.
    """
    if right_to_left or direction.has_right_to_left(labels):
        if right_to_left is None:
            right_to_left = direction.runs_right_to_left(labels)
        order = _from_the_left(direction.stand_ins(labels), right_to_left)
    else:
        order = [(index, False) for index in range(len(labels))]
    spots, left = [Spot(0, False)] * len(labels), 0.0
    for index, mirrored in order:
        spots[index] = Spot(left, mirrored and labels[index].kind == "normal")
        left += widths[index]
    return spots


@lru_cache(maxsize=512)
def _from_the_left(text: str, right_to_left: bool) -> list[tuple[int, bool]]:
    """Lists the characters' indexes from left to right, each with whether its run is reversed."""
    layout, option, directions = QTextLayout(text), QTextOption(), Qt.LayoutDirection
    option.setTextDirection(directions.RightToLeft if right_to_left else directions.LeftToRight)
    layout.setTextOption(option)
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    wanted = QTextLayout.GlyphRunRetrievalFlag.RetrieveAll
    places = dict.fromkeys(range(len(text)), (0.0, False))
    for run in layout.lineAt(0).glyphRuns(0, len(text), wanted):
        for index, position in zip(run.stringIndexes(), run.positions(), strict=True):
            places[index] = (position.x(), run.isRightToLeft())
    return [(index, places[index][1]) for index in sorted(places, key=places.__getitem__)]

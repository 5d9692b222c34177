"""What a user may set in a figure: its title, the labels of its axes, and its size."""

import re
from dataclasses import dataclass

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted

DOTS_PER_INCH = 96
_UNITS_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72}
_SMALLEST, _LARGEST = 2, 40  # inches
_SIZE = re.compile(r"(\d*\.?\d+) *(in|cm|mm|pt)? *[x×] *(\d*\.?\d+) *(?(2)\2|(in|cm|mm|pt)?)")


@dataclass(frozen=True)
class FigureOptions:
    """The user's choices for one figure. What is empty is left to the chart."""

    title: str = ""
    x_label: str = ""
    y_label: str = ""
    size: str = ""  # of a saved figure, as `size_in_dots` reads it


def size_in_dots(size: str) -> tuple[float, float]:
    """Reads "6.5x4", which is in inches, or "16 x 10 cm"."""
    found = _SIZE.fullmatch(size.strip().lower())
    if not found:
        raise TokvizError(
            f"{quoted(size)} is not a figure's size. Give the width and the height in inches, as "
            "in 6.5x4, or with one of the units cm, mm and pt, as in 16x10cm."
        )
    per_inch = _UNITS_PER_INCH[found[2] or found[4] or "in"]
    width, height = float(found[1]) / per_inch, float(found[3]) / per_inch
    if min(width, height) < _SMALLEST or max(width, height) > _LARGEST:
        raise TokvizError(
            f"A figure of {width:.3g} by {height:.3g} inches cannot be drawn. Give sides of "
            f"{_SMALLEST} to {_LARGEST} inches (5.1 to 101 cm)."
        )
    return width * DOTS_PER_INCH, height * DOTS_PER_INCH

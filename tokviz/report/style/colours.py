"""Token colours, shared by the window, the terminal and saved pictures."""

from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import IntArray

SLOTS = 7


class Palette(NamedTuple):
    fills: tuple[str, ...]
    text: str
    faint: str
    special: str
    on_special: str
    error: str
    paper: str


def _palette(fills: str, *, dark: bool) -> Palette:
    if dark:
        return Palette(
            tuple(fills.split()), "#eef1f6", "#b3bccb", "#dfe4ee", "#1b2030", "#ff8d85", "#1f232c"
        )
    return Palette(
        tuple(fills.split()), "#1c2230", "#6b7485", "#293145", "#ffffff", "#c5362f", "#ffffff"
    )


# By (dark, colour-blind-safe). The safe ones vary along blue to yellow, and in lightness.
PALETTES = {
    (False, False): _palette("#ded9f6 #fde0bd #c6ebec #f6d1e1 #cbecd3 #cee2fb #f8efb2", dark=False),
    (True, False): _palette("#4b4379 #6d4b25 #22595d #6e3953 #2c5b3c #2e4d79 #5f5920", dark=True),
    (False, True): _palette("#8fc1f0 #fff3a8 #e3eefc #f2b661 #c9c9c9 #b9b3f7 #ece6dc", dark=False),
    (True, True): _palette("#0f5ea8 #6e6410 #232f5c #4a3305 #5c5c5c #55509c #343434", dark=True),
}


# The first seven follow Okabe and Ito's colour-blind-safe set.
_SERIES = (
    "#1f83c4", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c8c8c",
    "#8465d6", "#999933", "#c23b63", "#9c6b45", "#3fc1b0", "#d6c520",
)  # fmt: skip


def series_colour(number: int) -> str:
    """Returns the nth open tokenizer's colour."""
    return _SERIES[number % len(_SERIES)]


def own_slot(token_id: int) -> int:
    """Returns the place in a palette's fills that this id has by itself."""
    return (token_id * 2654435761 >> 12) % SLOTS


def colour_slots(ids: IntArray) -> IntArray:
    """Gives each token its own colour, but every second in a run of equal colours another."""
    own = (ids * 2654435761 >> 12) % SLOTS
    places = np.arange(len(ids))
    run_starts = np.maximum.accumulate(np.where(own != np.roll(own, 1), places, 0))
    other = (own + 3) % SLOTS
    other = np.where(other == np.append(own[1:], -1), (own + 5) % SLOTS, other)
    return np.where((places - run_starts) % 2 == 1, other, own)

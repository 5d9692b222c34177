"""What all charts share."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tokviz.engine.analysis.colours import PALETTES, series_colour

_MARKERS = "osD^vPX"
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)))


@dataclass(frozen=True)
class Style:
    dark: bool = False

    @property
    def ink(self) -> str:
        return PALETTES[self.dark, False].text

    @property
    def faint(self) -> str:
        return PALETTES[self.dark, False].faint

    def line(self, number: int) -> dict[str, Any]:
        """The nth tokenizer's look. Dashes and markers differ too, not only the colour."""
        return {"color": series_colour(number), "linestyle": _DASHES[number % len(_DASHES)]}

    def point(self, number: int) -> dict[str, Any]:
        marker = _MARKERS[number % len(_MARKERS)]
        return {"color": series_colour(number), "marker": marker, "linestyle": "none"}

    def axes(self, figure: Figure, across: str, up: str) -> Axes:
        paper = PALETTES[self.dark, False].paper
        figure.clear()
        figure.set_facecolor(paper)
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot(facecolor=paper)
        axes.set_xlabel(drawable(across), color=self.ink, parse_math=False)
        axes.set_ylabel(drawable(up), color=self.ink, parse_math=False)
        axes.tick_params(colors=self.faint, labelcolor=self.ink, which="both")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(self.faint)
        axes.grid(color=self.faint, alpha=0.18)
        axes.set_axisbelow(True)
        return axes

    def legend(
        self, axes: Axes, handles: Sequence[Artist], names: Sequence[str], place: Any
    ) -> None:
        """The texts are set afterwards, as matplotlib leaves out a label that starts with `_`."""
        legend = axes.legend(
            handles, ["name"] * len(names), frameon=False, labelcolor=self.ink, loc=place
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=drawable(name), parse_math=False)


@cache
def _has_glyph(char: str) -> bool:
    return bool(
        font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_char_index(ord(char))
    )


def drawable(text: str, longest: int = 60) -> str:
    """Escapes for what matplotlib's font lacks, in place of empty boxes."""
    shown = "".join(c if c.isprintable() and _has_glyph(c) else ascii(c)[1:-1] for c in text)
    return shown if len(shown) <= longest else f"{shown[: longest - 1]}…"


def file_content(figure: Figure, kind: str) -> bytes:
    output = io.BytesIO()
    figure.savefig(output, format=kind, dpi=200)
    return output.getvalue()

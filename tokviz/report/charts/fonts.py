"""Finds installed fonts for the characters that matplotlib's own font lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager

_OWN = "DejaVu Sans"
_used: list[font_manager.FontEntry] = []


@cache
def _installed() -> list[font_manager.FontEntry]:
    """Lists the upright fonts of normal weight, sans-serif ones first."""
    manager = font_manager.fontManager
    listed = {entry.fname for entry in manager.ttflist}
    for path in set(font_manager.findSystemFonts()) - listed:  # installed since the list was made
        with suppress(OSError, RuntimeError):  # such as a font of coloured bitmaps
            manager.addfont(path)
    plain = [e for e in manager.ttflist if e.style == "normal" and e.weight in (400, "normal")]
    usable = [each for each in plain if "Last Resort" not in each.name]  # which draws only boxes
    return sorted(usable, key=lambda entry: ("Sans" not in entry.name, len(entry.name), entry.name))


def _has(path: str, char: str) -> bool:
    with suppress(OSError, RuntimeError):
        return bool(font_manager.get_font(path).get_char_index(ord(char)))
    return False


@cache
def family_with(char: str) -> str | None:
    """Names a font that has the character, or gives None."""
    if _has(font_manager.findfont(_OWN), char):
        return _OWN
    if recent := next((each for each in _used if _has(each.fname, char)), None):
        return recent.name  # so that one word has one font, and most characters need no search
    if found := next((each for each in _installed() if _has(each.fname, char)), None):
        _used.append(found)
    return found.name if found else None


def families_for(text: str) -> list[str]:
    """Lists the fonts that the text needs, as matplotlib's list of fallbacks."""
    needed = (family_with(char) for char in dict.fromkeys(text) if char.isprintable())
    return list(dict.fromkeys([_OWN, *filter(None, needed)]))

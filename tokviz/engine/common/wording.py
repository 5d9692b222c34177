"""Counts, lists and quoted values, as messages word them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(items: Sequence[str], most: int, between: str = ", ") -> str:
    """Joins the first items: `first_few("abc", 2)` is "a, b, …"."""
    return between.join([*items[:most], "…"] if len(items) > most else items)


def quoted(value: object, limit: int = 60) -> str:
    """Quotes a value for a message, escaped so that it cannot act on a terminal, and short."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[:limit]}…"

"""Finding tokens in a document, by text or by id."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.document.document import Document


@dataclass(frozen=True)
class Hit:
    tokens: range
    number: int  # from 1
    total: int


def find_id(document: Document, token_id: int, start: int, *, backwards: bool) -> Hit | None:
    """Finds the nearest such token from `start` on, or before it. The search wraps around."""
    places = np.flatnonzero(document.ids == token_id)
    if not len(places):
        return None
    number = (int(places.searchsorted(start)) - backwards) % len(places)
    return Hit(range(places[number], places[number] + 1), number + 1, len(places))


def find_text(document: Document, wanted: str, start: int, *, backwards: bool) -> Hit | None:
    """Finds the nearest place that has this text. The search wraps around."""
    text = document.text[: document.encoded_length]
    position = document[start].start if start < len(document) else len(text)
    at = text.rfind(wanted, 0, position) if backwards else text.find(wanted, position)
    if at < 0:
        at = text.rfind(wanted) if backwards else text.find(wanted)
    if at < 0:
        return None
    tokens = document.covering(at, at + len(wanted))
    return Hit(tokens, text.count(wanted, 0, at) + 1, text.count(wanted))

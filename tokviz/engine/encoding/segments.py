"""Cuts a long text at safe cuts, into segments that can be encoded apart from each other."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.encoding.safe_cuts import safe_cuts_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_USUAL_LENGTH = 2**19  # characters
_LONGEST_UNCUT = 50_000_000


class Segment(NamedTuple):
    """A text is encoded behind its left context, whose own tokens are then left out."""

    left_context: str  # the character before it, if it follows a safe cut
    text: str


def segments_of(
    tokenizer: Tokenizer, chunks: Iterable[str], length: int | None = None
) -> Iterator[Segment]:
    """Cuts a text about every `length` characters. Where it has no safe cut, it comes whole."""
    safe_cuts, left_context = safe_cuts_of(tokenizer), ""
    text, searched, length = "", 0, length or _USUAL_LENGTH
    for chunk in chunks:
        if len(text) > _LONGEST_UNCUT:
            raise TokvizError(
                f"{tokenizer.meta.name} has no safe place to cut a text within {_LONGEST_UNCUT:,} "
                "characters, so it cannot be streamed. Divide the text into smaller files."
            )
        text, start = text + chunk, 0
        while cut := safe_cuts.next(text, max(start + length, searched), len(text)):
            yield Segment(left_context, text[start:cut])
            left_context, start, searched = text[cut - 1], cut, 0
        text = text[start:]
        searched = len(text)
    yield Segment(left_context, text)


def in_batches(segments: Iterable[Segment], length: int) -> Iterator[list[Segment]]:
    """Gathers segments until they have so many characters."""
    batch, room = [], length
    for segment in segments:
        batch.append(segment)
        room -= len(segment.text) + 1
        if room <= 0:
            yield batch
            batch, room = [], length
    if batch:
        yield batch

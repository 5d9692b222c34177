"""A corpus in batches of segments, each of which can be encoded apart from the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tokviz.engine.corpus.corpus import Chunks, CorpusReader, lines_in
from tokviz.engine.encoding.segments import Segment, segments_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# In characters. Batches begin small, so that the first result comes at once.
_SEGMENT_LENGTH = 2**15
_FIRST_LENGTH = 2**15
_FULL_LENGTH = 2**21


@dataclass
class CorpusBatch:
    segments: list[Segment] = field(default_factory=list)
    files: list[tuple[str, slice]] = field(default_factory=list)  # a name, and its segments
    length: int = 0
    is_last: bool = False

    def add(self, name: str, segment: Segment) -> None:
        first = place = len(self.segments)
        if self.files and self.files[-1][0] == name:
            first = self.files.pop()[1].start
        self.files.append((name, slice(first, place + 1)))
        self.segments.append(segment)
        self.length += len(segment[1]) + 1


def batches(tokenizer: Tokenizer, reader: CorpusReader, by_line: bool) -> Iterator[CorpusBatch]:
    """Cuts the corpus into batches of segments, which grow to their full size."""
    batch, room = CorpusBatch(), _FIRST_LENGTH
    for name, chunks in reader.texts():
        for segment in _segments(tokenizer, chunks, by_line):
            batch.add(name, segment)
            if batch.length >= room:
                yield batch
                batch, room = CorpusBatch(), min(8 * room, _FULL_LENGTH)
    if batch.segments:
        batch.is_last = True
        yield batch


def _segments(tokenizer: Tokenizer, chunks: Chunks, by_line: bool) -> Iterable[Segment]:
    if by_line:
        return (Segment("", line.removesuffix("\r")) for line in lines_in(chunks))
    return segments_of(tokenizer, chunks, _SEGMENT_LENGTH)

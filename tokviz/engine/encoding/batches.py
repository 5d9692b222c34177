"""A corpus in batches of stretches, each of which can be encoded apart from the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tokviz.engine.corpus.corpus import Chunks, CorpusReader, lines_in
from tokviz.engine.encoding.counting import stretches
from tokviz.engine.encoding.words import Stretch
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# In characters. Batches begin small, so that the first result comes at once.
_STRETCH_LENGTH = 2**13
_FIRST_LENGTH = 2**15
_FULL_LENGTH = 2**21


@dataclass
class Batch:
    stretches: list[Stretch] = field(default_factory=list)
    files: list[tuple[str, slice]] = field(default_factory=list)  # a name, and its stretches
    length: int = 0
    is_last: bool = False

    def add(self, name: str, stretch: Stretch) -> None:
        first = place = len(self.stretches)
        if self.files and self.files[-1][0] == name:
            first = self.files.pop()[1].start
        self.files.append((name, slice(first, place + 1)))
        self.stretches.append(stretch)
        self.length += len(stretch[1]) + 1


def batches(tokenizer: Tokenizer, reader: CorpusReader, by_line: bool) -> Iterator[Batch]:
    batch, room = Batch(), _FIRST_LENGTH
    for name, chunks in reader.texts():
        for stretch in _stretches(tokenizer, chunks, by_line):
            batch.add(name, stretch)
            if batch.length >= room:
                yield batch
                batch, room = Batch(), min(8 * room, _FULL_LENGTH)
    if batch.stretches:
        batch.is_last = True
        yield batch


def _stretches(tokenizer: Tokenizer, chunks: Chunks, by_line: bool) -> Iterable[Stretch]:
    if by_line:
        return (("", line.removesuffix("\r")) for line in lines_in(chunks))
    return stretches(tokenizer, chunks, _STRETCH_LENGTH)

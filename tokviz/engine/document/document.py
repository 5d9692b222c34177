"""A text and its tokens, held in blocks so that an edit costs the same at any size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.document.blocks import Block, Encoder
from tokviz.engine.tokenizer.tokenizer import Tokenizer

QUICK_LENGTH = 12_000  # characters that can be encoded between two frames


class DocumentToken(NamedTuple):
    id: int
    start: int
    end: int
    piece: int  # as in `Columns.pieces`
    starts_line: bool


@dataclass(frozen=True, eq=False)
class Document:
    """The blocks cover a beginning of the text, which `extended` lengthens until it is complete."""

    encoder: Encoder
    text: str
    blocks: tuple[Block, ...] = ()
    encoded_length: int = 0  # the sum of the blocks' lengths

    @property
    def tokenizer(self) -> Tokenizer:
        return self.encoder.tokenizer

    # Growing and editing

    @property
    def complete(self) -> bool:
        return bool(self.blocks) and self.encoded_length == len(self.text)

    def with_block(self, block: Block) -> "Document":
        length = self.encoded_length + block.length
        return replace(self, blocks=(*self.blocks, block), encoded_length=length)

    def extended(self) -> "Document | None":
        """Encodes one more block, or gives None if that would take long."""
        start = self.encoded_length
        end = self.encoder.block_end(self.text, start, len(self.text), QUICK_LENGTH)
        return None if end is None else self.with_block(self.encoder.encode(self.text, start, end))

    def edited(self, start: int, end: int, inserted: str) -> "Document":
        """Encodes again only the blocks around the edit. A large edit leaves it incomplete."""
        text = self.text[:start] + inserted + self.text[end:]
        ends = np.cumsum([block.length for block in self.blocks], dtype=np.int64)
        # A safe cut rests on the character on each side, so an edit that touches one undoes it.
        first, last = int(ends.searchsorted(start)), int(ends.searchsorted(end, "right"))
        blocks = list(self.blocks[:first])
        at = int(ends[first - 1]) if first else 0
        stop = len(text) - (len(self.text) - int(ends[last]) if last < len(ends) else 0)
        if stop - at > QUICK_LENGTH:
            return Document(self.encoder, text, tuple(blocks), at)
        while at < stop or not blocks:
            block_end = self.encoder.block_end(text, at, stop, QUICK_LENGTH) or stop
            blocks.append(self.encoder.encode(text, at, block_end))
            at = block_end
        length = stop + (self.encoded_length - int(ends[last]) if last < len(ends) else 0)
        return Document(self.encoder, text, (*blocks, *self.blocks[last + 1 :]), length)

    # Looking tokens up

    @cached_property
    def _parts(self) -> tuple[Block, ...]:
        before, after = self.encoder.surroundings()
        return (before, *self.blocks, *([after] if self.complete else []))

    @cached_property
    def _first_tokens(self) -> IntArray:
        return np.cumsum([0, *(len(part.starts_line) for part in self._parts)])

    @cached_property
    def _first_characters(self) -> IntArray:
        return np.cumsum([0, *(part.length for part in self._parts)])

    def __len__(self) -> int:
        return int(self._first_tokens[-1])

    @cached_property
    def ids(self) -> IntArray:
        return np.concatenate([part.columns.ids for part in self._parts])

    @property
    def byte_length(self) -> int:
        """Gives the bytes of the part that is encoded."""
        return sum(block.byte_length for block in self.blocks)

    def placed_blocks(self) -> Iterator[tuple[Block, int]]:
        """Gives each block, and the position of its first character."""
        return zip(self.blocks, self._first_characters[1:].tolist(), strict=False)

    def locate(self, index: int) -> tuple[Block, int, int]:
        """Gives a token's block, its place there, and where in the text the block begins."""
        at = int(self._first_tokens.searchsorted(index, "right")) - 1
        return self._parts[at], index - int(self._first_tokens[at]), int(self._first_characters[at])

    def tokens(self, start: int, stop: int) -> list[DocumentToken]:
        found: list[DocumentToken] = []
        while start + len(found) < min(stop, len(self)):
            block, place, shift = self.locate(start + len(found))
            rows, columns = slice(place, place + stop - start - len(found)), block.columns
            starts, ends = (columns.offsets[rows] + shift).T
            table = (columns.ids[rows], starts, ends, columns.pieces[rows], block.starts_line[rows])
            found += map(DocumentToken, *(column.tolist() for column in table))
        return found

    def __getitem__(self, index: int) -> DocumentToken:
        return self.tokens(index, index + 1)[0]

    def span(self, tokens: range) -> tuple[int, int]:
        return self[tokens[0]].start, self[tokens[-1]].end

    def reported_span(self, index: int) -> tuple[int, int]:
        """Gives the offsets that `encode` gives, which a post-processor may have trimmed."""
        block, place, shift = self.locate(index)
        part = block.columns.sliced(max(place - 1, 0), place + 1, shift)
        if not block.length:
            return 0, 0
        if place == 0 and shift:  # only the very first token is treated as an opening
            part = part.joined([part, part])
        trimmed = self.tokenizer.post_process([part], add_special_tokens=False, locate=True)
        start, end = trimmed.offsets[-1].tolist() if len(trimmed) else (0, 0)
        return start, end

    def covering(self, start: int, end: int) -> range:
        """Gives the tokens that overlap these characters."""
        return range(self._count(start, 1, "right"), self._count(end, 0, "left"))

    def _count(self, position: int, edge: int, side: Literal["left", "right"]) -> int:
        at = min(int(self._first_characters.searchsorted(position, "right")) - 1, len(self.blocks))
        edges = self._parts[at].columns.offsets[:, edge]
        local = edges.searchsorted(position - self._first_characters[at], side)
        return int(self._first_tokens[at] + local)

    def piece_around(self, index: int) -> range:
        block, place, _ = self.locate(index)
        local = block.columns.piece_around(place)
        return range(local.start + index - place, local.stop + index - place)

    def piece_text(self, index: int) -> str | None:
        block, place, _ = self.locate(index)
        return block.columns.piece_text(place)


def whole_document(encoder: Encoder, text: str) -> Document:
    document = Document(encoder, text)
    while not document.complete:
        document = document.with_block(encoder.next_block(text, document.encoded_length))
    return document

"""What a canvas shows: a long row of cells, made a chunk at a time as they come into view."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tokviz.engine.document import losses
from tokviz.engine.document.document import Document
from tokviz.engine.pipeline.columns import CONTINUES
from tokviz.engine.tokenizer.labels import Label, label_of_text, labels_of
from tokviz.report.style.colours import colour_slots
from tokviz.ui.tokens.chips import NEUTRAL, Mark

_CHUNK = 128
_LONGEST_LINE = 1024  # a longer one is broken, so that no row is laid out from further back
_CACHED_CHUNKS = 256
_PART_OF_PIECE = 16  # tokens in each cell of a very long piece


class Cell(NamedTuple):
    start: int  # positions among the tokens
    stop: int
    label: Label
    slot: int
    starts_line: bool = False
    mark: Mark = ""
    after_loss: bool = False  # characters were dropped here
    underlined: bool = False
    remark: str = ""
    is_caption: bool = False  # it stands among the tokens, but is none


class Cells(ABC):
    is_running_text = False  # so that neighbours can share a character, as in a list they cannot

    def __init__(self, count: int) -> None:
        self.count = count
        self._chunks: dict[int, list[Cell]] = {}

    @abstractmethod
    def make(self, start: int, stop: int) -> list[Cell]:
        """Makes the cells that start in this range."""

    def has_line_start(self, start: int, stop: int) -> bool:
        return any(cell.starts_line for cell in self.make(start, stop))

    def _chunk(self, number: int) -> list[Cell]:
        if number not in self._chunks:
            if len(self._chunks) > _CACHED_CHUNKS:
                self._chunks.clear()
            start = number * _CHUNK
            cells = self._chunks[number] = self.make(start, min(start + _CHUNK, self.count))
            due = start and start % _LONGEST_LINE == 0 and cells
            if due and not self.has_line_start(start - _LONGEST_LINE + 1, start):
                cells[0] = cells[0]._replace(starts_line=True)
        return self._chunks[number]

    def onwards(self, index: int) -> Iterator[Cell]:
        """Yields the cells that start at or after this token."""
        yield from (cell for cell in self._chunk(index // _CHUNK) if cell.start >= index)
        for number in range(index // _CHUNK + 1, -(-self.count // _CHUNK)):
            yield from self._chunk(number)

    def backwards(self, index: int) -> Iterator[Cell]:
        """Yields the cells from the one that holds this token, towards the first."""
        for number in range(index // _CHUNK, -1, -1):
            yield from (cell for cell in reversed(self._chunk(number)) if cell.start <= index)

    def line_start(self, index: int) -> int:
        return next((cell.start for cell in self.backwards(index) if cell.starts_line), 0)


class ListedCells(Cells):
    is_running_text = True

    def __init__(
        self, labels: Sequence[Label], flagged: Collection[int] = (), *, breaks_lines: bool = True
    ) -> None:
        super().__init__(len(labels))
        self._breaks = [False, *(breaks_lines and label.ends_line for label in labels)]
        self._labels, self._flagged = labels, flagged
        self._slots = colour_slots(np.array([label.id for label in labels], np.int64)).tolist()

    def make(self, start: int, stop: int) -> list[Cell]:
        labels, slots, flagged = self._labels, self._slots, self._flagged
        return [
            Cell(
                at,
                at + 1,
                labels[at],
                slots[at],
                self._breaks[at],
                "wrong" if at in flagged else "",
            )
            for at in range(start, stop)
        ]


class DocumentCells(Cells):
    def __init__(self, document: Document) -> None:
        super().__init__(len(document))
        self.document = document

    def has_line_start(self, start: int, stop: int) -> bool:
        edges = range(stop, start, -_CHUNK)
        tokens = (
            t for edge in edges for t in self.document.tokens(max(edge - _CHUNK, start), edge)
        )
        return any(token.starts_line for token in tokens)


class TokenCells(DocumentCells):
    is_running_text = True

    def make(self, start: int, stop: int) -> list[Cell]:
        document, labels = self.document, labels_of(self.document.tokenizer)
        first = max(start - 2, 0)  # a token's colour can yield to its neighbour's
        tokens = document.tokens(first, stop + 1)
        slots = colour_slots(np.array([token.id for token in tokens], np.int64)).tolist()
        cells = [
            Cell(at, at + 1, labels[token.id], slot, token.starts_line)
            for at, token, slot in zip(range(first, stop), tokens, slots, strict=False)
        ][start - first :]
        if cells and not losses.decodes_exactly(document):
            self._mark_losses(cells, tokens[start - first - 1].end if start else 0)
        return cells

    def _mark_losses(self, cells: list[Cell], begin: int) -> None:
        document, start = self.document, cells[0].start
        tokens = document.tokens(start, cells[-1].stop)
        end = tokens[-1].end if cells[-1].stop < self.count else document.encoded_length
        ends = [token.end for token in tokens]
        for position in losses.dropped_characters(document, begin, end):
            at = min(int(np.searchsorted(ends, position, "right")), len(cells) - 1)
            cells[at] = cells[at]._replace(after_loss=True)
        for at, token in enumerate(tokens):
            if losses.collides(document, token):
                cells[at] = cells[at]._replace(mark="wrong")


class IdCells(DocumentCells):
    def make(self, start: int, stop: int) -> list[Cell]:
        labels, tokens = labels_of(self.document.tokenizer), self.document.tokens(start, stop)
        return [Cell(at, at + 1, labels[t.id], NEUTRAL) for at, t in enumerate(tokens, start)]


class PieceCells(DocumentCells):
    is_running_text = True

    def make(self, start: int, stop: int) -> list[Cell]:
        document, labels, cells = self.document, labels_of(self.document.tokenizer), []
        for at, token in enumerate(document.tokens(start, stop), start):
            if token.piece == CONTINUES and at % _PART_OF_PIECE:
                continue
            tokens, text = document.piece_around(at), document.piece_text(at)
            if len(tokens) > 4 * _PART_OF_PIECE:
                tokens = range(at, min(at - at % _PART_OF_PIECE + _PART_OF_PIECE, tokens.stop))
                label = label_of_text(document.text[slice(*document.span(tokens))])
            elif token.piece == CONTINUES:
                continue
            else:
                label = labels[token.id] if text is None else labels.of_spelling(text)
            cells.append(Cell(at, tokens.stop, label, NEUTRAL, token.starts_line))
        return cells

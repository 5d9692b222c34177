"""The tokens of the text between two safe cuts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray, code_points
from tokviz.engine.encoding.safe_cuts import safe_cuts_of
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, EncodeOptions, Tokenizer


@dataclass(frozen=True, eq=False)
class Block:
    length: int  # in characters
    byte_length: int
    columns: Columns  # offsets count from the block's start, and are not trimmed
    starts_line: BoolArray
    decoded: str | None = None  # what the ids decode to, if that is not the text

    @staticmethod
    def inserted(ids: list[int]) -> "Block":
        return Block(0, 0, Columns.inserted(ids, 0), np.zeros(len(ids), bool))


@dataclass(frozen=True)
class Encoder:
    """A tokenizer with its options, which encodes a text one block at a time."""

    tokenizer: Tokenizer
    options: EncodeOptions = DEFAULT_OPTIONS
    block_length: int = 1000  # a key press encodes about this much again

    @cached_property
    def _around(self) -> tuple[list[int], list[int]] | None:
        """Gives the ids around a text. None leaves a template that repeats it to `encode`."""
        return self.tokenizer.surroundings(self.options.add_special_tokens)

    def surroundings(self) -> tuple[Block, Block]:
        """Gives what the post-processors put before the text and after it."""
        before, after = self._around or ([], [])
        return Block.inserted(before), Block.inserted(after)

    def block_end(self, text: str, start: int, end: int, longest: int) -> int | None:
        """Finds where the block from `start` ends, by `end` at the latest. None is too long."""
        if self._around:
            stop = min(end - self.block_length // 2, start + longest)
            earliest = start + self.block_length
            if earliest < stop and (cut := safe_cuts_of(self.tokenizer).next(text, earliest, stop)):
                return cut
        return end if end - start <= longest else None

    def next_block(self, text: str, start: int) -> Block:
        """Encodes the block from `start`, however long it is."""
        return self.encode(text, start, self.block_end(text, start, len(text), len(text)) or 0)

    def encode(self, text: str, start: int, end: int) -> Block:
        tokenizer, context, own = self.tokenizer, min(start, 1), text[start:end]
        pieces = tokenizer.split(text[start - context : end], self.options.specials, locate=True)
        columns = tokenizer.tokenize(pieces)
        ids, skipped = columns.ids.tolist(), int(np.count_nonzero(columns.offsets[:, 0] < context))
        decoded = tokenizer.decode(ids, lossless=True)
        decoded = decoded.removeprefix(tokenizer.decode(ids[:skipped], lossless=True))
        columns = columns.sliced(skipped, shift=-context)
        if not self._around:
            add = self.options.add_special_tokens
            columns = tokenizer.post_process([columns], add_special_tokens=add, locate=False)
        starts_line = _starts_line(own, columns.offsets)
        return Block(
            len(own), len(own.encode()), columns, starts_line, None if decoded == own else decoded
        )


def _starts_line(text: str, offsets: IntArray) -> BoolArray:
    """Marks each line's first token. A token belongs to the line of its first visible character.

    The breaks are taken from the text, since the tokens may lack them.
    """
    codes = code_points(text)
    visible = np.append(np.flatnonzero(codes > 32), len(text))
    starts, ends = offsets.T
    first = visible[visible.searchsorted(starts)]
    lines = np.flatnonzero(codes == 10).searchsorted(np.where(first < ends, first, starts))
    return np.array(lines != np.append(0, lines[:-1]), bool)

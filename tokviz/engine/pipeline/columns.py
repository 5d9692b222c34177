"""Tokens in bulk, as numpy columns."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from tokviz.engine.common.arrays import IntArray

# Entries of `Columns.pieces` for tokens that do not open a piece.
CONTINUES = -1  # a later token of the same piece
ADDED = -2  # an added token, spelled in the text
INSERTED = -3  # put there by the post-processor
OPENS = -5  # it does open one, whose text was not kept


@dataclass(frozen=True, eq=False)
class Columns:
    ids: IntArray
    type_ids: IntArray
    offsets: IntArray  # (n, 2) in code points; all zero unless the tokens were located
    pieces: IntArray  # for a piece's first token, an index into `piece_texts`
    piece_texts: list[str] = field(default_factory=list)
    # By position, the text of tokens that stand for something other than their spelling.
    surfaces: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @staticmethod
    def inserted(ids: Sequence[int] | IntArray, type_id: int) -> "Columns":
        size = len(ids)
        offsets = np.zeros((size, 2), np.int64)
        pieces = np.full(size, INSERTED)
        return Columns(np.array(ids, np.int64), np.full(size, type_id), offsets, pieces)

    @staticmethod
    def joined(parts: Sequence["Columns"]) -> "Columns":
        if len(parts) < 2:
            return parts[0] if parts else Columns.inserted([], 0)
        texts: list[str] = []
        surfaces: dict[int, str] = {}
        pieces, done = [], 0
        for part in parts:
            moved = part.pieces + len(texts) * (part.pieces >= 0) if texts else part.pieces
            pieces.append(moved)
            texts += part.piece_texts
            surfaces |= {done + place: text for place, text in part.surfaces.items()}
            done += len(part)
        return Columns(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.type_ids for part in parts]),
            np.concatenate([part.offsets for part in parts]),
            np.concatenate(pieces),
            texts,
            surfaces,
        )

    def sliced(self, start: int, stop: int | None = None, shift: int = 0) -> "Columns":
        """Gives these tokens, with their offsets moved by `shift`."""
        rows = slice(start, stop)
        kept = range(len(self))[rows]
        surfaces = {at - start: text for at, text in self.surfaces.items() if at in kept}
        return Columns(
            self.ids[rows],
            self.type_ids[rows],
            self.offsets[rows] + shift,
            self.pieces[rows],
            self.piece_texts,
            surfaces,
        )

    def taken(self, rows: IntArray) -> "Columns":
        """Gives the tokens at these rising positions, without the texts of their pieces."""
        places = rows.searchsorted(list(self.surfaces)).tolist()
        surfaces = {
            place: text
            for place, (old, text) in zip(places, self.surfaces.items(), strict=True)
            if place < len(rows) and rows[place] == old
        }
        pieces = np.where(self.pieces[rows] >= 0, OPENS, self.pieces[rows])
        return Columns(
            self.ids[rows], self.type_ids[rows], self.offsets[rows], pieces, [], surfaces
        )

    def divided(self, edges: IntArray) -> list["Columns"]:
        """Gives the tokens from each edge to the next, as views of what `taken` gives."""
        bounds = edges.tolist()
        parts = [
            Columns(self.ids[rows], self.type_ids[rows], self.offsets[rows], self.pieces[rows])
            for rows in starmap(slice, pairwise(bounds))
        ]
        for place, text in self.surfaces.items():
            owner = bisect_right(bounds, place) - 1
            parts[owner].surfaces[place - bounds[owner]] = text
        return parts

    def piece_around(self, index: int) -> range:
        """Gives the positions of all the tokens that share a piece with this one."""
        at = int(self._piece_edges.searchsorted(index, "right"))
        return range(self._piece_edges[at - 1], self._piece_edges[at])

    @cached_property
    def _piece_edges(self) -> IntArray:
        return np.append(np.flatnonzero(self.pieces != CONTINUES), len(self))

    def piece_text(self, index: int) -> str | None:
        """Gives the piece from which the model made this token, or None if it did not."""
        which = self.pieces[self.piece_around(index).start]
        return self.piece_texts[which] if which >= 0 else None

"""The tokens that each rank of a BPE vocabulary saves, as far as the kernel can work them out."""

from collections.abc import Mapping
from functools import cached_property
from itertools import compress, repeat

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.encoding.compiled_models import BpeTables, tables_of
from tokviz.engine.encoding.plain_split import PieceTally
from tokviz.engine.models.bpe import BPE


class MergeSavings:
    def __init__(self, model: BPE, learned: Mapping[int, int]) -> None:
        """Takes `learned`, the rank from which each learned token is in the vocabulary."""
        self._model, self._learned = model, learned

    @cached_property
    def _whole_ranks(self) -> IntArray:
        """Gives those ranks as the kernel numbers them, for the tokens that it looks up whole."""
        tables = tables_of(self._model)
        assert isinstance(tables, BpeTables)
        ids = tables.model.whole_ids.tolist()
        return tables.ranks.searchsorted(np.fromiter(map(self._learned.get, ids, repeat(-1)), int))

    def by_rank(self, tally: PieceTally) -> tuple[IntArray, IntArray, dict[str, int]]:
        """Gives ranks, the tokens saved from each on, and the pieces left to the plain loop."""
        ranks = saved = np.zeros(0, np.int64)
        is_left = np.ones(len(tally.times), bool)
        if tally.is_compiled and isinstance(tables := tables_of(self._model), BpeTables):
            saved, is_left = tables.savings(tally.pieces, tally.times, self._whole_ranks)
            ranks, saved = tables.ranks[saved > 0], saved[saved > 0]
        texts = compress(tally.pieces.texts(), is_left) if is_left.any() else ()
        return ranks, saved, dict(zip(texts, tally.times[is_left].tolist(), strict=True))

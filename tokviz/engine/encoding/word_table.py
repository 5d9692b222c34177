"""Spares a slow pipeline all but the distinct words of a text.

A word here is what lies between two safe cuts, such as " low" or ",\\nlower". Its pieces are the
same wherever it stands, so they are worked out once, behind one fixed letter. Only the words at
the two ends of a text are done afresh, since a pipeline may treat those in ways of its own.
"""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.encoding.compiled_split import CompiledSplit, KnownPieces, packed, split_directly
from tokviz.engine.encoding.safe_cuts import AFTER, safe_cuts_of
from tokviz.engine.encoding.segments import Segment
from tokviz.engine.kernel import splitting
from tokviz.engine.kernel.array_types import Utf8
from tokviz.engine.kernel.piece_table import PieceTable, Runs
from tokviz.engine.kernel.splitting import Spans
from tokviz.engine.kernel.strings import CODE_POINTS
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_MET_BEFORE_DECIDED = 8  # times. Deciding on a character costs far more than a longer word does


class WordCuts:
    """The safe cuts at which any word may follow any other: all left and right sides suit."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._holds = holds = safe_cuts_of(tokenizer).holds
        visible = [chr(code) for code in range(33, 127)]
        lefts = [char for char in visible if char.isalnum() and holds(char, " ")]
        rights = [m for m in AFTER if m.isascii() and all(holds(char, m) for char in lefts)]
        if "," not in rights and not any(token.single_word for token in tokenizer.added_tokens):
            lefts = [char for char in visible if holds(char, " ")]
            rights = [mark for mark in " \n" if all(holds(char, mark) for char in lefts)]
        self.exist = bool(lefts and rights)
        self.left_context = "".join(lefts[-1:])  # a character that can stand before any word
        self.made_up_word = "".join([*rights[:1], "qzxqj", self.left_context])
        self._rights = rights
        self._begins_word = np.isin(np.arange(256), list(map(ord, rights)))
        self._kinds = np.full(CODE_POINTS, splitting.ASKED - _MET_BEFORE_DECIDED, np.uint8)
        self._kinds[:128] = splitting.WITHIN_WORD
        self._kinds[list(map(ord, lefts))] = splitting.ENDS_WORD

    def cut(self, text: Utf8, spans: Spans) -> tuple[Spans, IntArray]:
        """Gives the words, and where among them each span's own begin and the last one's end."""
        starts, ends = np.empty((2, len(text)), np.int64)
        edges = np.empty(len(spans.starts) + 1, np.int64)
        arrays = self._kinds, self._begins_word, text, spans, Spans(starts, ends), edges
        count = splitting.cut_words(*arrays)
        if asked := np.flatnonzero(self._kinds == splitting.ASKED).tolist():
            for code in asked:
                ends_word = all(self._holds(chr(code), mark) for mark in self._rights)
                self._kinds[code] = splitting.ENDS_WORD if ends_word else splitting.WITHIN_WORD
            count = splitting.cut_words(*arrays)
        return Spans(starts[:count], ends[:count]), edges


class KnownWords:
    """The words that one thread has met, and the numbers of their pieces."""

    def __init__(self, cuts: WordCuts, pieces: KnownPieces, specials: Specials) -> None:
        self._cuts, self._known, self._specials = cuts, pieces, specials
        self.table, self._pieces = PieceTable(), Runs()

    def split(self, tokenizer: Tokenizer, segments: Sequence[Segment]) -> CompiledSplit:
        text, spans = packed([each.text for each in segments])
        words, edges = self._cuts.cut(text, spans)
        has_words = np.flatnonzero(np.diff(edges))
        # The last word of each segment and its first, by their places, with their left contexts.
        outer = dict.fromkeys((edges[has_words + 1] - 1).tolist(), self._cuts.left_context)
        outer |= {int(edges[at]): segments[at].left_context for at in has_words.tolist()}
        is_inner = np.ones(len(words.starts), bool)
        is_inner[list(outer)] = False

        numbers = np.empty(len(is_inner), np.int32)
        inner = Spans(words.starts[is_inner], words.ends[is_inner])
        numbers[is_inner] = self.table.numbers_of(text, inner)
        new = np.arange(self._pieces.count, self.table.count, dtype=np.int32)
        self._learn_together(tokenizer, self.table.strings(new).texts())

        # The outer words borrow the next numbers, and then give them back.
        numbers[list(outer)] = self.table.count + np.arange(len(outer))
        texts = (text[words.starts[at] : words.ends[at]].tobytes().decode() for at in outer)
        self._learn_apart(tokenizer, list(map(Segment, outer.values(), texts)))
        result = CompiledSplit(self._known, *self._pieces.expand(numbers, edges))
        self._pieces.count = self.table.count
        return result

    def _learn_apart(self, tokenizer: Tokenizer, words: list[Segment]) -> None:
        split = split_directly(tokenizer, self._known, words, self._specials)
        self._pieces.extend(split.numbers, np.diff(split.edges))

    def _learn_together(self, tokenizer: Tokenizer, words: list[str]) -> None:
        """Splits the words as one text, which is quicker. A made-up word marks the end of each."""
        context, mark = self._cuts.left_context, self._cuts.made_up_word
        both = [Segment(context, mark), Segment(context, mark.join([*words, ""]))]
        split = split_directly(tokenizer, self._known, both, self._specials)
        of_mark, pieces = np.split(split.numbers, split.edges[1:2])
        ends = np.flatnonzero(np.isin(pieces, of_mark[-1:])) + 1
        if len(ends) != len(words):  # a real word has the same piece
            self._learn_apart(tokenizer, [Segment(context, word) for word in words])
            return
        marks = (ends[:, None] - 1 - np.arange(len(of_mark))).ravel()
        self._pieces.extend(np.delete(pieces, marks), np.diff(ends, prepend=0) - len(of_mark))

"""Finds a text's safe cuts in numpy, keeping to those at which its words can also be reordered.

Any word may come to follow any other, so every left side must suit every right side.
"""

from functools import cache, lru_cache

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.encoding.safe_cuts import AFTER, safe_cuts_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_LEFT, _RIGHT, _BEYOND_ASCII = 1, 2, 4
_LONGEST_MEAN_WORD = 40  # bytes


class WordCuts:
    def __init__(self, tokenizer: Tokenizer) -> None:
        holds = safe_cuts_of(tokenizer).holds
        visible = [chr(code) for code in range(33, 127)]
        lefts = [char for char in visible if char.isalnum() and holds(char, " ")]
        rights = [m for m in AFTER if m.isascii() and all(holds(char, m) for char in lefts)]
        if "," not in rights and not any(token.single_word for token in tokenizer.added_tokens):
            lefts = [char for char in visible if holds(char, " ")]
            rights = [mark for mark in " \n" if all(holds(char, mark) for char in lefts)]
        rights = rights if lefts else []
        self.lead = "".join(lefts[-1:])  # a character that can stand before any word
        self._kinds = bytes(
            _LEFT * (chr(code) in lefts)
            + _RIGHT * (chr(code) in rights)
            + _BEYOND_ASCII * (code > 127)
            for code in range(256)
        )
        self._is_left = cache(lambda char: all(holds(char, mark) for mark in rights))

    def marks(self, data: bytes) -> BoolArray | None:
        """For each place in the UTF-8, its end included, whether a word begins there.

        None if the words would be too long to repeat much, as in Chinese.
        """
        kinds = np.frombuffer(data.translate(self._kinds), np.uint8)
        before_rights = (kinds[:-1] & (_LEFT | _BEYOND_ASCII)) * (kinds[1:] & _RIGHT > 0)
        if np.count_nonzero(before_rights) <= len(data) // _LONGEST_MEAN_WORD:
            return None
        marks = np.zeros(len(data) + 1, bool)
        marks[1:-1] = before_rights & _LEFT
        places = np.flatnonzero(before_rights == _BEYOND_ASCII) + 1
        marks[places] = self._follow_lefts(data, places)
        return marks

    def _follow_lefts(self, data: bytes, places: IntArray) -> BoolArray:
        """Three bytes hold the character before each place, unless it is a rare one."""
        before = np.frombuffer(data, np.uint8)[(places[:, None] - [3, 2, 1]).clip(0)]
        endings, which = np.unique(before @ np.array([2**16, 2**8, 1]), return_inverse=True)
        characters = [end.to_bytes(3).decode(errors="ignore")[-1:] for end in endings.tolist()]
        return np.array([bool(char) and self._is_left(char) for char in characters], bool)[which]


word_cuts_of = lru_cache(maxsize=4)(WordCuts)

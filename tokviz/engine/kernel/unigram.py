"""Unigram's best path on arrays: the twin of `models/unigram.py`.

There is an entry for each place between two characters: the best total with which it has been
reached, and the last token on that way. Walking back from the end gives the tokens. With "h", "u"
and "g" at -3 each, and "ug" at -4:

    place     0    1    2    3
    total     0   -3   -6   -7
    token          h    u    ug
    start          0    1    1
"""

from typing import NamedTuple

import numpy as np

from tokviz.engine.kernel import trie
from tokviz.engine.kernel.array_types import Floats, Ints, Ints32
from tokviz.engine.kernel.compiling import compiled, helper
from tokviz.engine.kernel.strings import Strings
from tokviz.engine.kernel.tokens import DECLINED, MISSING, Fallback, Row, append_resolved, put

_UNREACHED = -1


class Unigram(NamedTuple):
    vocabulary: trie.Trie
    ids: Ints32  # of the trie's tokens
    scores: Floats  # NaN for a token that text cannot match
    unknown_score: float
    fallback: Fallback
    as_sentencepiece: bool  # it sums in 32 bits, and falls back one character at a time
    rebase_beyond: float  # totals are moved back to zero from here on, to keep their precision
    longest: int  # of the tokens that text can match


class Arrivals(NamedTuple):
    """Has room to work out one piece."""

    totals: Floats
    ids: Ints32
    starts: Ints32
    path: Row

    @staticmethod
    def empty(size: int) -> "Arrivals":
        ids, starts = np.empty((2, size + 1), np.int32)
        return Arrivals(np.empty(size + 1), ids, starts, Row.empty(size))


@helper
def _rounded(model: Unigram, total: float) -> float:
    return float(np.float64(np.float32(total))) if model.as_sentencepiece else total


@helper
def _arrive(arrivals: Arrivals, token_id: int, start: int, end: int, total: float) -> None:
    """Keeps the better way to `end`. A tie goes to the one found first."""
    if arrivals.starts[end] == _UNREACHED or total > arrivals.totals[end]:
        arrivals.totals[end], arrivals.ids[end], arrivals.starts[end] = total, token_id, start


@helper
def _find_best_arrivals(model: Unigram, codes: Ints32, arrivals: Arrivals) -> None:
    totals = arrivals.totals
    for place in range(len(codes) + 1):
        totals[place], arrivals.starts[place] = 0.0, _UNREACHED
    for start in range(len(codes)):
        offset = totals[start]
        if abs(offset) > model.rebase_beyond:
            for place in range(start, min(len(codes), start + model.longest) + 1):
                totals[place] = _rounded(model, totals[place] - offset)
        node = trie.ROOT
        for end in range(start + 1, len(codes) + 1):
            node = trie.child(model.vocabulary, node, codes[end - 1])
            token = trie.NONE if node == trie.NONE else model.vocabulary.tokens[node]
            if token != trie.NONE and not np.isnan(model.scores[token]):
                total = _rounded(model, totals[start] + model.scores[token])
                _arrive(arrivals, model.ids[token], start, end, total)
            elif end == start + 1:
                total = _rounded(model, totals[start] + model.unknown_score)
                _arrive(arrivals, MISSING, start, end, total)
            if node == trie.NONE:
                break


@helper
def _walk_back(arrivals: Arrivals, length: int) -> int:
    """Writes the best path into `arrivals.path`, and gives the number of its tokens."""
    size, end = 0, length
    while end > 0:
        size, end = size + 1, arrivals.starts[end]
    end = length
    for slot in range(size - 1, -1, -1):
        put(arrivals.path, slot, arrivals.ids[end], arrivals.starts[end], end)
        end = arrivals.starts[end]
    return size


@helper
def _fuse_unknowns(model: Unigram, codes: Ints32, path: Row, size: int) -> int:
    """Makes each run of unknown characters one symbol, as tokenizers does. Gives the new size."""
    count = 0
    for slot in range(size):
        if path.ids[slot] == model.fallback.unk_id:  # it is spelled out, or the model has none
            return DECLINED
        if path.ids[slot] == MISSING and count > 0 and path.ids[count - 1] == MISSING:
            path.ends[count - 1] = path.ends[slot]
        else:
            count = put(path, count, path.ids[slot], path.starts[slot], path.ends[slot])
    for slot in range(count):
        text = codes[path.starts[slot] : path.ends[slot]]
        if path.ids[slot] == MISSING and trie.find(model.vocabulary, text) != trie.NONE:
            return DECLINED
    return count


@compiled
def tokenize(model: Unigram, pieces: Strings, arrivals: Arrivals, out: Row, counts: Ints) -> None:
    """Appends each piece's tokens to `out`, and notes their number in `counts`."""
    used = 0
    for piece in range(len(counts)):
        codes = pieces.codes[pieces.edges[piece] : pieces.edges[piece + 1]]
        _find_best_arrivals(model, codes, arrivals)
        count = _walk_back(arrivals, len(codes))
        if not model.as_sentencepiece:
            count = _fuse_unknowns(model, codes, arrivals.path, count)
        if count != DECLINED:
            count = append_resolved(out, used, model.fallback, codes, arrivals.path, count)
        counts[piece] = count
        used += max(count, 0)

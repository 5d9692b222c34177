"""Runs a model on many pieces at once: in numpy where that is possible, and else one by one.

Tests hold the numpy paths equal to the models' plain loops.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, compress, repeat
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import (
    BoolArray,
    IntArray,
    code_points,
    distinct_characters,
    lengths,
    starts_of,
)
from tokviz.engine.models import bulk_bpe, bulk_unigram
from tokviz.engine.models.base import Model, Token
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.unigram import Unigram

FEWEST_PIECES = 1000  # below this, the plain loop and its cache are quicker
_LONGEST_PIECE = 200  # a piece takes up to one round for each of its characters


class PieceTokens(NamedTuple):
    """The tokens of several pieces, one after another. Spans count within each piece."""

    ids: IntArray
    starts: IntArray
    ends: IntArray
    counts: IntArray  # of tokens, for each piece


class _Method(NamedTuple):
    symbol: Callable[[str], int]  # what a character starts as, or -1 if it needs the plain loop
    # From symbols and the pieces' sizes to each token's id at its first character, and -1 between.
    run: Callable[[IntArray, IntArray], IntArray]


def tokenize_all(model: Model, pieces: Sequence[str], *, locate: bool) -> PieceTokens:
    """An empty piece gets one row of zeros, as a place for an added token.

    Without `locate` the spans may be left out, as filling their memory is a tenth of the work.
    """
    if len(pieces) < FEWEST_PIECES or not (method := _method(model)):
        return _one_by_one(model, pieces)
    sizes, whole = lengths(pieces), np.full(len(pieces), -1)
    if isinstance(model, BPE) and model.ignore_merges:
        whole = np.fromiter(map(model.vocab.ids.get, pieces, repeat(-1)), np.int64, len(pieces))
    found = (whole >= 0) & (sizes > 0)
    in_bulk = ~found & (sizes > 0) & (sizes <= _LONGEST_PIECE)
    if isinstance(model, Unigram) and model.unk_token:  # spelled out, it fuses with its like
        in_bulk &= ~np.array([model.unk_token in piece for piece in pieces], bool)
    symbols = _symbols("".join(compress(pieces, in_bulk.tolist())), method)
    if (symbols < 0).any():
        owners = np.repeat(np.flatnonzero(in_bulk), sizes[in_bulk])
        in_bulk[owners[symbols < 0]] = False
        symbols = symbols[in_bulk[owners]]
    rest, ones = ~in_bulk & ~found, np.ones(found.sum(), np.int64)
    parts = [
        (in_bulk, _table(method.run(symbols, sizes[in_bulk]), sizes[in_bulk], locate=locate)),
        (found, PieceTokens(whole[found], 0 * ones, sizes[found], ones)),
        (rest, _one_by_one(model, list(compress(pieces, rest.tolist())))),
    ]
    return _interleaved(parts, locate=locate)


def _method(model: Model) -> _Method | None:
    if isinstance(model, BPE) and bulk_bpe.suits(model):
        return _Method(partial(bulk_bpe.symbol, model), partial(bulk_bpe.merge_all, model))
    if isinstance(model, Unigram) and not model.narrow_floats:
        return _Method(partial(bulk_unigram.symbol, model), partial(bulk_unigram.best_paths, model))
    return None


def _one_by_one(model: Model, pieces: Sequence[str]) -> PieceTokens:
    results = [model.cached(piece) if piece else [Token(0, 0, 0)] for piece in pieces]
    rows = np.fromiter(chain.from_iterable(chain.from_iterable(results)), np.int64)
    return PieceTokens(rows[0::3], rows[1::3], rows[2::3], lengths(results))


def _symbols(text: str, method: _Method) -> IntArray:
    codes = code_points(text)
    by_code = np.full(int(codes.max(initial=0)) + 1, -1)
    for char in distinct_characters(text):
        by_code[ord(char)] = method.symbol(char)
    return by_code[codes]


def _table(placed: IntArray, sizes: IntArray, *, locate: bool) -> PieceTokens:
    begins, edges = np.flatnonzero(placed >= 0), np.append(starts_of(sizes), len(placed))
    counts = np.diff(begins.searchsorted(edges))
    if not locate:
        return PieceTokens(placed[begins], begins[:0], begins[:0], counts)
    base, ends = np.repeat(edges[:-1], counts), np.append(begins, len(placed))[1:]
    return PieceTokens(placed[begins], begins - base, ends - base, counts)


def _interleaved(parts: list[tuple[BoolArray, PieceTokens]], *, locate: bool) -> PieceTokens:
    """One table from several, each of which has the pieces that its mask marks."""
    counts = np.zeros(len(parts[0][0]), np.int64)
    for chosen, table in parts:
        counts[chosen] = table.counts
    ids, starts, ends = np.zeros((3, counts.sum()), np.int64)
    for chosen, table in parts:
        rows = np.repeat(chosen, counts)
        ids[rows] = table.ids
        if locate:
            starts[rows], ends[rows] = table.starts, table.ends
    return PieceTokens(ids, starts, ends, counts)

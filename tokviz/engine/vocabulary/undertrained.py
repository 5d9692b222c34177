"""Scores each token by how little its embedding row seems to have been trained.

The method is that of "Fishing for Magikarp" (Land and Bartolo, 2024). Where one table serves input
and output, training pushes all tokens that never occur the same way, so such a token lies close to
those known to be unused. Otherwise weight decay shrinks an input row that nothing else moves.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.labels import is_partial, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.embeddings import (
    Embeddings,
    Floats,
    find_embeddings,
    weights_beside,
)

CANDIDATE_SHARE = 0.02
_NEVER_IN_UTF8 = range(0xF5, 0x100)
_RESERVED = re.compile(r"[<\[].*(reserved|unused|placeholder|extra_\d|special_\d).*[>\]]", re.I)
_ALL_BUT_ZERO = 1e-12  # a row's length; trainers take entries of up to 1e-16 as zero
_MOST_UNUSED = 256
_MARGIN = 1.25
_MOST_UNTRAINED_SHARE = 0.1


class Unused(NamedTuple):
    """Tokens known never to have occurred in training."""

    what: str
    ids: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class RowMeasures:
    """Each row's length, and its distance from the unused rows.

    Distances are by cosine for tied embeddings, and otherwise plain.
    """

    norms: Floats
    distances: Floats  # from the mean of the unused rows; NaN if there are none
    spread: float  # how far the unused rows typically lie from each other


@dataclass(frozen=True, eq=False)
class Undertrained:
    scores: Floats  # by id; low is suspect, and NaN means that the id has no row
    ranked: IntArray  # the ordinary tokens, from the lowest score up
    method: str  # a sentence on what the scores measure

    @property
    def ids(self) -> list[int]:
        """The candidates. Only running the model can prove one."""
        candidates: list[int] = self.ranked[: ceil(CANDIDATE_SHARE * len(self.ranked))].tolist()
        return candidates


def score_tokens(tokenizer: Tokenizer, weights: Path | None = None) -> Undertrained:
    """Scores every token, by default with the weights in the tokenizer's own folder."""
    embeddings = find_embeddings(tokenizer, weights or _own_folder(tokenizer))
    unused = unused_tokens(tokenizer, embeddings)
    if embeddings.tied and not unused.ids:
        raise TokvizError(
            f"{tokenizer.meta.name} has tied embeddings, and no token that is known to be unused, "
            "such as a spare byte or a reserved token. There is nothing to compare its rows with."
        )
    measures = measure_rows(embeddings, unused.ids)
    scores = np.full(tokenizer.highest_id + 1, np.nan)
    known = (measures.distances if embeddings.tied else measures.norms)[: len(scores)]
    scores[: len(known)] = known
    ordinary = ordinary_ids(tokenizer)
    ordinary = ordinary[~np.isin(ordinary, unused.ids) & ~np.isnan(scores[ordinary])]
    ranked = ordinary[np.argsort(scores[ordinary], kind="stable")]
    return Undertrained(scores, ranked, _method(embeddings, unused))


def untrained_rows(tokenizer: Tokenizer, weights: Path) -> set[int]:
    """Returns the rows that are zero, or no farther from the unused rows than those are from each
    other.
    """
    embeddings = find_embeddings(tokenizer, weights)
    measures = measure_rows(embeddings, unused_tokens(tokenizer, embeddings).ids)
    alike = measures.distances <= measures.spread
    own = alike[: len(tokenizer.model.vocab)]
    # Unused rows that look like most others prove nothing, as in a model with no weight decay.
    telling = own.mean() <= _MOST_UNTRAINED_SHARE
    return set(np.flatnonzero((measures.norms <= _ALL_BUT_ZERO) | (alike & telling)).tolist())


def _own_folder(tokenizer: Tokenizer) -> Path:
    if folder := weights_beside(tokenizer):
        return folder
    raise TokvizError(
        f"{tokenizer.meta.name} has no safetensors weights beside it. tokviz downloads none, and "
        "opens no pickle files. Give the folder that holds the model's safetensors files."
    )


def _method(embeddings: Embeddings, unused: Unused) -> str:
    if not embeddings.tied:
        return "The embeddings are untied, so the score is the length of the input row."
    return (
        "The embeddings are tied, so the score is the cosine distance from the mean of "
        f"{counted(len(unused.ids), 'unused row')} ({unused.what})."
    )


def ordinary_ids(tokenizer: Tokenizer) -> IntArray:
    """Returns the ids that should be well trained.

    Added and reserved tokens, single bytes and parts of characters may be rare by design.
    """
    data_of, given = labels_of(tokenizer).data_of, tokenizer.model.unmergeable_ids
    ids = [
        token_id
        for token_id in sorted(
            tokenizer.model.vocab.spellings.keys() - tokenizer.added_by_id.keys()
        )
        if len(data := data_of(token_id)) > 1
        and not is_partial(data)
        and token_id not in given
        and not _RESERVED.fullmatch(tokenizer.spell(token_id))
    ]
    return np.array(ids, np.int64)


@lru_cache(maxsize=2)
def unused_tokens(tokenizer: Tokenizer, embeddings: Embeddings) -> Unused:
    """Returns the surest kind of unused tokens that the vocabulary has.

    Rows of zeros are left out, as they have no direction to go by.
    """
    table, roles = embeddings.table, {role.id for role in tokenizer.meta.roles.values()}
    for what, ids in _kinds_of_unused(tokenizer, len(table)):
        with_rows = [i for i in ids if i < len(table) and i not in roles][-_MOST_UNUSED:]
        if with_rows:
            rows = table.rows(with_rows)
            usable = np.array(with_rows)[
                (_lengths(rows) > _ALL_BUT_ZERO) & np.isfinite(rows).all(axis=1)
            ]
            if len(usable):
                return Unused(what, tuple(usable.tolist()))
    return Unused("", ())


def _kinds_of_unused(tokenizer: Tokenizer, rows: int) -> Iterator[tuple[str, list[int]]]:
    model, ids = tokenizer.model, tokenizer.model.vocab.ids

    def of_bytes(values: list[int] | range) -> list[int]:
        spell = byte_level.ALPHABET.__getitem__ if tokenizer.is_byte_level else "<0x{:02X}>".format
        return [ids[spell(byte)] for byte in values if spell(byte) in ids]

    yield "bytes that UTF-8 never holds", of_bytes(_NEVER_IN_UTF8)
    if model.byte_fallback:
        yield "bytes that double ASCII", of_bytes([n for n in range(33, 127) if chr(n) in ids])
    yield "rows beyond the vocabulary", list(range(tokenizer.highest_id + 1, rows))
    templates = "".join(tokenizer.meta.chat_templates.values())
    named = {i: text for i, text in tokenizer.spellings.items() if _RESERVED.fullmatch(text)}
    yield "reserved tokens", sorted(i for i, text in named.items() if text not in templates)
    spare = (t for t in tokenizer.added_tokens if t.special and t.content not in templates)
    yield "special tokens that nothing uses", sorted(token.id for token in spare)


@lru_cache(maxsize=2)
def measure_rows(embeddings: Embeddings, unused: tuple[int, ...]) -> RowMeasures:
    table, distance = embeddings.table, _cosine_distance if embeddings.tied else _distance
    rows = table.rows(unused) if unused else np.full((1, table.shape[1]), np.nan)
    mean = rows.mean(axis=0)
    measured = [(_lengths(block), distance(block, mean)) for block in table.blocks()]
    norms, distances = map(np.concatenate, zip(*measured, strict=True))
    between = [distance(rows[:at], rows[at]) for at in range(1, len(rows))]
    # A few trained rows among them pull the mean away from the rest, however close those lie.
    from_mean = _MARGIN * np.median(distance(rows, mean))
    spread = float(max(np.median(np.concatenate(between)), from_mean)) if between else 0.0
    return RowMeasures(norms, distances, spread)


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def _distance(rows: Floats, point: Floats) -> Floats:
    return _lengths(rows - point)


def _cosine_distance(rows: Floats, point: Floats) -> Floats:
    """Returns each row's cosine distance from the point.

    A row of zeros was never trained, and so gets the lowest score.
    """
    norms = _lengths(rows)
    lengths = np.where(norms > _ALL_BUT_ZERO, norms, 0) * np.linalg.norm(point)
    products = np.einsum("ij,j->i", rows, point)  # `@` starts threads, which cost more here
    cosines = np.divide(products, lengths, out=np.ones(len(rows)), where=lengths != 0)
    return np.asarray(np.maximum(1 - cosines, 0))

"""Ids of much text, by encoding each distinct word of it once.

The text is divided into words at safe cuts, in numpy. The distinct words, laid end to end, still
meet only at safe cuts, so they are encoded as one much shorter text. Tests hold the result equal to
encoding the text as it stands.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np

from tokviz.engine.common.arrays import (
    BoolArray,
    IntArray,
    distinct,
    distinct_characters,
    edges_of,
    lengths,
    runs,
    starts_of,
)
from tokviz.engine.encoding.spans import DistinctSpans, distinct_spans
from tokviz.engine.encoding.word_cuts import word_cuts_of
from tokviz.engine.pipeline.added_tokens import AddedToken, Specials
from tokviz.engine.pipeline.character_map import Precompiled
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.pipeline.pieces import FoundToken, Pieces
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

SHORTEST_TEXT = 100_000
_DIVIDER = FoundToken(AddedToken(-1, ""), "", (0, 0))

Encoder = Callable[[Sequence[str]], list[IntArray]]  # the ids of each text, with none added
Stretch = tuple[str, str]  # a text, after the character before it if it follows a safe cut


def encode_ids(
    tokenizer: Tokenizer, text: str, pair: str | None, options: EncodeOptions
) -> Columns:
    """As `Tokenizer.encode`, but only the ids and the type ids are meaningful."""
    texts = [text] if pair is None else [text, pair]
    ids = ids_of_texts(tokenizer, texts, options.specials)
    parts = [Columns.inserted(own, type_id) for type_id, own in enumerate(ids)]
    return tokenizer.post_process(
        parts, add_special_tokens=options.add_special_tokens, locate=False
    )


def ids_of_texts(
    tokenizer: Tokenizer, texts: Sequence[str], specials: Specials = "parse"
) -> list[IntArray]:
    """Each text's ids, before the post-processors."""
    if sum(map(len, texts)) < SHORTEST_TEXT or not any(texts):
        return _as_they_stand(tokenizer, specials, texts)
    encoded = [text.encode() for text in texts]
    data, text_edges = b"".join(encoded), edges_of(lengths(encoded))
    is_edge = word_cuts_of(tokenizer).marks(data)
    if is_edge is None:
        return _as_they_stand(tokenizer, specials, texts)
    is_edge[text_edges] = True
    edges = np.flatnonzero(is_edge)
    first_words = edges.searchsorted(text_edges)
    opens_text = np.zeros(len(edges), bool)
    opens_text[first_words] = True
    ids, counts = _ids_of_words(tokenizer, specials, data, edges, opens_text)
    token_edges = edges_of(counts)[first_words]
    return [ids[start:end] for start, end in pairwise(token_edges.tolist())]


def ids_of_stretches(encode: Encoder, stretches: Sequence[Stretch]) -> list[IntArray]:
    """A stretch is encoded behind its lead, whose own tokens are then left out."""
    leads = list({lead for lead, _ in stretches})
    ids = encode([*(lead + text for lead, text in stretches), *leads])
    skipped = dict(zip(leads, map(len, ids[len(stretches) :]), strict=True))
    return [own[skipped[lead] :] for (lead, _), own in zip(stretches, ids, strict=False)]


def _as_they_stand(
    tokenizer: Tokenizer, specials: Specials, texts: Sequence[str]
) -> list[IntArray]:
    """The model still runs only once, on the pieces of all the texts."""
    if len(texts) == 1:
        return [tokenizer.tokenize(tokenizer.split(texts[0], specials)).ids]
    unique, which = distinct(texts)
    split = [tokenizer.split(text, specials) for text in unique]
    pieces = Pieces(
        list(chain.from_iterable([*each.texts, ""] for each in split)),
        list(chain.from_iterable([*each.found, _DIVIDER] for each in split)),
        None,
    )
    ids = tokenizer.tokenize(pieces).ids
    dividers = np.flatnonzero(ids == _DIVIDER.token.id).tolist()
    each_ids = [ids[before + 1 : after] for before, after in pairwise([-1, *dividers])]
    return [each_ids[place] for place in which.tolist()]


def _ids_of_words(
    tokenizer: Tokenizer, specials: Specials, data: bytes, edges: IntArray, opens_text: BoolArray
) -> tuple[IntArray, IntArray]:
    """All the ids, and how many of them each word has."""
    lead = word_cuts_of(tokenizer).lead
    # Pipelines may treat the two ends of a text in ways of their own.
    apart = opens_text[:-1] | opens_text[1:]
    for place in _slips(tokenizer, data):
        apart[edges.searchsorted(place, "right") - 1] = True
    places = np.flatnonzero(apart).tolist()
    stretches = [
        ("" if opens_text[at] else lead, data[edges[at] : edges[at + 1]].decode()) for at in places
    ]
    apart_ids = ids_of_stretches(partial(_as_they_stand, tokenizer, specials), stretches)
    words = distinct_spans(data, edges, ~apart)
    word_ids, word_edges = _ids_of_distinct(tokenizer, specials, lead, words)

    # In one table, the ids of the words that stand apart follow those of the distinct ones.
    table = np.concatenate([word_ids, *apart_ids])
    firsts = np.append(word_edges[:-1], len(word_ids) + starts_of(lengths(apart_ids)))
    sizes = np.append(np.diff(word_edges), lengths(apart_ids))
    rows = words.which
    rows[places] = len(word_edges) - 1 + np.arange(len(places))
    counts = sizes[rows]
    return table[runs(firsts[rows], counts)], counts


def _ids_of_distinct(
    tokenizer: Tokenizer, specials: Specials, lead: str, words: DistinctSpans
) -> tuple[IntArray, IntArray]:
    """The ids of the words as one text, and where among them each word begins and the last ends."""
    columns = tokenizer.tokenize(tokenizer.split(lead + words.data.decode(), specials, locate=True))
    continuing_bytes = np.flatnonzero(np.frombuffer(words.data, np.uint8) & 0xC0 == 0x80)
    characters_before = len(lead) + words.edges - continuing_bytes.searchsorted(words.edges)
    return columns.ids, columns.offsets[:, 0].searchsorted(characters_before)


def _slips(tokenizer: Tokenizer, data: bytes) -> list[int]:
    """The places of characters that a character map deletes. As in tokenizers, offsets may slip."""
    maps = [step for step in tokenizer.steps if isinstance(step, Precompiled)]
    characters = distinct_characters(data.decode()) if maps else ""
    deleted = [char.encode() for char in characters if not all(m.rewrite(char) for m in maps)]
    found = re.finditer(b"|".join(map(re.escape, deleted)), data) if deleted else ()
    return [match.start() for match in found]

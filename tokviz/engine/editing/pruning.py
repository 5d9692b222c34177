"""Cuts a vocabulary down to what a corpus uses.

BPE loses only leaves, the tokens from which no other is built. If `low` + `est` made `lowest`,
`lowest` must go before either half can, and its uses then count as theirs.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace

import numpy as np

from tokviz.engine.chat.chat import render_chats
from tokviz.engine.chat.sample_chats import SAMPLE_CHATS
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.common.wording import counted, quoted
from tokviz.engine.corpus.corpus import Corpus, CorpusReader
from tokviz.engine.editing import renumbering
from tokviz.engine.encoding.many_texts import encode_pieces
from tokviz.engine.encoding.piece_counts import count_pieces
from tokviz.engine.encoding.segments import segments_of
from tokviz.engine.models.base import Model
from tokviz.engine.models.bpe import BPE
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

Parts = dict[int, tuple[int, ...]]  # what each token is built from
_TELLING_SHARE = 0.1  # of the tokens that stay


@dataclass(frozen=True)
class Pruned:
    tokenizer: Tokenizer
    removed: int
    tokens_before: int  # of the corpus
    tokens_after: int
    notes: list[str]
    used: int  # how many different tokens the corpus took before

    @property
    def cautions(self) -> list[str]:
        """A warning if the corpus is so short that any pruning would look good."""
        if self.used >= self.tokenizer.vocab_size * _TELLING_SHARE:
            return []
        return [
            f"The corpus uses only {counted(self.used, 'different token')}, so most of those that "
            "stay were chosen for their low ids. A larger corpus would choose better."
        ]

    @property
    def summary(self) -> str:
        growth = self.tokens_after / self.tokens_before - 1
        cost = f"in place of {self.tokens_before:,} ({growth:+.2%})" if growth else "as before"
        return (
            f"Removed {counted(self.removed, 'token')}, which leaves "
            f"{self.tokenizer.vocab_size:,}. The corpus takes "
            f"{counted(self.tokens_after, 'token')}, {cost}."
        )


def prune(tokenizer: Tokenizer, corpus: Corpus, size: int, report: Report = silent) -> Pruned:
    """Cuts the vocabulary to `size` tokens, removing first those that the corpus uses least."""
    _require_size(tokenizer, size, 1)
    renumbering.require_distinct_ids(tokenizer)
    reader = CorpusReader(corpus, report)
    with recording_inputs(tokenizer.meta.inputs) as inputs:
        pieces, added = _pieces(tokenizer, reader, report)
    counts = _token_counts(tokenizer.model, pieces)
    order = _order_of_removal(tokenizer, pieces, counts, report)
    _require_size(tokenizer, size, tokenizer.vocab_size - len(order))
    removed = set(order[: tokenizer.vocab_size - size])
    new = renumbering.new_ids_without(tokenizer, removed)
    name = f"{tokenizer.meta.name}-pruned"
    result = renumbering.renumbered(tokenizer, tokenizer.model.with_only(new), new, name)
    result = result.with_metadata(inputs=frozenset(inputs))
    after = _token_counts(result.model, pieces)
    totals = counts.total() + added, after.total() + added
    return Pruned(result, len(removed), *totals, reader.notes, len(counts))


def _require_size(tokenizer: Tokenizer, size: object, smallest: int) -> None:
    if not isinstance(size, int | np.integer) or not smallest <= size <= tokenizer.vocab_size:
        least = "up"
        if smallest > 1:
            least = (
                f"from {smallest:,}, the characters, added tokens and template's tokens that stay,"
            )
        raise TokvizError(
            f"{tokenizer.meta.name} cannot be pruned to {quoted(size)} tokens. Choose a whole "
            f"number {least} to its present {tokenizer.vocab_size:,}."
        )


def _pieces(tokenizer: Tokenizer, reader: CorpusReader, report: Report) -> tuple[Counter[str], int]:
    """Counts each piece that the model gets, and the added tokens found beside them."""
    segments = (each for _, chunks in reader.texts() for each in segments_of(tokenizer, chunks))
    counts = count_pieces(tokenizer, segments, report)
    pieces = counts.pieces
    if not any(map(tokenizer.model.ids, pieces)):
        problem = "The corpus holds no text to prune to. Choose files that have some."
        raise TokvizError(" ".join([problem, *reader.notes]))
    return pieces, counts.added_tokens


def _token_counts(model: Model, pieces: Counter[str]) -> Counter[int]:
    tokens = encode_pieces(model, list(pieces))
    ids, which = np.unique(tokens.ids, return_inverse=True)
    sums = np.bincount(which, np.repeat(list(pieces.values()), tokens.counts))
    return Counter(dict(zip(ids.tolist(), map(int, sums), strict=True)))


def _order_of_removal(
    tokenizer: Tokenizer, pieces: Counter[str], counts: Counter[int], report: Report
) -> list[int]:
    fixed = {*tokenizer.added_by_id, *renumbering.ids_with_a_purpose(tokenizer)}
    fixed |= base_ids(tokenizer) | _template_ids(tokenizer)
    if tokenizer.bpe:
        return list(_leaves(parts_of(tokenizer.bpe, fixed, report), counts, fixed))
    return _least_used(tokenizer, set().union(*pieces), counts, fixed)


def _template_ids(tokenizer: Tokenizer) -> set[int]:
    """Returns the tokens of the text that the chat templates write, which every chat needs."""
    chats = [
        replace(chat, template=name)
        for name in tokenizer.meta.chat_templates
        for chat in SAMPLE_CHATS.values()
    ]
    texts = (text for text in render_chats(tokenizer, chats) if isinstance(text, str))
    return {token_id for text in texts for token_id in tokenizer.plain_ids(text, NOTHING_ADDED)}


def base_ids(tokenizer: Tokenizer) -> set[int]:
    """Returns the bytes, by which any text can be encoded, and what the model takes as given."""
    model, ids = tokenizer.model, set(tokenizer.model.unmergeable_ids)
    for token_id, spelling in model.vocab.spellings.items():
        if model.byte_fallback and byte_level.fallback_byte(spelling) is not None:
            ids.add(token_id)
        if tokenizer.is_byte_level and len(labels_of(tokenizer).split_marks(spelling)[1]) == 1:
            ids.add(token_id)
    return ids


# BPE


def parts_of(model: BPE, given: Set[int], report: Report = silent) -> Parts:
    """Returns what each token beyond the alphabet is built from.

    One that no merge makes has the parts that it would fall into.
    """
    parts: Parts = {}
    for done, (token_id, spelling) in enumerate(model.vocab.spellings.items()):
        if done % 5000 == 0:
            report(Progress("Tracing the vocabulary", done, len(model.vocab)))
        derivation = model.derivation(token_id) if spelling else None
        if derivation and derivation.halves:
            parts[token_id] = derivation.halves
        elif derivation and derivation.unmerged and token_id not in given:
            pieces = model.run(model.symbols_of_token(spelling))
            parts[token_id] = tuple(piece.id for piece in pieces if piece.id != token_id)
    return parts


def _leaves(parts: Parts, uses: Mapping[int, int], fixed: Set[int]) -> Iterator[int]:
    """Yields the least used leaf again and again, and in a tie the one with the highest id."""
    counts = Counter(uses)
    built_from = Counter(part for each in parts.values() for part in each)
    removable = parts.keys() - fixed
    heap = [(counts[token], -token) for token in removable if not built_from[token]]
    heapq.heapify(heap)
    while heap:
        count, negated = heapq.heappop(heap)
        yield -negated
        for part in parts[-negated]:
            counts[part] += count
            built_from[part] -= 1
            if not built_from[part] and part in removable:
                heapq.heappush(heap, (counts[part], -part))


# WordPiece and Unigram


def _least_used(
    tokenizer: Tokenizer, characters: Set[str], counts: Counter[int], fixed: Set[int]
) -> list[int]:
    """Orders the removable tokens, the least used first.

    The corpus keeps its characters. Among the unused, other characters are the last to go.
    """
    model, split_marks = tokenizer.model, labels_of(tokenizer).split_marks
    order = []
    for token_id, spelling in model.vocab.spellings.items():
        prefix, core, _ = split_marks(spelling)
        singles = [prefix + core[:1], *(model.continuing_subword_prefix + c for c in core[1:])]
        replaceable = model.byte_fallback or all(each in model.vocab.ids for each in singles)
        needed = core in characters or (counts[token_id] and not replaceable)
        if token_id not in fixed and not needed:
            order.append((counts[token_id], len(core) == 1, -token_id))
    return [-negated for *_, negated in sorted(order)]

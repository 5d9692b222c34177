"""A model's tables for the kernel, and the running of it on many pieces.

The kernel checks no bounds. So every index that it will use is made here, from the tables' sizes.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import compress, repeat
from weakref import WeakKeyDictionary

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray, lengths
from tokviz.engine.kernel import bpe, int_map, trie, unigram, wordpiece
from tokviz.engine.kernel.array_types import Ints32, Rows32
from tokviz.engine.kernel.strings import Strings
from tokviz.engine.kernel.tokens import DECLINED, MISSING, Fallback, Row
from tokviz.engine.models.base import Model, PieceTokens
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import JoinedRanks, MergeList
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE
from tokviz.engine.models.unigram import REBASE_BEYOND, Unigram
from tokviz.engine.models.wordpiece import WordPiece

_MOST_BYTES_A_CHARACTER = 4
_NO_BYTES = np.zeros(0, np.int32)


def compiled_tokens(model: Model, pieces: Strings) -> PieceTokens:
    """Runs the kernel on each piece, and the plain model on any that the kernel declines."""
    tables = tables_of(model)
    if tables is None:
        return model.tokenize_all(pieces.texts())
    counts = np.empty_like(pieces.edges[1:])
    out = Row.empty(tables.widest * len(pieces.codes) + len(counts))  # an empty piece may get one
    tables.tokenize(pieces, out, counts)
    declined = counts == DECLINED
    used = counts[~declined].sum()
    if not declined.any():
        return PieceTokens(out.ids[:used], out.starts[:used], out.ends[:used], counts)
    *rest, rest_counts = model.tokenize_all(compress(pieces.texts(), declined))
    places = (counts.clip(0).cumsum()[declined]).repeat(rest_counts)
    counts[declined] = rest_counts
    ids, starts, ends = (np.insert(a[:used], places, b) for a, b in zip(out, rest, strict=True))
    return PieceTokens(ids, starts, ends, counts)


class Tables(ABC):
    def __init__(self, model: Model) -> None:
        byte_ids = _NO_BYTES
        if model.byte_fallback:
            names = (f"<0x{byte:02X}>" for byte in range(256))
            byte_ids = np.fromiter(map(model.vocab.ids.get, names, repeat(MISSING)), np.int32)
        self.fallback = Fallback(MISSING if model.unk_id is None else model.unk_id, byte_ids)
        self.widest = _MOST_BYTES_A_CHARACTER if model.byte_fallback else 1  # tokens a character

    @abstractmethod
    def tokenize(self, pieces: Strings, out: Row, counts: IntArray) -> None: ...

    def _longest_row(self, pieces: Strings) -> int:
        return self.widest * int(pieces.sizes.max(initial=1))


_built: WeakKeyDictionary[Model, Tables | None] = WeakKeyDictionary()


def tables_of(model: Model) -> Tables | None:
    """Gives the model's tables, or None if it has a rule that the kernel lacks."""
    if model not in _built:
        match model:
            case _ if max(model.vocab.spellings, default=0) >= 2**31:
                _built[model] = None
            case BPE() if _has_fixed_pairs(model):
                _built[model] = BpeTables(model)
            case Unigram():
                _built[model] = _UnigramTables(model)
            case WordPiece():
                _built[model] = _WordPieceTables(model)
            case _:
                _built[model] = None
    return _built[model]


def _trie_and_ids(ids: Mapping[str, int]) -> tuple[trie.Trie, Ints32]:
    return trie.new_trie(Strings.of(ids)), np.fromiter(ids.values(), np.int32, len(ids))


class _WordPieceTables(Tables):
    def __init__(self, model: WordPiece) -> None:
        super().__init__(model)
        prefix = Strings.of([model.continuing_subword_prefix]).codes
        longest = min(model.max_input_chars_per_word, 2**62)
        vocabulary, ids = _trie_and_ids(model.vocab.ids)
        self._model = wordpiece.WordPiece(vocabulary, ids, prefix, self.fallback.unk_id, longest)

    def tokenize(self, pieces: Strings, out: Row, counts: IntArray) -> None:
        wordpiece.tokenize(self._model, pieces, out, counts)


class _UnigramTables(Tables):
    def __init__(self, model: Unigram) -> None:
        super().__init__(model)
        ids = model.vocab.ids
        scores = np.fromiter(map(model.scores.get, ids.values(), repeat(np.nan)), float, len(ids))
        self._model = unigram.Unigram(
            *_trie_and_ids(ids),
            scores,
            model.unknown_score,
            self.fallback,
            as_sentencepiece=model.narrow_floats,
            rebase_beyond=REBASE_BEYOND if model.narrow_floats else np.inf,
            longest=int(lengths(ids)[~np.isnan(scores)].max(initial=0)),
        )

    def tokenize(self, pieces: Strings, out: Row, counts: IntArray) -> None:
        arrivals = unigram.Arrivals.empty(self._longest_row(pieces))
        unigram.tokenize(self._model, pieces, arrivals, out, counts)


def _has_fixed_pairs(model: BPE) -> bool:
    """Tells whether the model is no more than first symbols and a table of pairs."""
    if model.separate_suffix or (isinstance(model, SentencePieceBPE) and model.unused):
        return False
    if isinstance(model.ranking, MergeList):
        return not isinstance(model, SentencePieceBPE)
    has_marks = model.continuing_subword_prefix or model.end_of_word_suffix or model.alphabet
    return not has_marks and len(model.vocab.ids) <= len(model.vocab.spellings)


class BpeTables(Tables):
    """The kernel numbers the ranks from 1 with no gaps. `ranks` has the model's own, after a -1."""

    def __init__(self, model: BPE) -> None:
        super().__init__(model)
        symbol_ids, user_defined = model.alphabet or model.vocab.ids, {}
        if isinstance(model, SentencePieceBPE):
            symbol_ids = _sentencepiece_symbols(model)
            user_defined = {text: model.vocab.ids[text] for text in model.user_defined}
        merges, ranks = _merges(model, symbol_ids)
        if user_defined:  # they are never merged further
            free = ~np.isin(merges[:, :2], list(user_defined.values())).any(axis=1)
            merges, ranks = merges[free], ranks[free]
        self.ranks = np.append(-1, _every_rank(model))
        pairs = int_map.new_map(len(merges))
        keys = bpe.pair_key(merges[:, 0], merges[:, 1])  # type: ignore[arg-type]
        int_map.put_all(
            pairs, np.column_stack([keys, self.ranks.searchsorted(ranks) << 32 | merges[:, 2]])
        )
        fallback = self.fallback
        if model.continuing_subword_prefix or model.end_of_word_suffix or model.alphabet:
            fallback = fallback._replace(byte_ids=_NO_BYTES)  # the marks would become bytes too
        self.model = bpe.Bpe(
            pairs,
            _symbol_table(model, symbol_ids),
            fallback,
            isinstance(model, SentencePieceBPE),
            *_trie_and_ids(user_defined),
            *_trie_and_ids(model.vocab.ids if _looks_up(model) else {}),
        )

    def tokenize(self, pieces: Strings, out: Row, counts: IntArray) -> None:
        bpe.tokenize(self.model, pieces, bpe.Slots.empty(self._longest_row(pieces)), out, counts)

    def savings(
        self, pieces: Strings, times: IntArray, whole_ranks: IntArray
    ) -> tuple[IntArray, BoolArray]:
        """Gives the tokens saved for each of `ranks`, and the pieces that the kernel declines."""
        saved, declined = np.zeros(len(self.ranks), np.int64), np.zeros(len(times), bool)
        slots = bpe.Slots.empty(self._longest_row(pieces))
        bpe.add_savings(self.model, pieces, times, whole_ranks, slots, saved, declined)
        return saved, declined


def _looks_up(model: BPE) -> bool:
    return model.ignore_merges and not isinstance(model, SentencePieceBPE)


def _sentencepiece_symbols(model: SentencePieceBPE) -> dict[str, int]:
    """Gives the vocabulary with each character that has no token of its own as ~code."""
    ids = model.vocab.ids
    characters = set("".join(ids))
    return ids | {c: ~ord(c) for c in characters if c not in ids or ids[c] in model.reserved}


def _every_rank(model: BPE) -> IntArray:
    if isinstance(model.ranking, JoinedRanks):
        return np.unique(np.fromiter(model.ranking.ranks.values(), np.int64))
    return np.arange(model.merge_count or 0)


def _merges(model: BPE, symbol_ids: Mapping[str, int]) -> tuple[IntArray, IntArray]:
    """Gives rows of left, right and result, and their ranks. A repeated pair takes the last."""
    ranking = model.ranking
    if isinstance(ranking, MergeList):
        return ranking.merges, np.arange(len(ranking.merges))
    assert isinstance(ranking, JoinedRanks)
    tokens, ids = Strings.of(symbol_ids), np.fromiter(symbol_ids.values(), np.int64)
    halves = np.empty((len(tokens.codes), 3), np.int32)
    halves = halves[: bpe.list_halves(tokens, trie.new_trie(tokens), halves)]
    own_ranks = np.fromiter(map(ranking.ranks.get, symbol_ids.values(), repeat(-1)), np.int64)
    ranks = own_ranks[halves[:, 2]]
    return ids[halves[ranks >= 0]], ranks[ranks >= 0]


def _symbol_table(model: BPE, symbol_ids: Mapping[str, int]) -> Rows32:
    """Gives what each character starts as, in each of the four places that it can have."""
    sizes, found = lengths(symbol_ids), {}
    for place in range(4):
        prefix = model.continuing_subword_prefix if place & bpe.CONTINUING else ""
        suffix = model.end_of_word_suffix if place & bpe.LAST else ""
        for text in compress(symbol_ids, (sizes == len(prefix + suffix) + 1).tolist()):
            if text.startswith(prefix) and text.endswith(suffix) and symbol_ids[text] >= 0:
                found[place, ord(text[len(prefix)])] = symbol_ids[text]
    places, codes = np.array(list(found), np.int64).reshape(-1, 2).T
    table = np.full((4, codes.max(initial=0) + 1), MISSING, np.int32)
    table[places, codes] = list(found.values())
    return table

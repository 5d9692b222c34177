"""A vocabulary as columns, to search, filter and sort a quarter of a million entries at once."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from time import process_time
from typing import Literal, get_args

import numpy as np
import regex
from numpy.typing import NDArray

from tokviz.engine.common.arrays import BoolArray, IntArray, lengths
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.tokenizer.labels import is_partial, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Mode = Literal["text", "regex", "id", "bytes"]
EntryKind = Literal["ordinary", "byte", "special", "added", "unknown"]
KINDS: tuple[EntryKind, ...] = get_args(EntryKind)
Script = Literal[
    "Latin", "Cyrillic", "Han", "Arabic", "Hangul", "Hiragana", "Katakana", "Greek", "Hebrew",
    "Devanagari", "Thai", "Bengali", "Tamil", "Telugu", "Kannada", "Malayalam", "Gujarati",
    "Gurmukhi", "Oriya", "Sinhala", "Myanmar", "Khmer", "Lao", "Tibetan", "Georgian", "Armenian",
    "Ethiopic", "Other script", "No letters",
]  # fmt: skip
SCRIPTS: tuple[Script, ...] = get_args(Script)
_SCRIPT = regex.compile("|".join(rf"(\p{{{name}}})" for name in SCRIPTS[:-2]) + r"|(\p{L})")
_LETTER = regex.compile(r"[\p{L}\p{M}--\p{Inherited}--\p{Common}]", regex.V1)
_SEARCH_SECONDS = 2.0


@cache
def _script_of(letter: str) -> int:
    match = _SCRIPT.match(letter)
    return match.lastindex - 1 if match and match.lastindex else len(SCRIPTS) - 2


@dataclass(frozen=True)
class Query:
    search: str = ""
    mode: Mode = "text"
    kind: EntryKind | None = None
    script: Script | None = None
    shortest: int = 0  # in bytes
    longest: int | None = None
    partial: bool = False

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            ways = ", ".join(get_args(Mode))
            raise TokvizError(f"There is no search by {quoted(self.mode)}. Choose from {ways}.")


@dataclass(frozen=True, eq=False)
class VocabularyIndex:
    """A vocabulary as columns. Every column has one row for each token, in the order of the ids."""

    ids: IntArray
    texts: list[str]  # bytes that are not UTF-8 stand as surrogate escapes
    data: list[bytes]
    spellings: list[str]
    kinds: IntArray
    scripts: IntArray  # of the first letter
    byte_lengths: IntArray
    partial: BoolArray
    ranks_or_scores: NDArray[np.float64]  # NaN where there is none
    text_order: IntArray
    spelling_order: IntArray

    def matching(self, query: Query) -> BoolArray:
        """Returns for each row whether it passes the query's search and all its filters."""
        wanted = self.byte_lengths >= query.shortest
        if query.longest is not None:
            wanted &= self.byte_lengths <= query.longest
        if query.kind:
            wanted &= self.kinds == KINDS.index(query.kind)
        if query.script:
            wanted &= self.scripts == SCRIPTS.index(query.script)
        if query.partial:
            wanted &= self.partial
        return wanted & self._search(query.search, query.mode) if query.search else wanted

    def _search(self, search: str, mode: Mode) -> BoolArray:
        if mode == "id":
            return self._by_id(search)
        if mode == "regex":
            return self._by_pattern(search)
        if mode == "bytes":
            try:
                data = bytes.fromhex(re.sub(r"0x|\\x|[<>,]", " ", search))
            except ValueError:
                raise TokvizError("Give bytes as pairs of hex digits, as in F0 9F.") from None
            return np.array([token.find(data) >= 0 for token in self.data], bool)
        found = np.array([search in text for text in self.texts], bool)
        found |= np.array([search in text for text in self.spellings], bool)
        return found

    def _by_id(self, search: str) -> BoolArray:
        wanted = np.zeros(len(self.ids), bool)
        for word in re.findall(r"[^\s,\[\]]+", search):
            if not (match := re.fullmatch(r"([0-9]{1,12})(?:[-–]([0-9]{0,12}))?", word)):
                raise TokvizError("Give ids as numbers or ranges, as in 13, 256-300.")
            wanted |= (self.ids >= int(match[1])) & (self.ids <= int(match[2] or match[1]))
        return wanted

    def _by_pattern(self, search: str) -> BoolArray:
        try:
            pattern = regex.compile(search)
        except (regex.error, OverflowError, RecursionError) as error:
            raise TokvizError(f"{quoted(search)} is not a regular expression: {error}.") from None
        # A time limit on each call is dear, and only repeats within repeats can run away.
        if not re.search(r"\)[*+{]", search) and len(re.findall(r"[*+{?]", search)) <= 3:
            # The last argument keeps the interpreter's lock, whose release costs a third.
            matches = map(pattern.search, self.texts, repeat(None), repeat(None), repeat(False))
            return np.fromiter(map(bool, matches), bool, len(self.texts))
        deadline = process_time() + _SEARCH_SECONDS
        try:
            found = [
                bool(pattern.search(text, timeout=max(deadline - process_time(), 1e-9)))
                for text in self.texts
            ]
        except TimeoutError:
            raise TokvizError(f"{quoted(search)} takes too long. Remove nested repeats.") from None
        return np.array(found, bool)

    def row_of(self, token_id: int) -> int | None:
        row = int(self.ids.searchsorted(token_id))
        return row if row < len(self.ids) and self.ids[row] == token_id else None

    def counts_in(self, ids: IntArray) -> IntArray:
        """Counts how often each token occurs among these ids."""
        present, counts = np.unique(ids, return_counts=True)
        known = np.isin(present, self.ids)
        result = np.zeros(len(self.ids), np.int64)
        result[self.ids.searchsorted(present[known])] = counts[known]
        return result

    def twins(self, row: int) -> list[int]:
        """Returns the ids of tokens that differ from this only in case or a leading space."""
        core = self.texts[row].removeprefix(" ").casefold()
        size = len(self.texts[row].removeprefix(" ").encode(errors="surrogateescape"))
        near = np.flatnonzero(abs(self.byte_lengths - size) <= 2).tolist() if core else []
        found = [at for at in near if self.texts[at].removeprefix(" ").casefold() == core]
        return [int(self.ids[at]) for at in found if at != row]

    def script_counts(self) -> list[tuple[str, int]]:
        return [(SCRIPTS[at], count) for at, count in Counter(self.scripts.tolist()).most_common()]


def index_vocabulary(tokenizer: Tokenizer) -> VocabularyIndex:
    labels, ids = labels_of(tokenizer), sorted(tokenizer.spellings)
    data = list(map(labels.data_of, ids))
    texts = [each.decode(errors="surrogateescape") for each in data]
    spellings = list(map(tokenizer.spell, ids))
    letters = map(_LETTER.search, texts)
    partial = np.array(list(map(is_partial, data)), bool)
    kinds = (partial & (lengths(data) == 1)).astype(np.int64)
    for token_id in {*tokenizer.added_by_id, tokenizer.model.unk_id}:
        if token_id is not None and labels[token_id].kind != "normal":
            kinds[ids.index(token_id)] = KINDS.index(labels[token_id].kind)
    ranks_or_scores = tokenizer.model.ranks_or_scores()
    return VocabularyIndex(
        np.array(ids, np.int64),
        texts,
        data,
        spellings,
        kinds,
        np.array([_script_of(found[0]) if found else len(SCRIPTS) - 1 for found in letters]),
        lengths(data),
        partial,
        np.array([ranks_or_scores.get(token_id, np.nan) for token_id in ids], np.float64),
        np.argsort(sorted(range(len(ids)), key=data.__getitem__)),
        np.argsort(sorted(range(len(ids)), key=spellings.__getitem__)),
    )

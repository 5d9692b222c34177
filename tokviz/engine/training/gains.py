"""What a tokenizer's new tokens buy over its base, and what they change."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from tokviz.engine.common.arrays import BoolArray, IntArray, code_points, lengths
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.common.wording import counted
from tokviz.engine.corpus.corpus import Corpus, CorpusReader
from tokviz.engine.corpus.examples import examples
from tokviz.engine.editing.id_map import ids_in
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.many_texts import encode_many
from tokviz.engine.encoding.segments import segments_of
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

QUICK_LENGTH = 3_000_000  # characters of each corpus, which take a few seconds
_WORD = regex.compile(r"\s*(?:\p{Han}|\w+|[^\w\s]+)")
_LISTED_WORDS = 20


@dataclass(frozen=True)
class TokenGain:
    """One new or added token. Each list has up to 20 words, from the commonest."""

    id: int
    token: str
    uses: int  # in the new corpus
    gain: int  # tokens that it saves there; negative if it costs more than it saves
    damaged: list[str]  # words of either corpus that take more tokens than before
    changed: list[str]  # words of the other corpus whose ids are no longer the base's


@dataclass(frozen=True)
class Gains:
    before: int  # tokens of the new corpus, with the base
    after: int
    other_lines: int  # of the other corpus, without blank ones
    changed_lines: int
    tokens: list[TokenGain]  # from the highest gain; under one split, they sum to the change
    notes: list[str]

    @property
    def summary(self) -> str:
        change = (self.before - self.after) / max(self.before, 1)
        sentences = [
            f"The corpus takes {counted(self.after, 'token')} in place of {self.before:,}, which "
            f"is {abs(change):.1%} {'more' if change < 0 else 'fewer'}."
        ]
        if unused := sum(not each.uses for each in self.tokens):
            sentences.append(f"It never uses {unused:,} of the {len(self.tokens):,} new ones.")
        if self.other_lines:
            share = self.changed_lines / self.other_lines
            sentences.append(
                f"In the other corpus, the ids change in {self.changed_lines:,} of "
                f"{counted(self.other_lines, 'line')} ({share:.2%})."
            )
        return " ".join(sentences)


class _Encoded(NamedTuple):
    ids: IntArray
    starts: IntArray
    ends: IntArray


class _Tally:
    """One corpus under both tokenizers."""

    def __init__(self, tokenizer: Tokenizer, base: Tokenizer, savings: dict[int, int]) -> None:
        """Takes `savings`, which has for each new id how many tokens fewer its own text takes."""
        self._tokenizer, self._base, self._savings = tokenizer, base, savings
        self.before = self.after = self.lines = 0
        self.changed_lines: set[int] = set()  # their numbers, through all the texts
        self._line_number = self._work = 0
        self.uses: Counter[int] = Counter()
        self.gains: Counter[int] = Counter()
        self.damaged: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self.changed: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add(self, left_context: str, segment: str) -> None:
        text = left_context + segment
        self._line_number += not left_context  # a new text begins a new line
        self._work += tiers.work_in([text])
        for each in (self._base, self._tokenizer):
            tiers.expect_work(each, self._work)
        old, new = (
            _encode(each, text, len(left_context)) for each in (self._base, self._tokenizer)
        )
        self.before += len(old.ids)
        self.after += len(new.ids)
        self.lines += sum(1 for line in text.split("\n")[len(left_context) :] if line.strip())
        is_new = np.isin(new.ids, np.fromiter(self._savings, np.int64))
        if _is_resplit(self._tokenizer, self._base):  # old tokens then change too
            self._add_changed_lines(text, new.starts[_differs(new, old)])
        if is_new.any():
            self._add_uses(text, old, new, is_new)
        self._line_number += text.count("\n")

    def _add_changed_lines(self, text: str, places: IntArray) -> None:
        line_feeds = np.flatnonzero(code_points(text) == ord("\n"))
        self.changed_lines.update((self._line_number + line_feeds.searchsorted(places)).tolist())

    def _add_uses(self, text: str, old: _Encoded, new: _Encoded, is_new: BoolArray) -> None:
        cuts = _word_starts(text, old, new)
        old_words, new_words = (cuts.searchsorted(each.starts, "right") - 1 for each in (old, new))
        saved = np.bincount(old_words, None, len(cuts)) - np.bincount(new_words, None, len(cuts))
        ids, words = new.ids[is_new], new_words[is_new]
        # An added token can have an old id, so using it need not change a word.
        changes = np.isin(words, new_words[_differs(new, old)])
        self._add_changed_lines(text, new.starts[is_new][changes])
        edges = [*cuts.tolist(), len(text)]
        rows = np.c_[ids, words, self._gains(ids, words, saved), changes].tolist()
        for token_id, word, gain, is_changed in rows:
            spelled = " ".join(text[edges[word] : edges[word + 1]].split())
            self.uses[token_id] += 1
            self.gains[token_id] += gain
            if is_changed:
                self.changed[token_id][spelled] += 1
            if gain < 0:
                self.damaged[token_id][spelled] += 1

    def _gains(self, ids: IntArray, words: IntArray, saved: IntArray) -> IntArray:
        """Gives the gain of each use of a new token, from its word and what each word saves."""
        gains = np.array([self._savings[token_id] for token_id in ids.tolist()])
        # An added token also changes how the text around it is cut. That goes to its account.
        rest = saved - np.bincount(words, gains, len(saved)).astype(np.int64)
        latest_uses = (words.searchsorted(np.arange(len(saved)), "right") - 1).clip(0)
        np.add.at(gains, latest_uses, rest)
        return gains


def measure_gains(
    tokenizer: Tokenizer,
    base: Tokenizer,
    corpus: Corpus,
    other: Corpus,
    most_characters: int | None = None,
    report: Report = silent,
) -> Gains:
    """Works out what each new token saves in the corpus, and what it changes in the other."""
    if not extends(tokenizer, base):
        raise TokvizError(
            f"{tokenizer.meta.name} is not {base.meta.name} with more tokens. Give one that "
            "was extended or had tokens added, and the one that it started from."
        )
    sizes = lengths(ids_in(tokenizer, base)).tolist()
    new_ids = sorted(_new_ids(tokenizer, base))
    savings = {token_id: sizes[token_id] - 1 for token_id in new_ids}
    own, others, notes = (
        _Tally(tokenizer, base, savings),
        _Tally(tokenizer, base, savings),
        list[str](),
    )
    for tally, each, name in ((own, corpus, "the corpus"), (others, other, "the other corpus")):
        reader = CorpusReader(each, report)
        if not _fill(tally, _segments(tokenizer, reader), most_characters):
            notes.append(
                f"These figures are for the first {most_characters:,} characters of {name}."
            )
        notes += reader.notes
    tokens = [
        TokenGain(
            token_id,
            labels_of(tokenizer)[token_id].data.decode(errors="backslashreplace"),
            own.uses[token_id],
            own.gains[token_id],
            _commonest(own.damaged[token_id] + others.damaged[token_id]),
            _commonest(others.changed[token_id]),
        )
        for token_id in new_ids
    ]
    tokens.sort(key=lambda each: -each.gain)
    changed_lines = min(len(others.changed_lines), others.lines)  # a blank one may change too
    return Gains(own.before, own.after, others.lines, changed_lines, tokens, notes)


def resplit_notes(tokenizer: Tokenizer, base: Tokenizer) -> list[str]:
    """Says how much old text gets other ids, if the tokenizer is the base under a new split."""
    if not _is_resplit(tokenizer, base):
        return []
    tally = _Tally(tokenizer, base, {})
    for text in examples().values():
        tally.add("", text)
    changed = min(len(tally.changed_lines), tally.lines)
    return [
        f"The new split alone changes the ids in {changed:,} of the {tally.lines:,} lines of the "
        "bundled samples. Measure text of your own as the other corpus."
    ]


def _is_resplit(tokenizer: Tokenizer, base: Tokenizer) -> bool:
    return tokenizer.pre_tokenizers != base.pre_tokenizers


def _differs(new: _Encoded, old: _Encoded) -> BoolArray:
    """Tells for each token whether the other encoding lacks it in that place."""
    return ~np.isin(new.starts << 32 | new.ids, old.starts << 32 | old.ids)


def extends(tokenizer: Tokenizer, base: Tokenizer) -> bool:
    """Tells whether it has every token of the base's model under the same id, and more tokens."""
    own, old = tokenizer.model.vocab.spellings, base.model.vocab.spellings
    has_more = len(own) > len(old) or tokenizer.added_by_id.keys() > base.added_by_id.keys()
    return has_more and (own is old or old.items() <= own.items())


def _new_ids(tokenizer: Tokenizer, base: Tokenizer) -> set[int]:
    """Gives the new ids, and any old token that has been added and so matches inside words."""
    added = tokenizer.added_by_id.keys() - base.added_by_id.keys()
    return added | (tokenizer.spellings.keys() - base.spellings.keys())


def _segments(tokenizer: Tokenizer, reader: CorpusReader) -> Iterator[tuple[str, str]]:
    for _, chunks in reader.texts():
        yield from segments_of(tokenizer, chunks)


def _fill(tally: _Tally, parts: Iterator[tuple[str, str]], room: int | None) -> bool:
    """Returns whether all the text found room."""
    for left_context, segment in parts:
        tally.add(left_context, segment[:room])
        if room is not None and (room := room - len(segment)) < 0:
            return False
    return True


def _encode(tokenizer: Tokenizer, text: str, left_context: int) -> _Encoded:
    """Encodes a text, and leaves out the tokens of its left context."""
    (tokens,) = encode_many(tokenizer, [text], locate=True)
    own = tokens.offsets[:, 1] > left_context if left_context else slice(None)
    return _Encoded(tokens.ids[own], *tokens.offsets[own].T)


def _word_starts(text: str, *encodings: _Encoded) -> IntArray:
    """Finds where the words begin. Words that share a token count as one."""
    crossing = np.zeros(len(text) + 2, np.int64)
    for _, starts, ends in encodings:
        np.add.at(crossing, starts + 1, 1)
        np.add.at(crossing, np.maximum(ends, starts + 1), -1)
    cuts = np.unique([0, *(match.start() for match in _WORD.finditer(text))])
    return np.array(cuts[crossing.cumsum()[cuts] == 0])


def _commonest(words: Counter[str]) -> list[str]:
    return [word for word, _ in words.most_common(_LISTED_WORDS)]

"""Searches for each kind of text on which two tokenizers give different ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.common.wording import counted
from tokviz.engine.compare.difference_kinds import (
    POST_PROCESSOR,
    Difference,
    difference_on,
    surrounding_difference,
)
from tokviz.engine.compare.overlap import are_related
from tokviz.engine.corpus.corpus import Corpus, CorpusReader, lines_in
from tokviz.engine.encoding import tiers
from tokviz.engine.equivalence import probes
from tokviz.engine.equivalence.pair import TokenizerPair
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

Item = TypeVar("Item")

_TEXTS_AT_ONCE = 1000
_MOST_SHRUNK = 24  # differing texts of each group of probes
_ENTRIES_A_TEXT = 30
_LINES_A_TEXT = 20
_LAYOUTS = ("Steps:\n\n1. One\n2. Two\n", "x = [\n    1,\n\t-2]\n\n\n# Title\n\n- item")


@dataclass
class Agreement:
    lines: int = 0
    agreeing: int = 0

    @property
    def share(self) -> float | None:
        return self.agreeing / self.lines if self.lines else None

    def sentence(self, of: str) -> str:
        """Says how many lines agree. The share is rounded down, so 100% means every line."""
        percent = 1000 * self.agreeing // max(self.lines, 1) / 10
        lines = counted(self.lines, "line")
        return f"They agree on {self.agreeing:,} of {lines} of {of} ({percent:g}%)."


@dataclass(frozen=True)
class DifferenceSearch:
    texts: int
    characters: int
    differences: tuple[Difference, ...]  # one of each kind; those of ordinary text come first
    ordinary: Agreement
    corpus: Agreement
    related: bool = True  # if not, nearly all text differs, and one example is enough
    notes: tuple[str, ...] = ()

    @property
    def shortest(self) -> Difference | None:
        """Gives the shortest example. The post-processor's comes last, as it tells little."""
        return min(
            self.differences,
            key=lambda each: (each.stage == POST_PROCESSOR, len(each.example)),
            default=None,
        )

    @property
    def summary(self) -> str:
        corpus = [self.corpus.sentence("your text")] if self.corpus.lines else []
        if not self.differences:
            tried = f"{counted(self.texts, 'text')} of {counted(self.characters, 'character')}"
            return " ".join([f"No difference found, in {tried} in all.", *corpus])
        if not self.related:
            return " ".join(["They have different vocabularies, so their ids differ.", *corpus])
        ways = counted(len(self.differences), "way")
        ordinary = self.ordinary.sentence("ordinary prose and code")
        return " ".join([f"The ids differ in {ways}.", *(corpus or [ordinary])])


class _Search:
    def __init__(self, pair: TokenizerPair, report: Report) -> None:
        self.pair, self._report = pair, report
        self.texts = self.characters = 0
        self.found: dict[tuple[str, str], Difference] = {}  # by stage and kind
        self.shrinks_left = self._work = 0

    def _try(self, text: str, differs: bool) -> None:
        """Counts a text, and looks into it if the two differ on it."""
        self.texts += 1
        self.characters += len(text)
        if self.texts % 500 == 0:
            self._report(Progress(f"Tried {self.texts:,} texts"))
        if differs and self.shrinks_left:
            self._examine(text)

    def _which_differ(self, texts: list[str]) -> list[bool]:
        self._work += tiers.work_in(texts)
        for each in (self.pair.first, self.pair.second):
            tiers.expect_work(each, self._work, self._report)
        return self.pair.which_differ(texts)

    def _examine(self, text: str) -> None:
        """Names a difference. Known examples are taken out first, as they would hide it."""
        rest = text
        for each in self.found.values():
            rest = rest.replace(each.example, "")
        if rest and self.pair.differ(rest):
            text = rest
        elif self.shrinks_left <= _MOST_SHRUNK // 2:  # the others are kept for what is new
            return
        self.shrinks_left -= 1
        new = difference_on(self.pair, text)
        known = self.found.setdefault((new.stage, new.kind), new)
        if new.obscurity < known.obscurity:
            self.found[new.stage, new.kind] = new

    def try_all(self, texts: Iterable[str]) -> None:
        self.shrinks_left = _MOST_SHRUNK
        for batch in _in_groups(filter(None, texts), _TEXTS_AT_ONCE):
            for text, differs in zip(batch, self._which_differ(batch), strict=True):
                self._try(text, differs)
                if not self.shrinks_left:
                    return

    def agreement_on(self, groups: Iterable[list[str]]) -> Agreement:
        """Tries the lines that are not empty, and each group together, with its line feeds."""
        self.shrinks_left, agreement = _MOST_SHRUNK, Agreement()
        for batch in _in_groups(groups, _TEXTS_AT_ONCE // _LINES_A_TEXT):
            texts: list[tuple[str, bool]] = []  # each with whether it is one line
            for group in batch:
                texts += [(line, True) for line in group if line]
                if self.shrinks_left:
                    texts.append(("\n".join([*group, ""]), False))
            outcomes = self._which_differ([text for text, _ in texts])
            for (text, is_line), differs in zip(texts, outcomes, strict=True):
                agreement.lines += is_line
                agreement.agreeing += is_line and not differs
                if is_line or self.shrinks_left:
                    self._try(text, differs)
        return agreement


def _in_groups(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while group := list(islice(rest, size)):
        yield group


def _quick_probes(first: Tokenizer, second: Tokenizer) -> Iterator[Iterable[str]]:
    yield (*_LAYOUTS, *probes.AWKWARD)
    own = set(first.added_tokens) ^ set(second.added_tokens)
    contents = dict.fromkeys(token.content for token in sorted(own, key=lambda t: t.id))
    yield (text for each in contents for text in (each, f"a {each} b"))
    yield dict.fromkeys([*probes.rare(first), *probes.rare(second)])


def _every_entry(first: Tokenizer, second: Tokenizer) -> list[str]:
    entries = dict.fromkeys(probes.entries(first))
    if (first.decoders, first.model.vocab.ids) != (second.decoders, second.model.vocab.ids):
        entries |= dict.fromkeys(probes.entries(second))
    return list(map("\n".join, _in_groups(entries, _ENTRIES_A_TEXT)))


def search_difference(
    first: Tokenizer,
    second: Tokenizer,
    corpus: Corpus,
    report: Report = silent,
    *,
    thorough: bool = True,
) -> DifferenceSearch:
    """Tries the two on ordinary text, probes, their own entries and the corpus.

    Post-processors are compared apart, as a start token that only one adds would hide all else.
    """
    search = _Search(TokenizerPair(first, second, NOTHING_ADDED), report)
    reader = CorpusReader(corpus, report)
    ordinary = search.agreement_on(_in_groups(probes.ordinary(), _LINES_A_TEXT))
    related = 2 * ordinary.agreeing > ordinary.lines or are_related(first, second)
    entries = _every_entry(first, second) if related and thorough else []
    search.pair.expect(entries)
    for group in _quick_probes(first, second) if related else ():
        search.try_all(group)
    if related and (thorough or not search.found):
        search.try_all(probes.characters())
    search.try_all(entries)
    of_corpus = search.agreement_on(
        group
        for _, chunks in reader.texts()
        for group in _in_groups(lines_in(chunks), _LINES_A_TEXT)
    )
    found = list(search.found.values())
    if not related:
        found = [min(found, key=lambda each: len(each.example))]
    elif around := surrounding_difference(first, second):
        found.append(around)
    tried = search.texts, search.characters
    return DifferenceSearch(*tried, tuple(found), ordinary, of_corpus, related, (*reader.notes,))

"""One step of a training run as a textbook sets it out, for the window or a page to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokviz.engine.labels import Label, Phrase


class Word(NamedTuple):
    times: int
    tokens: tuple[Label, ...]
    marked: tuple[range, ...] = ()  # places among the tokens: the winning pair, or what is dropped
    note: str = ""  # for Unigram, the probability of this cut


class Candidate(NamedTuple):
    tokens: tuple[Label, ...]  # a pair that may merge, or one token that may be dropped
    value: float  # for the length of a bar
    score: str  # the value as it is written: "8", "1/20", "23.5"
    remark: str = ""
    chosen: bool = False


@dataclass(frozen=True)
class Frame:
    """The state before a step, and the choice made there. The last frame has nothing to choose.

    For a class that is to guess, show `question` in place of `sentence`, and leave out the
    candidates and the words' marks.
    """

    title: str  # "Merge 3 of 8"
    words_title: str
    words: tuple[Word, ...]
    candidates_title: str
    candidates: tuple[Candidate, ...]  # from the highest value. There may be many: see `leading`
    vocabulary_title: str
    alphabet: tuple[Label, ...]
    learned: tuple[Label, ...]  # so far; for Unigram, the longer tokens that are left
    new: Label | None  # what this step's merge makes
    question: str  # empty in the last frame
    sentence: Phrase

    def leading(self, number: int) -> list[Candidate]:
        """So many candidates: the highest, with up to half the room kept for chosen ones."""
        places = range(len(self.candidates))
        chosen = [place for place in places if self.candidates[place].chosen]
        shown = list(dict.fromkeys([*chosen[: max(number // 2, 1)], *places]))[:number]
        return [self.candidates[place] for place in sorted(shown)]


def corpus_title(shown: int, distinct: int) -> str:
    return "Corpus" if shown == distinct else f"{shown} frequent words of the corpus's {distinct:,}"


def listed(phrases: Sequence[Phrase]) -> Phrase:
    """As in "a, b and c"."""
    phrase: Phrase = []
    for place, each in enumerate(phrases):
        phrase += [*([" and " if place == len(phrases) - 1 else ", "] if place else []), *each]
    return phrase

"""One step of a training run as a textbook sets it out, for the window or a page to draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tokviz.engine.tokenizer.labels import Label, Phrase

NOT_YET_KNOWN = Label((("?", "text"),), b"")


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

    `asked` gives the same without its answer, for a class that is to guess.
    """

    title: str  # "Step 3 of 8: merge #2"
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
        """Gives so many of the highest candidates, with up to half the room for chosen ones."""
        places = range(len(self.candidates))
        chosen = [place for place in places if self.candidates[place].chosen]
        shown = list(dict.fromkeys([*chosen[: max(number // 2, 1)], *places]))[:number]
        return [self.candidates[place] for place in sorted(shown)]

    def asked(self, guesses: Sequence[Candidate] = ()) -> "Frame":
        """Leaves out all that gives the answer away, besides the scores of wrong guesses."""
        sentence: Phrase = [self.question]
        if guesses:
            guess = guesses[-1]
            ties = any(each.chosen and each.value == guess.value for each in self.candidates)
            name: Phrase = [part for token in guess.tokens for part in (" + ", token)][1:]
            verdict = "That ties with the winner" if ties else "That does not win"
            score = f" has {guess.score}" if self.new else f" costs {guess.score} to lose"
            sentence = [*name, f"{score}. {verdict}. Try again."]
        return replace(
            self,
            words=tuple(word._replace(marked=()) for word in self.words),
            candidates_title="Click a pair in the corpus" if self.new else "Click a token to guess",
            candidates=tuple(each for each in self.candidates if each in guesses),
            new=self.new and NOT_YET_KNOWN,
            sentence=sentence,
        )

    def guessed(self) -> "Frame":
        return replace(self, sentence=["Right. ", *self.sentence])


def corpus_title(shown: int, distinct: int) -> str:
    return "Corpus" if shown == distinct else f"{shown} frequent words of the corpus's {distinct:,}"


def listed(phrases: Sequence[Phrase]) -> Phrase:
    """Joins the items as in "a, b and c"."""
    phrase: Phrase = []
    for place, each in enumerate(phrases):
        phrase += [*([" and " if place == len(phrases) - 1 else ", "] if place else []), *each]
    return phrase

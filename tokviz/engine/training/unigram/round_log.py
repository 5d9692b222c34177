"""The record of a Unigram run, which learns in rounds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.wording import counted
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.common.untrained import BYTE_TOKENS
from tokviz.engine.training.unigram.lattice import FloatArray
from tokviz.engine.training.unigram.unigram_trainer import Dropped

UNKNOWN = -1  # in place of a seed's number


class Round(NamedTuple):
    """The vocabulary as a round left it. Round 0 has all the seeds, and dropped nothing."""

    kept: IntArray  # places among the seeds, in order
    scores: FloatArray
    loss: float
    tokens: int  # that the corpus takes
    held_out_tokens: tuple[int, ...]  # by source
    dropped: Dropped


@dataclass(eq=False)
class RoundLog(TrainingLog):
    seeds: list[str] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)

    step_name = "round"

    @property
    def step_count(self) -> int:
        return len(self.rounds) - 1

    @property
    def outcome(self) -> str:
        size = counted(int(self.vocab_sizes()[-1]), "token")
        return f"{size} in {counted(self.step_count, 'round')}"

    @property
    def stopped_note(self) -> str:
        return "Training was stopped. Unigram shrinks, so this vocabulary is larger than asked for."

    def sentence(self, step: int) -> str:
        """Says what that round did, and why."""
        after = self.rounds[step]
        if step == 0:
            characters = sum(len(seed) == 1 for seed in self.seeds)
            noun = "substring" if self.options.estimate == "counts" else "repeated substring"
            return (
                f"Training starts from the {counted(characters, 'character')} of the corpus and "
                f"{counted(len(self.seeds) - characters, noun)}. The loss is "
                f"{after.loss:,.1f}."
            )
        before, uses = self.rounds[step - 1], after.dropped.uses
        unused, cheap = int((uses == 0).sum()), int((uses > 0).sum())
        reasons = [
            *([f"{unused:,} that no word's best cut used"] if unused else []),
            *([f"the {cheap:,} that cost least to lose"] if cheap else []),
        ]
        return (
            f"Of {len(before.kept):,} tokens, this round dropped {', and '.join(reasons)}. With "
            f"new probabilities, the loss went from {before.loss:,.1f} to {after.loss:,.1f}."
        )

    def add_steps(self, steps: list[Round]) -> None:
        self.rounds += steps

    def model(self, steps: int) -> Unigram:
        return unigram_model(self.seeds, *self.rounds[steps][:2], lossless=self.options.lossless)

    def vocab_sizes(self) -> IntArray:
        characters = sum(len(token) == 1 for token in self.start.model.vocab.ids)
        not_learned = self.first_size - characters  # special, unknown and byte tokens
        return np.array([len(each.kept) + not_learned for each in self.rounds])

    def token_counts(self, *, held_out: bool) -> IntArray:
        return np.array([sum(e.held_out_tokens) if held_out else e.tokens for e in self.rounds])

    def held_out_counts(self) -> IntArray:
        return np.array([each.held_out_tokens for each in self.rounds])

    def cut(self, words: Iterable[str], step: int) -> dict[str, list[int]]:
        """Cuts each word as after that round, into places among the seeds. It builds no model."""
        distinct, (kept, scores, *_) = set(words), self.rounds[step]
        substrings = {
            word[start : start + size]
            for word in distinct
            for start in range(len(word))
            for size in range(1, min(self._longest, len(word) - start) + 1)
        }
        inside = np.isin(kept, [self._places[text] for text in substrings & self._places.keys()])
        model = unigram_model(self.seeds, kept[inside], scores[inside])
        places = [self._places.get(text, UNKNOWN) for text in model.vocab.spellings.values()]
        return {word: [places[i] for i in model.ids(word)] for word in distinct}

    def label(self, seed: int) -> Label:
        """Labels a token, coloured by its place among the seeds, which no round changes."""
        labels = labels_of(self.start)
        return labels[0] if seed == UNKNOWN else labels.of_token(self.seeds[seed], seed)

    def sample_tokens(self, steps: int) -> list[Label]:
        sample = self._split_sample(steps)
        cuts = self.cut(sample.words, steps)
        return sample.tokens(lambda word: map(self.label, cuts[word]))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {seed: place for place, seed in enumerate(self.seeds)}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.seeds))


def unigram_model(
    seeds: list[str], kept: IntArray, scores: FloatArray, *, lossless: bool = False
) -> Unigram:
    """Builds the model. The unknown token and any bytes come first, and the rest by probability."""
    order, fixed = np.argsort(-scores, kind="stable"), ["<unk>", *(BYTE_TOKENS if lossless else ())]
    vocab = Vocabulary.numbered([*fixed, *(seeds[place] for place in kept[order].tolist())])
    by_id = dict(enumerate([*[0.0] * len(fixed), *scores[order].tolist()]))
    return Unigram(vocab, by_id, "<unk>", byte_fallback=lossless)

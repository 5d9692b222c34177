"""A text on its way to the model: its pieces, and where each character came from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import IntArray, distinct, lengths, runs, starts_of
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline.added_tokens import AddedToken, AddedTokenMatcher, Specials
from tokviz.engine.pipeline.steps import NOWHERE, Stage, Step


class FoundToken(NamedTuple):
    """An added token in the text."""

    token: AddedToken
    text: str
    span: tuple[int, int]


def spans_of(found: Iterable[FoundToken]) -> IntArray:
    """Gives the spans as an array with a row for each."""
    return np.fromiter(chain.from_iterable(each.span for each in found), np.int64).reshape(-1, 2)


@dataclass(frozen=True)
class Pieces:
    # An empty text holds the place of the next entry of `found`, so that a step can work on all
    # the texts in one call. Outside the pipeline and `Tokenizer.tokenize`, iterate over the pieces.
    texts: list[str]
    found: list[FoundToken]
    # For each character of the texts laid end to end, its span in the original. None if untracked.
    origins: IntArray | None

    @staticmethod
    def of(text: str, *, track: bool) -> "Pieces":
        """Makes one piece of a text. With `track`, its origins are (0, 1), (1, 2) and so on."""
        origins = (np.arange(1, 2 * len(text) + 1) >> 1).reshape(-1, 2) if track else None
        return Pieces([text] if text else [], [], origins)

    def __iter__(self) -> Iterator[str | FoundToken]:
        """Yields each text for the model and each added token, in the text's order."""
        found = iter(self.found)
        return (text or next(found) for text in self.texts)

    @property
    def for_model(self) -> list[str]:
        return list(filter(None, self.texts))

    @property
    def spelled(self) -> list[str]:
        """Gives the text of each piece, added tokens included."""
        return [piece if isinstance(piece, str) else piece.text for piece in self]

    def ids(self, ids_of: Callable[[str], Iterable[int]]) -> list[int]:
        """Gives the ids of all pieces. `ids_of` stands for the model."""
        ids: list[int] = []
        for piece in self:
            ids += ids_of(piece) if isinstance(piece, str) else [piece.token.id]
        return ids

    def spans(self) -> IntArray:
        """Gives the span of each piece in the original."""
        assert self.origins is not None
        sizes = lengths(self.texts)
        starts, plain = starts_of(sizes), sizes > 0
        spans = np.zeros((len(sizes), 2), np.int64)
        spans[plain, 0] = self.origins[starts[plain], 0]
        spans[plain, 1] = self.origins[(starts + sizes - 1)[plain], 1]
        spans[~plain] = spans_of(self.found)
        return spans

    def through(self, stages: Iterable[Stage]) -> "Pieces":
        pieces = self
        for stage in stages:
            for step in stage.steps:
                pieces = pieces._apply(step)
        return pieces

    def _apply(self, step: Step) -> "Pieces":
        if step.is_idle_on(self.texts):
            return self
        if step.opening_only:
            return self._apply_at_opening(step)
        texts = step.apply_to_all(self.texts)
        if self.origins is None or step.keeps_characters or not self.texts:
            return Pieces(texts, self.found, self.origins)
        if step.context_free:
            origins = self.origins.take(step.sources("".join(self.texts)), axis=0)
            return Pieces(texts, self.found, origins)
        if step.only_prepends:
            old = lengths(self.texts)
            copies = np.ones(len(self.origins), np.int64)
            copies[starts_of(old)[old > 0]] += (lengths(texts) - old)[old > 0]
            return Pieces(texts, self.found, self.origins.repeat(copies, axis=0))
        unique, which = distinct(self.texts)
        sources = [step.sources(text) if text else np.zeros(0, np.int64) for text in unique]
        sizes = lengths(sources)
        local = np.concatenate(sources)[runs(starts_of(sizes)[which], sizes[which])]
        piece_starts = np.repeat(starts_of(lengths(self.texts)), sizes[which])
        origins = self.origins.take(piece_starts + local.clip(0), axis=0)
        origins[local == NOWHERE, 1] = origins[local == NOWHERE, 0]
        return Pieces(texts, self.found, origins)

    def _apply_at_opening(self, step: Step) -> "Pieces":
        assert self.origins is not None
        texts, origins, done, copied = [], [], 0, 0
        for text in self.texts:
            if text and self.origins[done, 0] == 0:
                texts += step.apply(text)
                origins += [self.origins[copied:done], self.origins[done + step.sources(text)]]
                copied = done + len(text)
            else:
                texts.append(text)
            done += len(text)
        return Pieces(texts, self.found, np.concatenate([*origins, self.origins[copied:]]))

    def without_added(
        self, matcher: AddedTokenMatcher, specials: Specials, within: Sequence[Span] | None = None
    ) -> "Pieces":
        """Cuts out the added tokens that the matcher finds."""

        def policy(start: int, end: int) -> Specials:
            if within is None:
                return specials
            first, last = self._span(base, start, end)
            return specials if any(a < last and first < b for a, b in within) else "parse"

        if not matcher.may_occur_in(self.texts):
            return self
        texts: list[str] = []
        found: list[FoundToken] = []
        earlier = iter(self.found)
        kept = [slice(0)]
        base = 0
        for text in self.texts:
            if not text:
                texts.append("")
                found.append(next(earlier))
            done = 0
            for token, start, end in (*matcher.find(text, policy), (None, len(text), 0)):
                if done < start:
                    texts.append(text[done:start])
                    kept.append(slice(base + done, base + start))
                if token:
                    texts.append("")
                    found.append(FoundToken(token, text[start:end], self._span(base, start, end)))
                done = end
            base += len(text)
        if self.origins is None or len(found) == len(self.found):
            return Pieces(texts, found, self.origins)
        return Pieces(texts, found, np.concatenate([self.origins[rows] for rows in kept]))

    def _span(self, base: int, start: int, end: int) -> tuple[int, int]:
        if self.origins is None:
            return 0, 0
        return self.origins.item(base + start, 0), self.origins.item(base + end - 1, 1)

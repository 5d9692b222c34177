"""Looks for text on which two tokenizers give different ids."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.many_texts import encode_many
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, EncodeOptions, Tokenizer


@dataclass(frozen=True)
class TokenizerPair:
    first: Tokenizer
    second: Tokenizer
    options: EncodeOptions = DEFAULT_OPTIONS

    def ids(self, text: str) -> list[list[int] | None]:
        """Gives the ids of each of the two, or None for one that refuses the text."""
        return [self._ids(each, text) for each in (self.first, self.second)]

    def _ids(self, tokenizer: Tokenizer, text: str) -> list[int] | None:
        try:
            return tokenizer.plain_ids(text, self.options)
        except TokvizError:
            return None

    def differ(self, text: str) -> bool:
        if self._reach_one_model_alike(text):
            return False
        first, second = self.ids(text)
        return first != second

    def expect(self, texts: Sequence[str]) -> None:
        """Readies the kernel if it pays for these texts, whose pieces seldom repeat."""
        for each in (self.first, self.second):
            tiers.expect_new_texts(each, texts)

    def which_differ(self, texts: Sequence[str]) -> list[bool]:
        """Does what `differ` does, for many texts at once."""
        both, add = (self.first, self.second), self.options.add_special_tokens
        around = self.first.surroundings(add)
        if around is not None and around == self.second.surroundings(add):
            with suppress(TokvizError):  # one of them refuses some text
                ours, theirs = (encode_many(each, texts, self.options.specials) for each in both)
                return [a.tobytes() != b.tobytes() for a, b in zip(ours, theirs, strict=True)]
        return list(map(self.differ, texts))

    def _reach_one_model_alike(self, text: str) -> bool:
        """Tells whether one model gets the same pieces twice, so that it need not run."""
        if self.first.model is not self.second.model or self.options.add_special_tokens:
            return False
        try:
            ours, theirs = (t.split(text, self.options.specials) for t in (self.first, self.second))
        except TokvizError:
            return False
        found = [[each.token.id for each in pieces.found] for pieces in (ours, theirs)]
        return ours.texts == theirs.texts and found[0] == found[1]

    def first_difference(self, texts: Iterable[str]) -> str | None:
        return next(filter(self.differ, texts), None)

    def first_of_many(self, texts: Sequence[str]) -> str | None:
        """Does what `first_difference` does, quicker for many texts that mostly agree."""
        return next(compress(texts, self.which_differ(texts)), None)

    def trim(self, text: str) -> str:
        """Cuts from the two ends alone, so that what is left can be found in the text."""
        size = len(text) // 2
        while size:
            ends_cut = (text[:-size], text[size:]) if size < len(text) else ()
            if shorter := self.first_difference(ends_cut):
                text = shorter
            else:
                size //= 2
        return text

    def shrink(self, text: str) -> str:
        """Cuts out ever smaller parts, until no one character can go."""
        size = max(len(text) // 2, 1)
        while size:
            start, before = 0, text
            while start < len(text):
                shorter = text[:start] + text[start + size :]
                if shorter and self.differ(shorter):
                    text = shorter
                else:
                    start += size
            size = min(size, len(text)) // 2 or int(text != before)
        return text

    def describe(self, text: str) -> str:
        first, second = (str(ids[:12]) if ids is not None else "an error" for ids in self.ids(text))
        return f"{quoted(text)} becomes {second}, not {first}"

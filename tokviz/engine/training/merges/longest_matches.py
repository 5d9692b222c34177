"""Counts the tokens that a corpus takes under WordPiece, while the vocabulary grows.

WordPiece is trained by merging, but it encodes by longest match, and the two can disagree. If
##b + ##c is merged before a + ##b, the trainer has "abc" as a, ##bc and the encoder as ab, ##c.
So what a token saves is counted here, apart from the trainer.

The words are laid end to end with a space before each. A token that begins a word is then one that
begins with a space, and ##bc is plain "bc".
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping


class LongestMatches:
    def __init__(self, words: Mapping[str, int], alphabet: Iterable[str]) -> None:
        self._text = text = "".join(f" {word}" for word in words) + " "
        self._tokens = set(map(_as_text, alphabet))
        self._beginnings = {" ", *self._tokens}
        self._sizes: list[int] = []  # of the token that starts at each place, or 0 inside one
        self._weights: list[int] = []
        for word, count in words.items():
            self._sizes += [2, 0] + [1] * (len(word) - 1)
            self._weights += [count] * (len(word) + 1)
        # By a token and the character after it: the places where a longer token could take over.
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, size in enumerate(self._sizes):
            if size:
                self._places[text[place : place + size + 1]].append(place)
        self._sizes.append(1)

    def add(self, spelling: str) -> int:
        """Returns the number of tokens saved, which can be negative."""
        token = _as_text(spelling)
        beginnings = [token[:size] for size in range(len(token) - 1, 0, -1)]
        shorter = len(next(filter(self._tokens.__contains__, beginnings), ""))
        self._tokens.add(token)
        self._beginnings.update([token, *beginnings])
        saved, unchanged = 0, []
        for place in self._places.pop(token[: shorter + 1], ()):
            if self._sizes[place] != shorter:
                continue  # the word has been cut in another way since
            if self._text.startswith(token, place):
                saved += self._cut_again(place, len(token)) * self._weights[place]
            else:
                unchanged.append(place)
        self._places[token[: shorter + 1]] += unchanged
        return saved

    def _cut_again(self, place: int, size: int) -> int:
        """Puts a token of this size here, and cuts on until it meets a cut that was there."""
        sizes, saved = self._sizes, 0
        while True:
            end = place + size
            saved += size - sizes[place:end].count(0) - 1
            sizes[place:end] = [size] + [0] * (size - 1)
            self._places[self._text[place : end + 1]].append(place)
            if sizes[end]:
                return saved
            place, size = end, self._longest_at(end)

    def _longest_at(self, place: int) -> int:
        longest, size = 1, 2
        while (text := self._text[place : place + size]) in self._beginnings:
            if text in self._tokens:
                longest = size
            size += 1
        return longest


def _as_text(spelling: str) -> str:
    return spelling[2:] if spelling.startswith("##") and spelling != "##" else f" {spelling}"

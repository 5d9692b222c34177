"""Counts the distinct pieces of a corpus, in memory that follows their number."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from tokviz.engine.common import unicode
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Chunks
from tokviz.engine.encoding.safe_cuts import safe_cuts_of
from tokviz.engine.patterns import splits
from tokviz.engine.pipeline.pre_tokenizers import Split, WhitespaceSplit
from tokviz.engine.pipeline.steps import Rewrite, Step
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_STRETCH = 2**19  # characters
_LONGEST_UNCUT = 50_000_000
_MOST_WORDS = 500_000
_SPACE_AFTER_SPACE = re.compile(f" (?<=[{unicode.WHITESPACE}] )")
_LINE_AFTER_LETTER = re.compile("\n(?<=[a-z]\n)")
_KEPT_SPACE = "\ud800"  # no text holds a lone surrogate


def stretches(
    tokenizer: Tokenizer, chunks: Chunks, length: int | None = None
) -> Iterator[tuple[str, str]]:
    """A text cut at safe cuts: each stretch behind the character before it, if there is one.

    Where the tokenizer has no safe cuts, the text comes whole.
    """
    safe_cuts, lead = safe_cuts_of(tokenizer), ""
    text, searched, length = "", 0, length or _STRETCH
    for chunk in chunks:
        text, start = text + chunk, 0
        while cut := safe_cuts.next(text, max(start + length, searched), len(text)):
            yield lead, text[start:cut]
            lead, start, searched = text[cut - 1], cut, 0
        text = text[start:]
        searched = len(text)
        if len(text) > _LONGEST_UNCUT:
            raise TokvizError(
                f"{tokenizer.meta.name} has no safe place to cut a text within {_LONGEST_UNCUT:,} "
                "characters, so it cannot be streamed. Divide the text into smaller files."
            )
    yield lead, text


def _cuts_before_spaces(step: Step) -> bool:
    """The well-known patterns always cut between a visible character and a space."""
    return isinstance(step, Split) and step.pattern.source in splits.LINEAR and step.keeps_matches


def _only_separates_by_spaces(tokenizer: Tokenizer) -> bool:
    """True if a text can be cut at its spaces and line feeds even before it is normalized."""
    cuts = [step for stage in tokenizer.pre_tokenizers for step in stage.steps]
    rewrites = [step for stage in tokenizer.normalizers for step in stage.steps]
    return (
        any(isinstance(step, WhitespaceSplit) for step in cuts[:1])
        and all(isinstance(step, Rewrite) and step.context_free for step in rewrites)
        and all(tokenizer.normalize(gap) in (" ", "\n") for gap in " \n")
        and not any(token.normalized for token in tokenizer.added_tokens)
        and not any(step.opening_only for step in tokenizer.steps)
    )


class PieceCounter:
    """Where it can, it counts words first and splits each distinct word only once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        steps = [step for stage in tokenizer.pre_tokenizers for step in stage.steps]
        quick = steps and _cuts_before_spaces(steps[0]) and not any(s.opening_only for s in steps)
        self._steps = steps if quick else []
        self._by_spaces = _only_separates_by_spaces(tokenizer)
        self._later_steps = tokenizer.steps if self._by_spaces else self._steps[1:]
        self._words: Counter[str] = Counter()
        self._cut: Counter[str] = Counter()  # as far as `_later_steps`
        self.added: Counter[int] = Counter()
        self.text_bytes = 0

    def add(self, chunks: Chunks) -> None:
        for lead, text in stretches(self._tokenizer, chunks):
            self.add_stretch(lead, text)

    def add_stretch(self, lead: str, text: str) -> None:
        self.text_bytes += len(text.encode())
        self._count(lead + text, 1)
        if lead:
            self._count(lead, -1)
        if len(self._words) > _MOST_WORDS:
            self._cut_words()

    def _count(self, text: str, sign: int) -> None:
        tokenizer = self._tokenizer
        stages = tokenizer.stages(text, "parse", locate=False)
        before_cuts = len(tokenizer.stages_before_model) - len(tokenizer.pre_tokenizers)
        stages_now = 1 if self._by_spaces else before_cuts if self._steps else None
        _, pieces = deque(islice(stages, stages_now), maxlen=1)[0]
        self.added.update(found.token.id for found in pieces.found)
        texts: Iterable[str] = pieces.for_model
        if self._by_spaces:
            texts = " ".join(texts).replace("\n", " ").split(" ")
        elif self._steps:
            texts = [piece for each in texts for piece in self._take_words(each)]
        (self._cut.update if sign > 0 else self._cut.subtract)(texts)

    def _take_words(self, text: str) -> list[str]:
        """Counts the inner words, and gives the pieces of the first and the last."""
        # A dummy word at each line's end keeps "end\nStart" from being one rare word.
        text, dummies = _LINE_AFTER_LETTER.subn(" a\n", text)
        self._cut[" a"] -= dummies
        first, *words = _SPACE_AFTER_SPACE.sub(_KEPT_SPACE, text).split(" ")
        ends = [first, *([f" {words.pop()}"] if words else [])]
        self._words.update(words)
        cut = self._steps[0].apply
        return [piece for end in ends if end for piece in cut(end.replace(_KEPT_SPACE, " "))]

    def _cut_words(self) -> None:
        by_count = defaultdict(list)
        for word, count in self._words.items():
            by_count[count].append(word)
        self._words.clear()
        for count, words in by_count.items():
            text = " ".join(["", *words]).replace(_KEPT_SPACE, " ")
            for piece, times in Counter(self._steps[0].apply(text)).items():
                self._cut[piece] += times * count

    def pieces(self) -> Counter[str]:
        self._cut_words()
        # A count can be negative until the last step has cut off the lead that it takes back.
        counts = {text: count for text, count in self._cut.items() if text and count}
        for step in self._later_steps:
            earlier, counts = counts, defaultdict(int)
            for text, count in earlier.items():
                for piece in step.apply(text):
                    counts[piece] += count
        return +Counter(counts)

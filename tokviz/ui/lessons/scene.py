"""What is on screen, for a caption to speak of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import Formatter
from typing import NamedTuple

from tokviz.engine.document.document import Document
from tokviz.engine.explain.walkthrough.base import Walkthrough
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.engine.pipeline.columns import CONTINUES, INSERTED
from tokviz.engine.stats.metrics import Figures
from tokviz.engine.tokenizer.labels import Label, Phrase, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.frames import Frame
from tokviz.engine.training.common.log import TrainingLog

_MOST_TOKENS = 2000  # that a caption looks through for its example
_MOST_IN_A_ROW = 8  # tokens that it shows
_MOST_QUOTED = 40  # characters


class Token(NamedTuple):
    label: Label
    start: int
    end: int


@dataclass(frozen=True)
class Scene:
    document: Document
    selection: range = range(0)
    step: int = 0  # in the replay or the walkthrough
    log: TrainingLog | None = None  # in Train
    frame: Frame | None = None  # in Train, while it shows a worked example
    walk: Walkthrough | TextWalkthrough | None = None  # in Merges
    figures: Sequence[Figures] = ()  # in Compression, of the tokenizers that lose no text

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def tokenizer(self) -> Tokenizer:
        return self.document.tokenizer

    @property
    def name(self) -> str:
        return self.tokenizer.meta.name

    @property
    def symbols(self) -> Sequence[Label]:
        """The symbols that Merges shows at this step."""
        return () if self.walk is None else self.walk.frame(self.step).symbols

    @property
    def steps_left(self) -> int:
        return 0 if self.walk is None else len(self.walk) - self.step

    @cached_property
    def pieces(self) -> list[list[Token]]:
        """The tokens of each piece, without those that the post-processor adds."""
        labels, pieces = labels_of(self.tokenizer), list[list[Token]]()
        for token in self.document.tokens(0, _MOST_TOKENS):
            if token.piece == INSERTED:
                continue
            if token.piece != CONTINUES or not pieces:
                pieces.append([])
            pieces[-1].append(Token(labels[token.id], token.start, token.end))
        return pieces

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for piece in self.pieces for token in piece]

    @property
    def selected(self) -> Label:
        """The selected token, or the first if none is."""
        if not self.selection:
            return self.tokens[0].label
        return labels_of(self.tokenizer)[self.document[self.selection[0]].id]

    def tokens_of(self, start: int, end: int) -> list[Label]:
        """Returns the tokens that overlap these characters."""
        return [each.label for each in self.tokens if each.start < end and each.end > start]

    def text_of(self, tokens: Sequence[Token]) -> str:
        return self.text[tokens[0].start : tokens[-1].end]

    @property
    def beginning(self) -> str:
        """As much of the text as `tokens` covers."""
        return self.text if len(self.document) <= _MOST_TOKENS else self.text[: self.tokens[-1].end]


def say(template: str, **values: str | Label | Sequence[Label]) -> Phrase:
    """Formats like `str.format`, but tokens stay tokens: `say("{a} joins", a=label)`."""
    phrase: Phrase = []
    for words, name, _, _ in Formatter().parse(template):
        value = values[name] if name else ""
        if isinstance(value, str):
            phrase.append(words + value)
        elif isinstance(value, Label):
            phrase += [words, value]
        else:
            ending = "…" if len(value) > _MOST_IN_A_ROW else ""
            phrase += [words, *value[:_MOST_IN_A_ROW], ending]
    return phrase


def quotable(text: str) -> str:
    """Shortens the user's text, and puts it on one line."""
    line = " ".join(text.split())
    return line if len(line) <= _MOST_QUOTED else f"{line[:_MOST_QUOTED]}…"

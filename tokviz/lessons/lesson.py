"""What a lesson is, once its file has been read."""

from dataclasses import dataclass, field
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.tokenizer import EncodeOptions
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.lessons.captions import Caption

SUFFIX = ".lesson"
LAST = -1  # in place of the number of a step: the result

# For each view, what `show` can name.
SHOWS = {
    "inspect": ("ids", "stages", "table", "flowing"),
    "merges": ("guess", "whole text"),
    "train": ("guess", "curve"),
    "compare": (),
    "compression": (),
    "vocabulary": (),
    "specials": ("chat",),
}
ASKS = ("next merge", "cuts", "count")


class Mistake(TokvizError):
    """A lesson's file, a line of it, and what is wrong there."""

    def __str__(self) -> str:
        path, line, what = self.args
        return f"{path}, line {line}: {what}"


@dataclass(frozen=True)
class Named:
    """A tokenizer that is built in, is a preset or on the Hub, or lies in the lesson's folder."""

    name: str
    path: Path | None = None  # if it lies in the folder


@dataclass(frozen=True)
class Training:
    """A tokenizer that the lesson trains."""

    corpus: str
    options: TrainingOptions
    name: str = "trained"
    underscore: bool = False  # in place of </w>


Source = Named | Training
STARTER = Named("starter")


@dataclass(frozen=True)
class Page:
    """A view, a text, tokenizers and a caption.

    While pages have the same text or tokenizers, what the user types or switches to stays.
    """

    view: str = "inspect"
    caption: Caption = field(default_factory=Caption)
    text: str = ""
    sources: tuple[Source, ...] = (STARTER,)
    select: str = ""  # the token at the start of this string's last occurrence
    steps: tuple[int, ...] = ()  # from 0. The page begins at the first
    goes_on: bool = True  # from there to the end, or else it shows these steps alone
    show: frozenset[str] = frozenset()
    search: str = ""  # in Vocabulary
    plain_specials: bool = False
    about: str = ""  # the kind of model, if the caption holds for no other
    ask: str = ""
    path: Path = field(default=Path(), compare=False)
    lines: dict[str, int] = field(default_factory=dict, compare=False)  # of its keys

    @property
    def encode_options(self) -> EncodeOptions:
        """Nothing is put around the text, so that a count is the same wherever it is shown."""
        return EncodeOptions(False, "plain" if self.plain_specials else "parse")

    def mistake(self, what: str, *keys: str) -> Mistake:
        """Blames the first of these keys that the page has, or else its first line."""
        lines = [self.lines[key] for key in keys if key in self.lines]
        return Mistake(self.path, [*lines, *self.lines.values(), 1][0], what)

    def stops(self, step_count: int) -> list[int]:
        """Lists the steps to show, of so many. The result comes after the last."""
        named = [step_count if step == LAST else min(step, step_count) for step in self.steps]
        if self.goes_on:
            return list(range(min(named, default=0), step_count + 1))
        return sorted(set(named))

    def require_steps(self, step_count: int) -> None:
        if max(self.steps, default=0) > step_count:
            most = counted(step_count, "step")
            raise self.mistake(f"there are only {most}. Name an earlier one, or last.", "step")


@dataclass(frozen=True)
class Lesson:
    title: str
    pages: tuple[Page, ...]
    path: Path
    files: frozenset[Path] = frozenset()  # that were read for it, besides its tokenizers

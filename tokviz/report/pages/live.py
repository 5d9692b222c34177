"""The page that a reader types into. It holds its tokenizers, and the scripts that run them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from tokviz.engine.files.output_files import write_output
from tokviz.engine.files.output_kinds import PAGE
from tokviz.engine.tokenizer.labels import Label, Phrase, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.pages.rendering import render
from tokviz.report.pages.tokenizer_data import tokenizer_data

SAMPLE_TEXT = "Type here, and watch the tokenization of unlikely words."


@dataclass(frozen=True)
class Panel:
    """One text box, with its tokens under each of some tokenizers."""

    tokenizers: Sequence[Tokenizer]
    text: str
    parses_specials: bool = True
    selected: int | None = None  # a token of the first tokenizer
    shows_steps: bool = True
    shows_stages: bool = False  # or else they are folded away
    steps: Sequence[int] = ()  # the only ones to show, while the piece is the chosen one
    reasons: Sequence[Phrase] = field(default_factory=list)  # why each token starts where it does

    def as_data(self, held: list[Tokenizer]) -> dict[str, object]:
        """Returns what the scripts read. `held` lists all the tokenizers of the page."""
        return {
            "text": self.text,
            "tokenizers": list(map(held.index, self.tokenizers)),
            "parsesSpecials": self.parses_specials,
            "selected": self.selected,
            "showsSteps": self.shows_steps,
            "steps": list(self.steps),
            "reasons": [list(map(_part_as_data, reason)) for reason in self.reasons],
        }


def live_page(tokenizers: Sequence[Tokenizer], text: str, *, parses_specials: bool = True) -> str:
    """Returns the page's HTML, or raises `NotInBrowser`."""
    return render_live(
        "live.html",
        tokenizers,
        title=f"Tokens of {', '.join(each.meta.name for each in tokenizers)}",
        about="Type a text. Tap a token to see how it came about.",
        notes=[],
        panel=Panel(tokenizers, text, parses_specials),
    )


def write_live_page(
    path: Path,
    tokenizers: Sequence[Tokenizer],
    text: str,
    parses_specials: bool = True,
    *,
    overwrite: bool,
) -> None:
    page = live_page(tokenizers, text, parses_specials=parses_specials)
    write_output(path, page.encode(), PAGE, overwrite=overwrite)


def render_live(template: str, tokenizers: Sequence[Tokenizer], **values: object) -> str:
    """Fills in a template whose panels use these tokenizers."""
    held = list(dict.fromkeys(tokenizers))
    return render(
        template,
        held=held,
        held_data=list(map(tokenizer_data, held)),
        credits=list(map(_credit, held)),
        **values,
    )


def _part_as_data(part: str | Label) -> object:
    if isinstance(part, str):
        return part
    return {"parts": part.parts, "data": list(part.data), "kind": part.kind, "id": part.id}


def _credit(tokenizer: Tokenizer) -> Phrase:
    """Says whose vocabulary this is and what the page leaves out, with no path of this computer."""
    meta = tokenizer.meta
    if meta.source == "starter":
        origin = "comes with tokviz"
    elif meta.source and not PurePath(meta.source).is_absolute():
        origin = f"comes from {meta.source}, and stays under that model's terms"
    elif meta.path:
        origin = f"comes from a file {meta.path.name}, and stays under its maker's terms"
    else:
        origin = "was made with tokviz"
    edits = " It has been changed." if meta.edited else ""
    phrase: Phrase = [f"This page holds the vocabulary “{meta.name}”, which {origin}.{edits}"]
    if meta.guessed_split:
        phrase.append(f" Its split pattern, {meta.guessed_split}, is a guess.")
    if meta.unread:
        phrase.append(f" {meta.unread}")
    before, after = tokenizer.surroundings() or ([], [])
    if before or after:
        labels = labels_of(tokenizer)
        around: Phrase = [*(labels[i] for i in before), " the text ", *(labels[i] for i in after)]
        phrase += [" Its model is given ", *around, ", and the page counts the text alone."]
    return phrase

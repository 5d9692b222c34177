"""The page that steps through the encoding of a text, one piece after another."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.common.wording import counted
from tokviz.engine.encoding.safe_cuts import safe_cuts_of
from tokviz.engine.explain.explanation import Explanation, StageResult
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.explain.walkthrough.base import Exercise, Frame, Walkthrough
from tokviz.engine.tokenizer.labels import Label, label_of_text, labels_of
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, EncodeOptions, Tokenizer
from tokviz.report.pages.bars import Bar, lattice_bars, tree_bars
from tokviz.report.pages.rendering import MOST_CHIPS, render
from tokviz.report.style.colours import colour_slots

_LONGEST_TEXT = 1000  # characters
_LONGEST_PIECE = 100  # as the model spells it
_MOST_STEPS = 120  # of one piece


@dataclass(frozen=True)
class _Step:
    frame: Frame
    title: str
    bars_shown: int
    chosen_bars: list[int]
    adds_a_bar: bool


@dataclass(frozen=True)
class _Chapter:
    """The steps of one piece, however often it occurs."""

    label: Label
    first_symbols: list[Label]
    bars: list[Bar]
    steps: list[_Step]
    exercise: Exercise | None
    notes: list[str]


def encoding_page(tokenizer: Tokenizer, text: str, options: EncodeOptions = DEFAULT_OPTIONS) -> str:
    shown = _beginning(tokenizer, text)
    explanation, labels = Explanation(tokenizer, shown, options), labels_of(tokenizer)
    spellings = dict.fromkeys(piece.spelling for piece in explanation.pieces if not piece.added)
    chapters = _chapters(tokenizer, list(spellings))
    numbers = {spelling: number for number, spelling in enumerate(chapters, 1)}
    notes = []
    if len(shown) < len(text):
        notes.append(
            f"This page has the first {len(shown):,} of the text's {len(text):,} characters."
        )
    if len(chapters) < len(spellings):
        notes.append(
            f"It steps through the first {len(chapters):,} of {len(spellings):,} different pieces."
        )
    slots = colour_slots(np.array(explanation.ids, np.int64)).tolist()
    return render(
        "encoding.html",
        title=f"How {tokenizer.meta.name} encodes a text",
        about=tokenizer.summary,
        notes=notes,
        kind=tokenizer.model.kind,
        text=shown,
        stages=_stages_that_act(explanation.stages, shown),
        pieces=[
            (labels[piece.ids[0]], None)
            if piece.added
            else (labels.of_spelling(piece.spelling), numbers.get(piece.spelling))
            for piece in explanation.pieces
        ],
        chapters=list(chapters.values()),
        tokens=[(labels[i], slot) for i, slot in zip(explanation.ids, slots, strict=True)],
        inserted=len(explanation.ids) - sum(len(piece.ids) for piece in explanation.pieces),
    )


def _beginning(tokenizer: Tokenizer, text: str) -> str:
    """Cuts a long text short, at a safe cut if it can, so that its last tokens are right."""
    if len(text) <= _LONGEST_TEXT:
        return text
    cut = safe_cuts_of(tokenizer).next(text, _LONGEST_TEXT * 9 // 10, _LONGEST_TEXT)
    return text[: cut or _LONGEST_TEXT]


def _stages_that_act(stages: list[StageResult], text: str) -> list[tuple[StageResult, list[Label]]]:
    befores = [[text], *(stage.pieces for stage in stages)]
    return [
        (stage, list(map(label_of_text, stage.pieces)))
        for stage, before in zip(stages, befores, strict=False)
        if stage.pieces != before and stage.pieces
    ]


def _chapters(tokenizer: Tokenizer, spellings: list[str]) -> dict[str, _Chapter]:
    """Makes a chapter for as many pieces as the page has room for."""
    chapters, room = {}, MOST_CHIPS
    for spelling in spellings:
        if room < 0:
            break
        chapter = chapters[spelling] = _chapter(tokenizer, spelling)
        room -= sum(len(step.frame.symbols) + 5 for step in chapter.steps)
    return chapters


def _chapter(tokenizer: Tokenizer, spelling: str) -> _Chapter:
    piece, notes = spelling, []
    if len(spelling) > _LONGEST_PIECE and not tokenizer.model.gives_up_on(spelling):
        piece = spelling[:_LONGEST_PIECE]
        notes.append(
            "The piece is long. These are the steps for its beginning alone, "
            "whose tokens may differ from those in the result."
        )
    walk = walk_through(tokenizer, piece, merges_anyway=True)
    if (left_out := len(walk) - _MOST_STEPS) > 0:
        notes.append(f"The page leaves out the last {counted(left_out, 'step')} of this piece.")
    indices = [*range(min(len(walk), _MOST_STEPS)), len(walk)]
    spans = walk.candidates(len(walk))
    return _Chapter(
        walk.labels.of_spelling(spelling),
        walk.first_symbols,
        tree_bars(spans) if tokenizer.bpe else lattice_bars(spans),
        [_step(walk, index) for index in indices],
        walk.exercise(),
        notes,
    )


def _step(walk: Walkthrough, index: int) -> _Step:
    spans = walk.candidates(index)
    return _Step(
        walk.frame(index),
        f"Step {index + 1} of {len(walk)}" if index < len(walk) else "Result",
        bars_shown=len(spans),
        chosen_bars=[number for number, span in enumerate(spans) if span.chosen],
        adds_a_bar=any(span.current for span in spans),
    )

"""The page that steps through a training run, in the textbooks' layout."""

from dataclasses import replace
from math import exp

from tokviz.engine.common.wording import counted
from tokviz.engine.explain.walkthrough.base import Exercise
from tokviz.engine.tokenizer.labels import Phrase, labels_of
from tokviz.engine.training.common.frames import Frame, Word
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.common.options import MODEL_TITLES
from tokviz.engine.training.replay import frames_of
from tokviz.engine.training.unigram.round_log import RoundLog
from tokviz.report.pages.live import Panel, render_live
from tokviz.report.pages.rendering import MOST_CHIPS
from tokviz.report.pages.tokenizer_data import NotInBrowser, tokenizer_data

_MOST_BLANK_LINES = 20
_MOST_GIVEN = 60  # probabilities; nobody works through more on paper


def training_page(log: TrainingLog, *, name: str = "") -> str:
    """Returns the page's HTML, which ends in a box to try the result. `name` is the result's."""
    frames, result = _first_frames(log), log.tokenizer()
    result = result.named(name or result.meta.name)
    notes = []
    if len(frames) <= log.step_count:
        notes.append(f"This page has the first {len(frames):,} of {log.step_count:,} steps.")
    about = f"{log.outcome}, from {counted(log.distinct_words, 'different word')}"
    panel = None
    try:
        tokenizer_data(result)
        word = max(log.words, key=len, default="")
        panel = Panel([result], labels_of(result).bytes_of(word).decode(errors="ignore")[:100])
    except NotInBrowser as refusal:
        notes.append(f"{refusal.cause} So this one has no box to type into.")
    return render_live(
        "training.html",
        panel.tokenizers if panel else [],
        panel=panel,
        title=f"How {MODEL_TITLES[log.options.model]} learns a vocabulary",
        about=f"{name}: {about}" if name else about,
        notes=notes,
        frames=frames,
        exercise=_exercise(log, frames[0]) if log.step_count else None,
        uncut=_uncut_words(log, frames[0]),
    )


def _first_frames(log: TrainingLog) -> list[Frame]:
    """Returns as many frames as the page has room for."""
    frames, room = [], MOST_CHIPS
    for frame in frames_of(log):
        frames.append(frame)
        room -= sum(len(word.tokens) for word in frame.words)
        room -= len(frame.alphabet) + len(frame.learned)
        if room < 0:
            break
    return frames


def _uncut_words(log: TrainingLog, first: Frame) -> Frame:
    """Returns the corpus for the exercise. Unigram's cuts are part of the answer, so they go."""
    if not isinstance(log, RoundLog):
        return first
    spell = labels_of(log.start).of_spelling
    words = (Word(times, tuple(map(spell, word))) for word, times in log.words.items())
    return replace(first, words=tuple(words))


def _exercise(log: TrainingLog, first: Frame) -> Exercise:
    lines = min(log.step_count, _MOST_BLANK_LINES)
    if isinstance(log, RoundLog):
        return _pruning_exercise(log, lines)
    merges = counted(lines, "merge")
    if not log.is_small:
        return Exercise(f"These are only some of the corpus's words. Guess {merges}.", [], lines)
    rule, given = merging_rule(log, first)
    return Exercise(f"Write down the first {merges}. {rule}", given, lines)


def merging_rule(log: TrainingLog, frame: Frame) -> tuple[str, list[tuple[Phrase, str]]]:
    """Says how a run chooses each merge, and lists the ids if its ties go by those."""
    options, best = log.options, "occurs most often"
    if options.score == "likelihood":
        best = "has the highest score: its count, over the product of its halves' counts"
    tie = "comes first in the corpus" if options.ties == "first" else "has the lowest ids"
    task = (
        f"Each word counts as often as its number says. Merge the pair of neighbours that {best}. "
        f"Of equals, take the one that {tie}."
    )
    if options.max_token_length:
        unit = "byte" if options.starts_from_bytes else "character"
        task += f" No token may be longer than {counted(options.max_token_length, unit)}."
    if options.ties == "first":
        return task, []
    task += " These are the ids, and each new token gets a higher one:"
    return task, [([label], str(label.id)) for label in (*frame.alphabet, *frame.learned)]


def _pruning_exercise(log: RoundLog, lines: int) -> Exercise:
    start = log.rounds[0]
    if not log.is_small or log.options.estimate == "em" or len(start.kept) > _MOST_GIVEN:
        return Exercise("Guess which of these tokens the corpus would miss least.", [], 1)
    given: list[tuple[Phrase, str]] = [
        ([log.label(seed)], f"{exp(score):.4f}")
        for seed, score in zip(start.kept.tolist(), start.scores.tolist(), strict=True)
    ]
    task = (
        "A word's p is the product of its tokens' probabilities, on its most probable cut. The "
        "loss adds up −ln p, as often as each word occurs. Work out the loss, and what removing "
        "each token of several characters would add to it. The tokens' probabilities are:"
    )
    return Exercise(task, given, max(lines, 6))

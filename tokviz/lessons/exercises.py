"""Exercises that mark themselves.

Every verdict is worked out beforehand, so that the window and a browser need only look one up.
"""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from tokviz.engine.common.wording import counted
from tokviz.engine.document.document import Document
from tokviz.engine.explain.boundaries import reason_before
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.explain.walkthrough.base import Walkthrough
from tokviz.engine.explain.walkthrough.bpe import BPEWalkthrough, judge_guess
from tokviz.engine.pipeline.columns import CONTINUES
from tokviz.engine.tokenizer.labels import Label, Phrase, label_of_bytes, labels_of
from tokviz.engine.training.common.frames import Word
from tokviz.engine.training.merges.merge_log import MergeLog
from tokviz.lessons.lesson import Page
from tokviz.lessons.scenes import at_steps, opening_scene, stops_of
from tokviz.lessons.sources import Made
from tokviz.lessons.values import Scene
from tokviz.report.pages.training import merging_rule

RIGHT = "right"
_MOST_SYMBOLS = 60  # among which cuts are marked
_MOST_CHOICES = 60
_MOST_EXPLAINED = 4  # pieces, whose merges or tokens are given
_MOST_SHOWN = 40  # tokens of an answer
_WHY_WHOLE = {
    "BPE": ", which the merges or a look-up reach.",
    "WordPiece": ", the longest token that fits there.",
    "Unigram": ", which lies on the path with the best score.",
}


@dataclass(frozen=True)
class Exercise:
    """A question with `choices` to pick from, `symbols` to cut between, or else a `count`."""

    question: Phrase
    answer: Phrase
    verdicts: dict[str, Phrase]  # by the names that `mark` uses
    rule: str = ""
    given: list[list[tuple[Phrase, str]]] = field(default_factory=list)  # ranks, scores or ids
    rows: tuple[Word, ...] = ()  # the corpus, or the piece as it stands with a count of 0
    choices: dict[str, Phrase] = field(default_factory=dict)  # by the name of their verdict
    symbols: list[Label] = field(default_factory=list)
    cuts: frozenset[int] = frozenset()  # gap n comes after symbol n
    count: int | None = None

    def mark(self, answer: str | int | Set[int]) -> tuple[bool, Phrase]:
        """Tells whether a choice, a count or some cuts are right, and why."""
        name = RIGHT
        if isinstance(answer, str):
            name = answer
        elif isinstance(answer, int):
            if answer != self.count:
                name = "high" if answer > (self.count or 0) else "low"
        elif wrong := self.cuts ^ answer:
            name = str(min(wrong))
        return name == RIGHT, self.verdicts[name]


def exercise_of(page: Page, made: Made) -> Exercise:
    """Sets the page's exercise, or names the line that makes it impossible."""
    opening = opening_scene(page, made)
    page.require_steps(opening.step_count)
    (scene,) = at_steps(opening, stops_of(page, opening))
    if page.ask == "next merge":
        exercise = _next_in_training(page, scene) if scene.log else _next_in_a_piece(page, scene)
    elif not len(scene.document):
        raise page.mistake("this text has no tokens to ask about. Give another.", "text", "ask")
    else:
        exercise = _cuts(page, scene.document) if page.ask == "cuts" else _count(scene.document)
    return replace(exercise, verdicts=exercise.verdicts | {RIGHT: ["Right. ", *exercise.answer]})


def _next_in_a_piece(page: Page, scene: Scene) -> Exercise:
    walk, model = scene.walk, scene.document.tokenizer.bpe
    if not (model and isinstance(walk, Walkthrough) and (frame := walk.frame(scene.step)).joins):
        what = "no merge of BPE comes next here. Choose another step, word or tokenizer."
        raise page.mistake(what, "step", "ask")
    choices, verdicts = dict[str, Phrase](), {}
    for gap, (left, right) in enumerate(pairwise(frame.symbols)):
        if [left, " + ", right] not in choices.values():  # of equal pairs, the leftmost joins
            is_right, verdict = judge_guess(model, frame, gap)
            name = RIGHT if is_right else str(gap)
            choices[name], verdicts[name] = [left, " + ", right], verdict
    task = walk.exercise()
    assert task
    return Exercise(
        ["Which pair joins next?"],
        frame.sentence,
        verdicts,
        "Of the neighbouring pairs, the one that comes first in this list joins.",
        [task.given],
        (Word(0, tuple(frame.symbols)),),
        choices,
    )


def _next_in_training(page: Page, scene: Scene) -> Exercise:
    log, frame = scene.log, scene.frame
    if not (isinstance(log, MergeLog) and log.is_small and frame):
        what = "this takes BPE or WordPiece, and a corpus of a few words. Train on one."
        raise page.mistake(what, "ask")
    if not frame.question or len(frame.candidates) > _MOST_CHOICES:
        raise page.mistake("there is no pair to merge, or too many to choose from.", "step", "ask")
    in_corpus: list[tuple[Label, ...]] = [
        pair for word in frame.words for pair in pairwise(word.tokens)
    ]
    choices, verdicts = dict[str, Phrase](), dict[str, Phrase]()
    for candidate in sorted(frame.candidates, key=lambda each: in_corpus.index(each.tokens)):
        name = RIGHT if candidate.chosen else str(len(choices))
        choices[name] = [candidate.tokens[0], " + ", candidate.tokens[1]]
        verdicts[name] = ["No: ", *frame.asked([candidate]).sentence]
    rule, given = merging_rule(log, frame)
    question: Phrase = [frame.question]
    return Exercise(question, frame.sentence, verdicts, rule, [given], frame.words, choices)


def _with_givens(exercise: Exercise, document: Document) -> Exercise:
    """Adds what it takes to encode a short text by hand."""
    pieces = dict.fromkeys(filter(None, map(document.piece_text, range(len(document)))))
    if len(pieces) > _MOST_EXPLAINED or sum(map(len, pieces)) > _MOST_SYMBOLS:
        return exercise
    walks = [walk_through(document.tokenizer, piece, merges_anyway=True) for piece in pieces]
    tasks = list(filter(None, (walk.exercise() for walk in walks)))
    rule = tasks[0].task if tasks else ""
    for walk in walks:
        if isinstance(walk, BPEWalkthrough) and walk.skips_merges and not walk.merges_agree:
            whole = walk.labels.of_spelling(walk.piece)
            rule += f" But this tokenizer looks each piece up first, and finds “{whole}”."
    return replace(exercise, rule=rule, given=[task.given for task in tasks])


def _result(document: Document) -> Phrase:
    labels = labels_of(document.tokenizer)
    tokens = [labels[each.id] for each in document.tokens(0, _MOST_SHOWN)]
    ending = "…" if len(document) > _MOST_SHOWN else "."
    return [f"It takes {counted(len(document), 'token')}: ", *tokens, ending]


def _count(document: Document) -> Exercise:
    opens = [each.piece != CONTINUES for each in document.tokens(0, len(document))]
    cut = sum(first and not second for first, second in pairwise(opens))
    why = (
        f" The text is first split into {counted(sum(opens), 'piece')}, and each takes at least "
        f"one token. The model cuts {cut or 'none'} of them further."
    )
    if sum(opens) == 1 and not cut:
        why = " The vocabulary has a token for all of it."
    question = f"How many tokens does “{document.text}” take with “{document.tokenizer.meta.name}”?"
    if document.tokenizer.bpe and document.tokenizer.bpe.separate_suffix:
        mark = labels_of(document.tokenizer).end_mark
        question += f" Spaces are dropped, and each word ends in {mark}, a symbol of its own."
    exercise = Exercise(
        [question],
        _result(document),
        {"high": [f"No: it takes fewer.{why}"], "low": [f"No: it takes more.{why}"]},
        count=len(document),
    )
    return _with_givens(exercise, document)


def _cuts(page: Page, document: Document) -> Exercise:
    tokenizer, labels = document.tokenizer, labels_of(document.tokenizer)
    spelled = [_spelled_out(document, at) for at in range(min(len(document), _MOST_SYMBOLS + 1))]
    symbols = [symbol for each in spelled for symbol in each]
    if not 1 < len(symbols) <= _MOST_SYMBOLS:
        what = f"cuts are asked of 2 to {_MOST_SYMBOLS} characters. Give another text."
        raise page.mistake(what, "text", "ask")
    owners = [at for at, each in enumerate(spelled) for _ in each]
    verdicts = dict[str, Phrase]()
    for gap, (before, after) in enumerate(pairwise(owners)):
        pair: Phrase = [symbols[gap], " and ", symbols[gap + 1]]
        token = labels[document[before].id]
        if before == after:
            why = _WHY_WHOLE.get(tokenizer.model.kind, ".") if token.kind == "normal" else "."
            verdicts[str(gap)] = ["No: ", *pair, " stay together, in ", token, why]
        else:
            reason = reason_before(document, after).sentence
            verdicts[str(gap)] = ["No: a cut is missing between ", *pair, ". ", *reason]
    exercise = Exercise(
        [f"Mark each place where “{tokenizer.meta.name}” cuts “{document.text}”."],
        _result(document),
        verdicts,
        symbols=symbols,
        cuts=frozenset(end - 1 for end in accumulate(map(len, spelled[:-1]))),
    )
    return _with_givens(exercise, document)


def _spelled_out(document: Document, at: int) -> list[Label]:
    """Returns a token's characters or bytes, in a way that does not show where tokens end."""
    tokenizer, token = document.tokenizer, document[at]
    labels, model = labels_of(tokenizer), tokenizer.bpe
    label, spelling = labels[token.id], tokenizer.spell(token.id)
    data, marks = label.data, []
    if label.kind == "unknown":
        data = document.text[token.start : token.end].encode()
    elif model and model.separate_suffix and spelling.endswith(model.end_of_word_suffix):
        data = labels.bytes_of(spelling.removesuffix(model.end_of_word_suffix))
        marks = [labels.of_token(model.end_of_word_suffix, 0)]
    characters = data.decode(errors="surrogateescape")
    return [*(label_of_bytes(c.encode(errors="surrogateescape")) for c in characters), *marks]

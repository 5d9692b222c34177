"""What is on screen, and the values that a caption can take from it.

`scripts/captions.js` works out those of the text and of a piece's steps in a browser.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import regex

from tokviz.engine.document.document import Document
from tokviz.engine.explain.boundaries import reason_before
from tokviz.engine.explain.walkthrough.base import Walkthrough
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.engine.models.trace import Fallback, LookUp, Trace
from tokviz.engine.pipeline.columns import CONTINUES
from tokviz.engine.stats.metrics import Figures
from tokviz.engine.tokenizer.labels import Label, Phrase, label_of_text, labels_of
from tokviz.engine.tokenizer.tokenizer import EncodeOptions
from tokviz.engine.training.common.frames import Frame
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.merges.merge_log import MergeLog
from tokviz.engine.training.unigram.round_log import RoundLog
from tokviz.lessons.captions import Value
from tokviz.report.style.split_characters import split_characters

MODELS = ("BPE", "WordPiece", "Unigram", "WordLevel")

# The names of values. An exercise that is still open has only the first group.
_OF_THE_QUESTION = (
    *("name", "size", *MODELS, "byte level", "end mark", "as written", "answered"),
    *("text", "characters", "bytes"),
)
_OF_THE_TOKENS = (
    *("count", "tokens", "pieces", "token", "id", "spaced", "reason", "word", "letters", "parts"),
    *("cut", "longest", "last", "lone space", "special", "unknown", "lost", "split character"),
    *("character parts", "across", "line counts", "number", "other number"),
)
_OF_STEPS = ("done", "left", "first step", "middle step", "last step")
_OF_A_VIEW = {
    "merges": (*_OF_STEPS, "symbols", "symbol count", "rule", "looked up"),
    "train": (
        *(*_OF_STEPS, "words", "tokens at first", "tokens now", "learned", "times", "kept"),
        *("first saving", "next saving", "last saving", "pick", "can pick", "likelihood"),
        *("passed over", "passed over times", "loss fell"),
    ),
    "compression": ("figures",),
}
CONDITIONS = (  # these can be asked about, and not quoted
    *(*MODELS, "byte level", "as written", "answered", "spaced", "cut", "lone space", "looked up"),
    *("first step", "middle step", "last step", "can pick", "likelihood", "loss fell"),
)

_MOST_TOKENS = 2000  # that a caption looks through for its example
_MOST_IN_A_ROW = 8
_MOST_QUOTED = 40  # characters
_MOST_LINES = 6
_PAST_A_WORD = regex.compile(r"\p{L}[ \n.]")


def names_in(view: str) -> tuple[str, ...]:
    return (*_OF_THE_QUESTION, *_OF_THE_TOKENS, *_OF_A_VIEW.get(view, ()))


@dataclass(frozen=True)
class Scene:
    document: Document
    selected: int | None = None  # a token
    step: int = 0  # in the replay or the walkthrough
    walk: Walkthrough | TextWalkthrough | None = None  # in Merges
    log: TrainingLog | None = None  # in Train
    frame: Frame | None = None  # in Train, while it shows a worked example
    figures: Sequence[Figures] = ()  # in Compression, of the tokenizers that lose no text
    is_as_written: bool = True  # the text and the tokenizer are the page's own
    is_asking: bool = False
    takes_picks: bool = False  # a click on another pair trains on from there

    def value(self, name: str) -> Value:
        if self.is_asking and name not in _OF_THE_QUESTION:
            return None
        return self._values.get(name)

    @property
    def step_count(self) -> int:
        if self.log:
            return self.log.step_count
        return 0 if self.walk is None else len(self.walk)

    @cached_property
    def _values(self) -> dict[str, Value]:
        values = _of_the_question(self) | _of_the_tokens(self) | _of_figures(self.figures)
        if self.log or self.walk is not None:
            step, count = self.step, self.step_count
            values |= {"done": step, "left": count - step, "first step": step == 0 < count}
            values |= {"middle step": 0 < step < count, "last step": step == count}
        if self.walk is not None:
            values |= _of_a_walk(self.walk, self.step)
        if self.log:
            values |= _of_training(self, self.log)
        return values


def _in_a_row(labels: Sequence[Label]) -> Phrase | None:
    if not labels:
        return None
    return [*labels[:_MOST_IN_A_ROW], "…" if len(labels) > _MOST_IN_A_ROW else ""]


def _quotable(text: str) -> str | None:
    """Shortens the user's text, and puts it on one line."""
    line = re.sub(r"[ \t\r\n]+", " ", text[:10_000]).strip(" ")
    return line[:_MOST_QUOTED] + "…" * (len(line) > _MOST_QUOTED) or None


def _text_of(label: Label) -> str:
    return label.data.decode(errors="replace")


def _longest(labels: Sequence[Label]) -> Phrase | None:
    return _in_a_row(sorted(labels, key=lambda label: -len(label.data))[:1])


def _of_the_question(scene: Scene) -> dict[str, Value]:
    text, tokenizer = scene.document.text, scene.document.tokenizer
    subject = scene.log.start if scene.log else tokenizer
    return {
        "name": tokenizer.meta.name,
        "size": int(scene.log.vocab_sizes()[scene.step]) if scene.log else tokenizer.vocab_size,
        subject.model.kind: True,
        "byte level": subject.is_byte_level,
        "end mark": labels_of(subject).end_mark or None,
        "as written": scene.is_as_written,
        "answered": not scene.is_asking,
        "text": _quotable(text),
        "characters": len(text),
        "bytes": len(text.encode()),
    }


def _of_the_tokens(scene: Scene) -> dict[str, Value]:
    document, selected = scene.document, scene.selected
    labels = labels_of(document.tokenizer)
    tokens = [labels[each.id] for each in document.tokens(0, _MOST_TOKENS)]
    if not tokens:
        return {"count": 0, "pieces": 0}
    token, last = (labels[document[at].id] for at in (selected or 0, len(document) - 1))
    values: dict[str, Value] = {
        "count": len(document),
        "tokens": _in_a_row(tokens),
        "token": _in_a_row([token]),
        "id": str(token.id),
        "spaced": b" " in token.data,
        "reason": None if selected is None else reason_before(document, selected).sentence,
        "longest": _longest(tokens),
        "last": _in_a_row([last]),
        "lone space": set(last.data) == {ord(" ")},
        "special": _in_a_row([each for each in tokens if each.kind == "special"][-1:]),
        "across": _longest([each for each in tokens if _PAST_A_WORD.search(_text_of(each))]),
        "line counts": _line_counts(document),
    }
    if split := next(split_characters(tokens), None):
        values["split character"] = label_of_text(split.character).parts[0][0]
        values["character parts"] = _in_a_row(tokens[split.first.token : split.last.token + 1])
    return values | _of_the_word(scene) | _of_lost_text(document, tokens) | _uneven_numbers(tokens)


def _of_the_word(scene: Scene) -> dict[str, Value]:
    """Describes the selected token's piece, or else the piece with the most tokens."""
    document, labels = scene.document, labels_of(scene.document.tokenizer)
    opens = [each.piece != CONTINUES for each in document.tokens(0, _MOST_TOKENS)]
    edges = [*(at for at, is_first in enumerate(opens) if is_first), len(opens)]
    piece = max((range(*pair) for pair in pairwise(edges)), key=len)
    if scene.selected is not None:
        piece = document.piece_around(scene.selected)
    parts = [labels[each.id] for each in document.tokens(piece.start, piece.stop)]
    spelling = document.piece_text(piece.start)
    word = _text_of(parts[0] if spelling is None else labels.of_spelling(spelling))
    return {
        "pieces": len(edges) - 1 if len(document) <= _MOST_TOKENS else None,
        "word": _quotable(word),
        "letters": len(word.strip(" \t\r\n")) or None,
        "parts": _in_a_row(parts),
        "cut": len(parts) > 1,
    }


def _of_lost_text(document: Document, tokens: list[Label]) -> dict[str, Value]:
    at = next((at for at, each in enumerate(tokens) if each.kind == "unknown"), None)
    if at is None:
        return {}
    tokenizer, trace = document.tokenizer, Trace()
    if piece := document.piece_text(at):
        tokenizer.model.tokenize(piece, trace)
    texts = [step.text for step in trace.steps if isinstance(step, Fallback | LookUp)]
    lost = _quotable(_text_of(labels_of(tokenizer).of_spelling("".join(texts[:1]))))
    return {"unknown": _in_a_row([tokens[at]]), "lost": lost}


def _line_counts(document: Document) -> str | None:
    """Encodes each of the first lines by itself."""
    options = EncodeOptions(False, document.encoder.options.specials)
    lines = list(filter(None, document.text.split("\n")))[:_MOST_LINES]
    if len(lines) < 2 or len(document) > _MOST_TOKENS:
        return None
    *counts, last = (str(len(document.tokenizer.plain_ids(line, options))) for line in lines)
    return f"{', '.join(counts)} and {last}"


def _uneven_numbers(tokens: list[Label]) -> dict[str, Value]:
    """Finds a number that is cut at other place values than the first one is."""
    numbers: list[list[Label]] = []
    continues = False
    for token in tokens:
        if digits := re.fullmatch(rb"( ?)[0-9]+", token.data):
            if digits[1] or not continues:
                numbers.append([])
            numbers[-1].append(token)
        continues = bool(digits)
    # Each number's cuts, by the digits to their right. The last entry is all of its digits.
    cuts = [list(accumulate(len(t.data.strip()) for t in reversed(each))) for each in numbers]
    for number, own in zip(numbers, cuts, strict=True):
        if any(cut < min(cuts[0][-1], own[-1]) for cut in {*cuts[0]} ^ {*own}):
            return {"number": _in_a_row(numbers[0]), "other number": _in_a_row(number)}
    return {}


def _of_a_walk(walk: Walkthrough | TextWalkthrough, step: int) -> dict[str, Value]:
    symbols, model = walk.frame(step).symbols, walk.tokenizer.bpe
    return {
        "symbols": _in_a_row(symbols),
        "symbol count": len(symbols),
        "rule": model.ranking.why_first if model else None,
        "looked up": walk.skips_merges,
    }


def _of_training(scene: Scene, log: TrainingLog) -> dict[str, Value]:
    step, counts = scene.step, log.token_counts(held_out=False).tolist()
    values: dict[str, Value] = {
        "words": log.distinct_words,
        "tokens at first": counts[0],
        "tokens now": counts[step],
        "likelihood": log.options.score == "likelihood",
    }
    if isinstance(log, RoundLog):
        fell = step > 0 and log.rounds[step].loss < log.rounds[step - 1].loss
        return values | {"kept": len(log.rounds[step].kept), "loss fell": fell}
    assert isinstance(log, MergeLog)
    savings = [before - after for before, after in pairwise(counts)]
    picks = [rank for rank, merge in enumerate(log.merges[:step]) if merge.is_picked]
    values |= {
        "first saving": savings[0] if savings else None,
        "next saving": savings[step] if step < len(savings) else None,
        "pick": f"#{log.first_rank + picks[-1]}" if picks else None,
        "can pick": scene.takes_picks and scene.frame is not None and step < log.step_count,
    }
    if step == 0:
        return values
    times, learned = log.merges[step - 1].times, log.label(log.first_id + step - 1)
    values |= {"learned": [learned], "times": times, "last saving": savings[step - 1]}
    pairs = Counter[tuple[Label, Label]]()
    for word in scene.frame.words if scene.frame else ():
        for pair in pairwise(word.tokens):
            pairs[pair] += word.times
    for (left, right), most in pairs.most_common(1):
        if most > times:
            values |= {"passed over": [left, " + ", right], "passed over times": most}
    return values


def _of_figures(figures: Sequence[Figures]) -> dict[str, Value]:
    by_size = sorted(figures, key=lambda row: int(row["vocab_size"] or 0))
    results = [
        f"{row['bytes_per_token']:.2f} for “{row['tokenizer']}”, of size {row['vocab_size']:,}"
        for row in by_size[:1] + by_size[1:][-1:]
        if row["bytes_per_token"]
    ]
    return {"figures": ", and ".join(results) or None}

"""How BPE learns its merges, and how it encodes with them."""

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Phrase
from tokviz.engine.training.merges.merge_log import MergeLog
from tokviz.ui.lessons.page import Page
from tokviz.ui.lessons.scene import Scene, quotable, say
from tokviz.workspace.options import MergesOptions, TrainViewOptions, with_example

_BOOK = with_example(TrainViewOptions(), "jurafsky-martin")
_NEW_WORDS = "newer lower"
_ONE_PIECE = MergesOptions(merges_anyway=True)
_GUESSING = MergesOptions(guessing=True, merges_anyway=True)
_WHOLE_TEXT = MergesOptions(scope="text", merges_anyway=True)


def _training(scene: Scene) -> Phrase:
    log, step = scene.log, scene.step
    assert isinstance(log, MergeLog)
    before, now = (f"{log.token_counts(held_out=False)[at]:,}" for at in (0, step))
    picks = [number for number, merge in enumerate(log.merges[:step], 1) if merge.is_picked]
    if step == 0:
        has_marks = bool(log.start.model.end_of_word_suffix)
        marks = ", with a mark for the end of each word," if has_marks else ""
        return [
            "Byte pair encoding, or BPE, learns its tokens from a corpus: here "
            f"{counted(log.distinct_words, 'word')}, each with its count. Spelled out{marks} that "
            f"is {before} tokens. The most frequent pair of neighbours becomes a new token."
        ]
    if step < log.step_count:
        remark = ""
        if picks:
            remark = f" Merge {picks[-1]} was your pick, and training went on from it."
        elif scene.frame and any(each.chosen for each in scene.frame.candidates):
            remark = " Click the bar of another pair to see where that choice would lead."
        return say(
            "{token} has been joined everywhere, and all pairs counted again. The corpus has gone "
            f"from {before} tokens to {now}.{remark}",
            token=scene.frame.learned[-1:] if scene.frame else "The last winner",
        )
    return [
        "Training stops after as many merges as were asked for, or when no pair is left. Its "
        f"result is this list of {counted(step, 'merge')}, and their order matters."
    ]


def _unseen_words(scene: Scene) -> Phrase:
    piece = max(scene.pieces, key=len)
    return say(
        "The merges are now a tokenizer, which also cuts words that its corpus did not have. Here "
        "“{word}” becomes {tokens}.{mark}",
        word=quotable(scene.text_of(piece)),
        tokens=[each.label for each in piece],
        mark=f" {mark} is the end of a word." if (mark := scene.tokenizer.meta.end_mark) else "",
    )


TRAINING = (
    Page("train", _training, _NEW_WORDS, _BOOK, model="BPE"),
    Page("inspect", _unseen_words, _NEW_WORDS, _BOOK, select="lower", model="BPE"),
)


def _encoding(scene: Scene) -> Phrase:
    assert scene.tokenizer.bpe
    left = len(scene.symbols)
    first = scene.tokenizer.bpe.ranking.why_first
    if not scene.steps_left:
        return [
            f"Encoding ends when no merge is left to make, here at {counted(left, 'token')}. The "
            "same piece always gives the same tokens."
        ]
    if scene.step == 0:
        return [
            "Encoding needs no corpus. It spells out one piece of the text, usually a word, and "
            f"looks each pair of neighbours up among the merges of “{scene.name}”. The numbers "
            f"show which pair {first}."
        ]
    return [
        f"The pair that {first} always joins next, wherever it stands. After "
        f"{counted(scene.step, 'step')}, the piece is down to {counted(left, 'symbol')}."
    ]


def _guessing(scene: Scene) -> Phrase:
    if left := scene.steps_left:
        return [f"Your turn: click the pair that joins next. {counted(left, 'step')} to go."]
    return say(
        "The result is {tokens}. The cuts follow from how often pairs occurred in training, and "
        "need not fall between the parts that have a meaning.",
        tokens=scene.symbols,
    )


def _whole_text(scene: Scene) -> Phrase:
    return [
        "A whole text goes the same way: the merges apply in the order in which they were learned, "
        "each wherever it fits. The text is now "
        f"{counted(len(scene.symbols), 'symbol')} long."
    ]


ENCODING = (
    Page("merges", _encoding, "It was nothing", select="nothing", model="BPE", merges=_ONE_PIECE),
    Page("merges", _guessing, "unkindly", model="BPE", merges=_GUESSING),
    Page("merges", _whole_text, "the thin tin", model="BPE", merges=_WHOLE_TEXT),
)

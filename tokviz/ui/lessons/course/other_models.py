"""WordPiece and Unigram, on the corpus of the Hugging Face course."""

from collections import Counter
from itertools import pairwise

from tokviz.engine.common.wording import counted
from tokviz.engine.corpus.examples import examples
from tokviz.engine.explain.boundaries import reason_before
from tokviz.engine.tokenizer.labels import Label, Phrase
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.merges.merge_log import MergeLog
from tokviz.engine.training.unigram.round_log import RoundLog
from tokviz.ui.lessons.page import Page, trained_on
from tokviz.ui.lessons.scene import Scene, quotable, say
from tokviz.workspace.options import TrainViewOptions, with_example

_WORDPIECE = with_example(TrainViewOptions(), "course-wordpiece")
_UNIGRAM = with_example(TrainViewOptions(), "course-unigram")
# The course's ten tokens leave hardly a word with two cuts.
_UNIGRAM_OF_PROSE = trained_on(examples()["Prose"], TrainingOptions(90, model="unigram"), "unigram")


def _wordpiece_training(scene: Scene) -> Phrase:
    log = scene.log
    assert isinstance(log, MergeLog)
    if scene.step == log.step_count:
        return [
            f"After {counted(scene.step, 'merge')}, WordPiece keeps its tokens and forgets the "
            "merges. Google never published its trainer: the Hugging Face course scores pairs by "
            "likelihood, and the tokenizers library by count."
        ]
    if log.options.score != "likelihood":
        return ["Scored by count, WordPiece merges the most frequent pair, as BPE does."]
    if scene.step == 0:
        return [
            "WordPiece, which BERT uses, also learns by merging. ## marks a token that continues "
            "a word. But pairs compete by a score: the pair's count, divided by the counts of "
            "both its halves."
        ]
    return [
        "So a rare pair can beat a frequent one, if its halves seldom occur apart. ",
        *_passed_over(scene, log.merges[scene.step - 1].times),
    ]


def _passed_over(scene: Scene, times: int) -> Phrase:
    """Names a pair that occurs more than the `times` of the last merge, if there is one."""
    pairs = Counter[tuple[Label, Label]]()
    for word in scene.frame.words if scene.frame else ():
        for pair in pairwise(word.tokens):
            pairs[pair] += word.times
    if not scene.frame or max(pairs.values(), default=0) <= times:
        return []
    (left, right), most = pairs.most_common(1)[0]
    return say(
        f"{{merged}} has a count of {times:,}, and was merged before {{left}} + {{right}}, with "
        f"{most:,}.",
        merged=scene.frame.learned[-1:],
        left=left,
        right=right,
    )


def _longest_match(scene: Scene) -> Phrase:
    if scene.steps_left:
        return [
            "To encode, WordPiece tries the whole word, then one character less, until it finds a "
            "token. Then it does the same with the rest of the word, among the tokens with ##."
        ]
    return say(
        "{attempts} gave {tokens}. No ranks were needed, only the list of tokens.",
        attempts=counted(scene.step, "step"),
        tokens=scene.symbols,
    )


def _unknown_words(scene: Scene) -> Phrase:
    opening = "If any part of a word cannot be spelled, WordPiece gives up on the whole word. "
    lost = [each for each in scene.tokens if each.label.kind == "unknown"]
    if not lost:
        return [opening + "That happens nowhere here: try a letter that the corpus lacks."]
    return say(
        opening + "All of “{word}” becomes {token}. BPE on bytes never loses text in this way.",
        word=quotable(scene.text_of(lost[:1])),
        token=lost[0].label,
    )


WORDPIECE = (
    Page("train", _wordpiece_training, "hugs", _WORDPIECE, model="WordPiece"),
    Page("merges", _longest_match, "hugs", _WORDPIECE, model="WordPiece"),
    Page("inspect", _unknown_words, "hugs bugs bum", _WORDPIECE, "bum", model="WordPiece"),
)


def _unigram_training(scene: Scene) -> Phrase:
    log, step = scene.log, scene.step
    assert isinstance(log, RoundLog)
    size = counted(len(log.rounds[step].kept), "token")
    if step == 0:
        return [
            f"Unigram, which T5 uses, starts big, here with {size}, and drops some. Each word is "
            "cut in its likeliest way, whose probability is p. The loss adds up -ln p over the "
            "corpus: lower is better."
        ]
    if step == 1 < log.step_count and log.rounds[1].loss < log.rounds[0].loss:
        return [
            f"That leaves {size}. The loss has fallen, because the probabilities are worked out "
            "again after each round: the tokens that stay share what the dropped ones had."
        ]
    if step < log.step_count:
        return [
            "Each round drops what the corpus would miss least, and works the probabilities out "
            f"again. Characters stay, so that every word can be spelled. That leaves {size} so far."
        ]
    return [
        f"Training ends at the size that was asked for. It leaves {size} with their "
        "probabilities, and no merges."
    ]


def _best_path(scene: Scene) -> Phrase:
    if scene.steps_left:
        return [
            "To encode, Unigram weighs every token that fits, and keeps the best way to reach each "
            "place. A score is the logarithm of a probability, so scores add, and nearer zero is "
            "better."
        ]
    return say(
        "The best way to the end is {tokens}. BPE and WordPiece decide step by step, and never "
        "look back. Unigram finds the best of all cuts.",
        tokens=scene.symbols,
    )


def _rival(scene: Scene) -> Phrase:
    if not scene.selection:
        return ["Every cut has a score, so cuts can be compared. Click a token."]
    return [
        *say(
            "Every cut has a score. In a vocabulary of {size}, why does {token} start here? ",
            size=f"{scene.tokenizer.vocab_size:,}",
            token=scene.selected,
        ),
        *reason_before(scene.document, scene.selection[0]).sentence,
    ]


UNIGRAM = (
    Page("train", _unigram_training, "hugs", _UNIGRAM, model="Unigram"),
    Page("merges", _best_path, "hugs", _UNIGRAM, model="Unigram"),
    Page("inspect", _rival, "there was another", _UNIGRAM_OF_PROSE, "re ", model="Unigram"),
)

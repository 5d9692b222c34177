"""Two choices that shape a vocabulary: how the text is split first, and how large it grows."""

import regex

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Phrase
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.ui.lessons.page import Page, trained_on
from tokviz.ui.lessons.scene import Scene, say
from tokviz.workspace.options import InspectOptions, TrainViewOptions

_CATS = "the cat sat on the mat. the cat sat on the hat. the rat sat on the cat."
_PAST_A_WORD = regex.compile(r"\p{L}[\s.]")
_ON_SAMPLES = TrainViewOptions("samples", training=TrainingOptions(700, "gpt4"))
_UNSEEN = (
    "It is a truth that a larger vocabulary gives a shorter text, and that each new token is worth "
    "a little less than the one before it."
)
_UNSPLIT = trained_on(_CATS, TrainingOptions(None, "none", add=12), "not split")
_SPLIT = trained_on(_CATS, TrainingOptions(None, "gpt4", add=12), "split first")


def _reach(scene: Scene) -> Phrase:
    labels = [each.label for each in scene.tokens]
    across = [each for each in labels if _PAST_A_WORD.search(each.data.decode(errors="ignore"))]
    if not across:
        return ["No token here runs on past the end of a word."]
    return say(
        "Here {token} runs on past the end of a word.",
        token=max(across, key=lambda label: len(label.data)),
    )


def _without_splitting(scene: Scene) -> Phrase:
    return [
        "If it is trained on a text as one long string, BPE merges across spaces and full stops, "
        "and spends its vocabulary on that text's phrases. ",
        *_reach(scene),
    ]


def _with_splitting(scene: Scene) -> Phrase:
    return [
        "So most tokenizers first cut the text into pieces, and no merge crosses a cut. That takes "
        "more tokens, but a word has the same ones whatever follows it. ",
        *_reach(scene),
    ]


def _stages(scene: Scene) -> Phrase:
    has_mark = scene.tokenizer.is_byte_level and " " in scene.text
    return [
        "The stage that makes the cuts is called the pre-tokenizer. Here it gives "
        f"{counted(len(scene.pieces), 'piece')}. Most patterns keep a space with the word after "
        "it, so a word can have other tokens at the start of a text than later on.",
        " Ġ stands for that space." if has_mark else "",
    ]


SPLITTING = (
    Page("inspect", _without_splitting, _CATS, _UNSPLIT),
    Page("inspect", _with_splitting, _CATS, _SPLIT),
    Page("inspect", _stages, "the cat sat on the mat.", _SPLIT, inspect=InspectOptions("stages")),
)


def _growing(scene: Scene) -> Phrase:
    log, step = scene.log, scene.step
    assert log
    counts = log.token_counts(held_out=False).tolist()
    if step == 0:
        return [
            "How large should a vocabulary be? With no merges, the whole corpus takes "
            f"{counts[0]:,} tokens. Each merge adds one token to the vocabulary, and shortens the "
            f"corpus. The first will save {counts[0] - counts[1]:,}."
        ]
    if step < log.step_count:
        saving = f"The next will save {counts[step] - counts[step + 1]:,}"
    else:
        saving = f"The last saved {counts[-2] - counts[-1]:,}"
    return [
        f"After {counted(step, 'merge')}, the whole corpus takes {counts[step]:,} tokens. "
        f"{saving}, where the first saved {counts[0] - counts[1]:,}. Yet each costs the model the "
        "same: one more row in its table of embeddings."
    ]


def _on_other_text(scene: Scene) -> Phrase:
    by_size = sorted(scene.figures, key=lambda row: int(row["vocab_size"] or 0))
    ends = by_size[:1] + by_size[1:][-1:]
    results = [
        f"{row['bytes_per_token']:.2f} for “{row['tokenizer']}”, of size {row['vocab_size']:,}"
        for row in ends
        if row["bytes_per_token"]
    ]
    return [
        "The real test is text that was not trained on. More bytes per token mean a shorter text. "
        f"Here the figure is {', and '.join(results) or 'not known'}."
    ]


SIZE = (
    Page("train", _growing, _UNSEEN, _ON_SAMPLES, stops=(0, 10, 100), model="BPE"),
    Page("compression", _on_other_text, _UNSEEN, _ON_SAMPLES),
)

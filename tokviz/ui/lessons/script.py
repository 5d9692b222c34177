"""Short guided lessons. Each step says something, and sets the real views up to show it."""

from typing import Literal, NamedTuple

from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.workspace_file.options.inspect import InspectMode
from tokviz.workspace_file.options.merges import MergesOptions


class LessonTraining(NamedTuple):
    vocab_size: int
    split: Literal["gpt4", "none"]
    on_samples: bool = False


class LessonStep(NamedTuple):
    """Text and training carry over from earlier steps, until a step gives others."""

    words: str
    view: str
    text: str | None = None
    training: LessonTraining | None = None  # with none so far, the starter vocabulary is used
    select: str = ""  # the first token of this part of the text
    position: int | None = None  # in Merges or in the replay
    mode: InspectMode = "chips"
    merges: MergesOptions = MergesOptions()
    specials: Specials = "parse"


_CATS = "the cat sat on the mat. the cat sat on the hat. the rat sat on the cat."
_CHAT = "<|im_start|>user\nHello!<|im_end|>\n"

LESSONS: dict[str, tuple[LessonStep, ...]] = {
    "Bytes and characters": (
        LessonStep(
            "A tokenizer reads bytes. In UTF-8 a Latin letter is one byte, é is two, 語 is three "
            "and 🦉 is four. Compare the characters and the bytes in the status bar.",
            "inspect",
            "a é 語 🦉",
        ),
        LessonStep(
            "The vocabulary has never seen this owl, so it spells it in bytes, shown in hex. No "
            "one of these tokens is a character. Together they are.",
            "inspect",
            select="🦉",
        ),
        LessonStep(
            "All 256 bytes are tokens, so any text can be encoded, and decodes back exactly. The "
            "table lists the bytes of each token. Type in another script to see its cost.",
            "inspect",
            mode="table",
        ),
    ),
    "Training by hand": (
        LessonStep(
            "Training counts the pairs of neighbours in aaabdaaabac. a + a stands there four "
            "times, as overlaps count, so it becomes the first new token, 256.",
            "train",
            "aaabdaaabac",
            LessonTraining(259, "none"),
            position=0,
        ),
        LessonStep(
            "Each aa was replaced, from the left, and the pairs were counted again. Now a + b and "
            "aa + a tie at two. The lowest ids win, so a + b is next.",
            "train",
            position=1,
        ),
        LessonStep(
            "New tokens pair up like any others: aa + ab stands there twice, and makes aaab.",
            "train",
            position=2,
        ),
        LessonStep(
            "Three merges took 11 tokens down to 5, and left aa and ab unused. Go back a few steps "
            "and click another bar to see where a different choice leads.",
            "train",
            position=3,
        ),
    ),
    "Encoding with learned merges": (
        LessonStep(
            "Encoding counts nothing. It starts from bytes and looks each pair up among the "
            "learned merges. The numbers between the symbols say when each was learned.",
            "merges",
            "The interesting part",
            select="interesting",
            position=0,
        ),
        LessonStep(
            "The pair that was learned first always joins first, wherever it stands. Press Next a "
            "few times, and watch the tree grow.",
            "merges",
            select="interesting",
            position=2,
        ),
        LessonStep(
            "Your turn. Click the pair that joins next, until nothing more can merge.",
            "merges",
            "unbelievable",
            position=0,
            merges=MergesOptions(guessing=True),
        ),
        LessonStep(
            "Over a whole text it is the same: merges apply in the order that they were learned.",
            "merges",
            "the thin thing in the tin",
            position=0,
            merges=MergesOptions(scope="text"),
        ),
    ),
    "Why split first": (
        LessonStep(
            "This vocabulary was trained with no splitting. Its tokens run across spaces and full "
            "stops, so it has learned phrases of this one text, and not words.",
            "inspect",
            _CATS,
            LessonTraining(272, "none"),
        ),
        LessonStep(
            "This one is the same size, but the text was first cut into pieces by a pattern. No "
            "merge crosses a cut, so what follows a word cannot change its tokens.",
            "inspect",
            training=LessonTraining(272, "gpt4"),
            select="sat",
        ),
        LessonStep(
            "Stages shows the pieces. A space goes with the word after it, which is why a word "
            "at the very start of a text has other tokens than the same word later on.",
            "inspect",
            mode="stages",
        ),
    ),
    "Vocabulary size against compression": (
        LessonStep(
            "With no merges, a token is a byte. Drag the slider: the first merges are the "
            "commonest pairs, and shorten the text the most.",
            "train",
            "It is a truth that a larger vocabulary gives a shorter text, and that each new token "
            "is worth a little less than the one before it.",
            LessonTraining(700, "gpt4", on_samples=True),
            position=0,
        ),
        LessonStep(
            "By now the pairs are rare. Each merge still costs the model a row of its embedding "
            "table, and saves only a token or two.",
            "train",
            position=400,
        ),
        LessonStep(
            "On text that it was not trained on, the small vocabulary gains far less. The size "
            "axis is logarithmic: equal gains take ever more tokens.",
            "compression",
        ),
    ),
    "Special tokens": (
        LessonStep(
            "Special tokens mark the structure of a chat. They are never learned by merging: they "
            "are found by their spelling, and cut out before the rest is split.",
            "inspect",
            _CHAT,
            select="<|im_end|>",
        ),
        LessonStep(
            "With Specials set to plain, the same spelling is ordinary text. That is how to encode "
            "what users type, or they could end a turn and start one in another's name.",
            "inspect",
            specials="plain",
        ),
        LessonStep(
            "The spelling must be exact. One stray space, and the model gets a heap of punctuation "
            "where it expected one token. Nothing raises an error.",
            "inspect",
            _CHAT.replace("<|im_end|>", "<|im_end |>"),
            select="end",
        ),
    ),
}

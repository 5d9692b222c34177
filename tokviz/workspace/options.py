"""What is chosen in each view, as one frozen dataclass for each, gathered in `ViewOptions`.

A workspace stores each option under its field's name, unless `stored_keys` gives another.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from tokviz.engine.chat.chat import Chat
from tokviz.engine.model_input.batch import BatchOptions
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.model_input.typed_batch import TypedBatch
from tokviz.engine.training.common.options import USUAL, TrainingOptions
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.engine.vocabulary.search import Query
from tokviz.report.charts.figure_options import FigureOptions

# Inspect

InspectMode = Literal["chips", "flowing", "table", "stages"]


@dataclass(frozen=True)
class InspectOptions:
    mode: InspectMode = "chips"
    show_ids: bool = False


# Merges

Scope = Literal["piece", "text"]


@dataclass(frozen=True)
class MergesOptions:
    scope: Scope = "piece"
    guessing: bool = False
    step_milliseconds: Literal[2400, 1200, 600, 300, 75] = 1200
    merges_anyway: bool = False  # of a piece that the tokenizer looks up whole


# Train

OWN_PATTERN = "own"  # in place of a split pattern's name
_FIRST_CHOICES = TrainingOptions(1000, "marks", special_tokens=("<|endoftext|>",), alphabet="bytes")
Sharing = Literal["size", "weight", "cost"]  # of the merges, among sources
LONGEST_KEPT = 20_000  # characters of a corpus that is copied into the box, or kept with its replay


@dataclass(frozen=True)
class KeptReplay:
    """All that it takes to make a small run again. The form may have changed since."""

    text: str = ""  # empty if there is none
    training: TrainingOptions = _FIRST_CHOICES
    held_out: float = 0.0
    picks: tuple[int, ...] = ()  # the left and the right id of each pair
    position: int = 0


@dataclass(frozen=True)
class TrainViewOptions:
    corpus: Literal["own", "text", "samples"] = "own"  # an empty box stands for the current text
    held_out: Literal["nothing", "tenth"] = "nothing"
    field: str = ""
    base: str = ""  # the handle of an open tokenizer
    base_split: str = USUAL  # which is the base's own
    sharing: Sharing = "size"
    own_pattern: str = r" ?\w+| ?[^\w\s]+|\s+"
    training: TrainingOptions = _FIRST_CHOICES
    other: Literal["samples", "text", "nothing"] = "samples"  # to check an extension on
    own_text: str = ""
    underscore: bool = False  # in place of </w>
    guessing: bool = False
    hide_later: bool = False  # in the list of merges
    replay: KeptReplay = KeptReplay()


def with_example(options: TrainViewOptions, name: str) -> TrainViewOptions:
    """Returns the options with the corpus and the rules of one of the `TEXTBOOKS`."""
    book = TEXTBOOKS[name]
    return replace(
        with_usual_choices(options),
        corpus="own",
        own_text=book.corpus,
        training=replace(book.options, vocab_size=_FIRST_CHOICES.vocab_size),
        underscore=book.underscore,
    )


def has_a_books_rules(options: TrainViewOptions) -> bool:
    """Tells whether the rules are a textbook's, even with word counts switched off."""
    training = replace(options.training, word_counts=True)
    return any(with_example(options, name).training == training for name in TEXTBOOKS)


def with_usual_choices(options: TrainViewOptions) -> TrainViewOptions:
    return replace(options, held_out="nothing", base="", training=_FIRST_CHOICES)


# Compression

ChartKind = Literal["language", "table", "file", "along", "lengths", "ranks"]


@dataclass(frozen=True)
class ChartFigures:
    size: FigureOptions = field(default_factory=FigureOptions)
    language: FigureOptions = field(default_factory=FigureOptions)
    file: FigureOptions = field(default_factory=FigureOptions)
    along: FigureOptions = field(default_factory=FigureOptions)
    lengths: FigureOptions = field(default_factory=FigureOptions)
    ranks: FigureOptions = field(default_factory=FigureOptions)


@dataclass(frozen=True)
class CompressionOptions:
    corpus: Literal["text", "samples"] = "text"
    chart: ChartKind = "language"
    relative_to: str = "English"  # or empty, for bytes per token
    figures: ChartFigures = field(default_factory=ChartFigures)
    labels: Mapping[str, object] = field(default_factory=dict)  # by the tokenizer's handle


# Compare


@dataclass(frozen=True)
class CompareOptions:
    first: str = ""  # the handle of an open tokenizer
    second: str = ""
    group: Literal["shared", "first", "second", "moved"] = "shared"
    only_pair: bool = False  # the text stands under these two alone
    unticked: tuple[str, ...] = ()  # or else under all but these
    mode: Literal["chips", "flowing"] = "chips"


# Specials

InputKind = Literal["text", "chat", "completion", "batch"]

_SAMPLE_CHAT = Chat(
    (
        {"role": "user", "content": "What is a token?"},
        {"role": "assistant", "content": "A piece of text that has an id."},
    )
)
_SAMPLE_BATCH = TypedBatch("A short row.\nThis row is somewhat longer.", BatchOptions())


@dataclass(frozen=True)
class SpecialsOptions:
    """What the four kinds of input hold, besides the text that all views share."""

    kind: InputKind = "text"
    pair: str = ""
    prompt_template: str = ""
    completion: str = " It depends."
    max_length: int | None = None
    chat: Chat = _SAMPLE_CHAT
    batch: TypedBatch = _SAMPLE_BATCH
    all_policies: bool = False
    train_on: TrainOn = "assistant"
    add_special_tokens_to_chat: bool = False  # `apply_chat_template` adds none
    body: str = ""  # the JSON of a request or response, which takes the place of `chat`
    second_body: str = ""  # to compare with

    @property
    def has_bodies(self) -> bool:
        """Tells whether pasted JSON is on show."""
        return self.kind == "chat" and bool(self.body or self.second_body)

    @property
    def typed(self) -> str:
        """The texts that a row from Data would replace, as one string to compare."""
        bodies = (self.body, self.second_body)
        return repr((self.chat, self.pair, self.prompt_template, self.completion, *bodies))


# Vocabulary


@dataclass(frozen=True)
class VocabularyOptions:
    query: Query = Query()  # noqa: RUF009 - it is frozen
    only_unreachable: bool = False
    only_used: bool = False
    only_undertrained: bool = False


# Data


@dataclass(frozen=True)
class DataOptions:
    """The Data view's options. Its files are not among them, so a workspace never reads those."""

    max_length: int | None = None
    train_on: TrainOn = "assistant"
    by_transformers: bool = True  # whether a model's folder is audited as trainers load it


# All views


@dataclass(frozen=True)
class ViewOptions:
    inspect: InspectOptions = field(default_factory=InspectOptions)
    merges: MergesOptions = field(default_factory=MergesOptions)
    train: TrainViewOptions = field(default_factory=TrainViewOptions)
    compression: CompressionOptions = field(default_factory=CompressionOptions)
    compare: CompareOptions = field(default_factory=CompareOptions)
    specials: SpecialsOptions = field(default_factory=SpecialsOptions)
    vocabulary: VocabularyOptions = field(default_factory=VocabularyOptions)
    data: DataOptions = field(default_factory=DataOptions)

"""What to train on, and how."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFormLayout, QLineEdit, QSizePolicy, QWidget

from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.examples import examples
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.log import size_with_special_tokens
from tokviz.engine.training.options import (
    MODEL_TITLES,
    NORMALIZERS,
    USUAL,
    Alphabet,
    ModelName,
    ReplayOptions,
    Score,
    TrainingOptions,
)
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import WORDS, ZERO_IS_NONE, Conversion, bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.widgets.controls import Choice, button, check_box, number_field
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label, tip
from tokviz.workspace_file.options.train import OWN_PATTERN

_PATTERNS = {"GPT-4": "gpt4", "GPT-2": "gpt2", "My own pattern": OWN_PATTERN}
_SPLITS: dict[ModelName, dict[str, str]] = {  # with the usual choice first
    "bpe": _PATTERNS | {"None – merges cross spaces": "none"},
    "wordpiece": {"BERT – at spaces and punctuation": USUAL, **_PATTERNS, "Spaces only": "none"},
    "unigram": {
        "SentencePiece – at spaces, and one script in a token": USUAL,
        **_PATTERNS,
        "Spaces only": "none",
    },
}
_USUAL_SPECIAL_TOKENS: dict[ModelName, tuple[str, ...]] = {
    "bpe": ("<|endoftext|>",),
    "wordpiece": ("[PAD]", "[CLS]", "[SEP]", "[MASK]"),
    "unigram": ("<s>", "</s>", "<pad>"),
}
_SCORES: dict[str, Score] = {
    "Count – the most frequent pair, as in tokenizers": "count",
    "Likelihood – count(ab) / (count(a) × count(b)), as in the Hugging Face course": "likelihood",
}
_FIRST_ADDED = 1000
_ALPHABETS: dict[str, Alphabet] = {
    "Bytes": "bytes",
    "Characters – words end in </w>, as in the textbooks": "characters",
}
_NORMALIZER_NAMES = ("NFC", "NFKC", "Lower case", "Collapse spaces")
_HINTS = {
    "Field": "The field of each record that is read. Change it under Reading options.",
    "Hold out": "Text that is measured and not trained on, to show how the merges carry over.",
    "Start from": "Keep all the ids of an open BPE vocabulary, and add new tokens after them.",
    "Merge by": "Which pair WordPiece merges next. Its two rules give very different tokens.",
    "Add": "The number of tokens to learn, with any characters that the base lacks.",
    "Size": "All tokens: the alphabet or the base, the learned ones and the special ones.",
    "Special tokens": "They get the last ids, and are never merged.",
    "Splitting": "Cuts the text into pieces first. No token crosses a cut.",
    "Digits": "Keeps numbers from becoming tokens, as Llama 2 and Qwen do.",
    "Pattern": "A regular expression, each match of which is one piece.",
    "Alphabet": "The tokens that there are before any merge.",
    "Normalizers": "They change the text before it is split, so it may not decode back exactly.",
    "Minimum count": "Learn no token that occurs less often.",
    "Longest token": "Learn no longer token. For Unigram, the usual limit is 16 characters.",
}


class TrainingForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._options = workspace, workspace.options.train
        self.corpus = CorpusChoice(
            "",
            {
                "text": ReadyCorpus("The current text", lambda: [workspace.text]),
                "samples": ReadyCorpus("The bundled samples", lambda: list(examples().values())),
            },
        )
        self.held_out = CorpusChoice(
            "",
            {
                "nothing": ReadyCorpus("Nothing", list),
                "tenth": ReadyCorpus("A tenth of the corpus", list),
            },
        )
        self.field = QLineEdit(readOnly=True)
        self.reading = button("Reading options…", self.corpus.choose_reading, "link")
        self.model = Choice("", {title: model for model, title in MODEL_TITLES.items()})
        self.score, self.add = Choice("", _SCORES), number_field("Add", 0, 10**7)
        self.split_digits = check_box("One token each")
        self.base = Choice("", {"Nothing": ""})  # of handles
        self.vocab_size = number_field("Size", 1, 10**7)
        self.special_tokens = QLineEdit(placeholderText="with spaces between")
        self.split, self.alphabet = Choice("", _SPLITS["bpe"]), Choice("", _ALPHABETS)
        self.pattern = QLineEdit()
        self.normalizers = {
            key: check_box(name) for key, name in zip(NORMALIZERS, _NORMALIZER_NAMES, strict=True)
        }
        self.min_count = number_field("Minimum count", 1, 10**9, empty="none")
        self.max_length = number_field("Longest token", 0, 10**6, empty="no limit")
        nfc, nfkc, lower, collapse = self.normalizers.values()
        self._normalizing = QWidget()
        self._normalizing.setLayout(
            column(row(nfc, nfkc, None), row(lower, None), row(collapse, None), spacing=4)
        )
        self._form = QFormLayout(self)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.setContentsMargins(0, 0, 0, 0)
        for name, widget in (
            ("Corpus", self.corpus),
            ("", self.reading),
            ("Field", self.field),
            ("Hold out", self.held_out),
            ("Start from", self.base),
            ("Model", self.model),
            ("Merge by", self.score),
            ("Add", self.add),
            ("Size", self.vocab_size),
            ("Special tokens", self.special_tokens),
            ("Splitting", self.split),
            ("Pattern", self.pattern),
            ("Digits", self.split_digits),
            ("Alphabet", self.alphabet),
            ("Normalizers", self._normalizing),
            ("Minimum count", self.min_count),
            ("Longest token", self.max_length),
        ):
            widget.setAccessibleName(name or widget.accessibleName())
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, widget.sizePolicy().verticalPolicy())
            self._form.addRow(title := label(name, "muted"), widget)
            for each in (title, widget):
                each.setToolTip(tip(_HINTS.get(name, "")))
        self._bind()
        self.base.chosen.connect(self._follow_base)
        for signal in (self._options.changed, self.corpus.changed, workspace.tokenizers_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _bind(self) -> None:
        options = self._options
        bind(options, "corpus", self.corpus)
        bind(options, "held_out", self.held_out)
        self.corpus.field_chosen.connect(lambda field: options.change(field=field))
        self.model.chosen.connect(self._follow_model)
        self.add.valueChanged.connect(self._follow_add)
        bind(options, "training.score", self.score)
        bind(options, "training.split_digits", self.split_digits)
        bind(options, "base", self.base)
        bind(options, "own_pattern", self.pattern)
        bind(options, "training.vocab_size", self.vocab_size)
        bind(options, "training.special_tokens", self.special_tokens, WORDS)
        bind(options, "training.split", self.split)
        bind(options, "training.alphabet", self.alphabet)
        bind(options, "training.min_count", self.min_count)
        bind(options, "training.max_token_length", self.max_length, ZERO_IS_NONE)
        for name, box in self.normalizers.items():
            membership = Conversion(partial(self._normalizers_with, name), partial(_is_among, name))
            bind(options, "training.normalize", box, membership)

    def _normalizers_with(self, name: str, wanted: bool) -> tuple[str, ...]:
        chosen = self._options.value.training.normalize
        return tuple(each for each in NORMALIZERS if (wanted if each == name else each in chosen))

    def _base(self) -> Tokenizer | None:
        entry = self._workspace.opened.find(self._options.value.base)
        return entry.tokenizer if entry else None

    def _follow_base(self) -> None:
        if base := self._base():
            training = replace(
                self._options.value.training,
                vocab_size=base.vocab_size + _FIRST_ADDED,
                special_tokens=(),
            )
            self._options.change(training=training)

    def _follow_model(self, model: ModelName) -> None:
        self._options.change(training=with_model(self._options.value.training, model))

    def _follow_add(self, number: int) -> None:
        """Size is the option that is kept, and Add is another way to set it."""
        if base := self._base():
            first_size = size_with_special_tokens(base, self._options.value.training)
            self._options.change_at("training.vocab_size", first_size + number)

    def _refresh(self) -> None:
        bases = {each.name: each.handle for each in self._workspace.opened if each.tokenizer.bpe}
        self.base.set_options({"Nothing – a new vocabulary": ""} | bases)
        training, base = self._options.value.training, self._base()
        self.corpus.show_field(self._options.value.field)
        self.field.setText(self._options.value.field)
        self.model.show_value(training.model)
        self.split.set_options(_SPLITS[training.model])
        added = training.tokens_to_learn(size_with_special_tokens(base, training)) if base else 0
        if added != self.add.value():
            with QSignalBlocker(self.add):
                self.add.setValue(added)
        self._show_rows(training, is_new=base is None)

    def _show_rows(self, training: TrainingOptions, *, is_new: bool) -> None:
        shown: dict[QWidget, bool] = {
            self.reading: bool(self.corpus.paths),
            self.field: bool(self.corpus.paths and self.field.text()),
            self.add: not is_new,
            self.score: is_new and training.model == "wordpiece",
            self.alphabet: is_new and training.model == "bpe",
            self.pattern: is_new and training.split == OWN_PATTERN,
            **dict.fromkeys((self.model, self.split, self.split_digits, self._normalizing), is_new),
        }
        for widget, is_shown in shown.items():
            self._form.setRowVisible(widget, is_shown)

    def chosen_corpus(self) -> Corpus:
        return self.corpus.corpus()

    def replay_options(self) -> ReplayOptions:
        held_out: Corpus | float = 0.1 if self._options.value.held_out == "tenth" else 0.0
        if self.held_out.paths:
            files = self.held_out.corpus()
            held_out = replace(files, field=files.field or self.chosen_corpus().field)
        return ReplayOptions(held_out, records_leaders=True)

    def training_options(self) -> TrainingOptions:
        chosen = self._options.value
        if base := self._base():
            return replace(chosen.training, model="bpe", score="count").continuing(base)
        if chosen.training.split == OWN_PATTERN:
            return replace(chosen.training, split=chosen.own_pattern)
        return chosen.training


def with_model(options: TrainingOptions, model: ModelName) -> TrainingOptions:
    """Choices that were the usual ones for the old model become the usual ones for the new."""
    if model == options.model:
        return options
    old_split, new_split = (next(iter(_SPLITS[each].values())) for each in (options.model, model))
    has_usual_tokens = options.special_tokens == _USUAL_SPECIAL_TOKENS[options.model]
    return replace(
        options,
        model=model,
        score="count",
        alphabet="bytes" if model == "bpe" else USUAL,
        split=new_split if options.split in (old_split, USUAL) else options.split,
        special_tokens=_USUAL_SPECIAL_TOKENS[model] if has_usual_tokens else options.special_tokens,
    )


def _is_among(name: str, names: tuple[str, ...]) -> bool:
    return name in names

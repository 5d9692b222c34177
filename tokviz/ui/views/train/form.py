"""What to train on, and how."""

from dataclasses import replace
from functools import partial
from typing import cast

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QSizePolicy, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.examples import examples
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.count_lists import read_count_list
from tokviz.engine.training.common.log import size_with_special_tokens
from tokviz.engine.training.common.options import (
    MODEL_TITLES,
    NORMALIZERS,
    ModelName,
    ReplayOptions,
    TrainingOptions,
)
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import WORDS, ZERO_IS_NONE, Conversion, bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.views.train import choices
from tokviz.ui.views.train.sources import SourcesBox
from tokviz.ui.widgets.controls import Choice, button, check_box, number_field
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label, tip
from tokviz.workspace.options import (
    LONGEST_KEPT,
    OWN_PATTERN,
    has_a_books_rules,
    with_usual_choices,
)

_FIRST_ADDED, _FIRST_MERGES = 1000, 10
_BOX_LINES = 6
_BOX_HINT = "Type or paste a corpus. If this is empty, Train fills it with the current text."
_COUNTS_HINT = "Each line of the corpus is a number and a word, which counts that many times."


class TrainingForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._options = workspace, workspace.options.train
        self.corpus = CorpusChoice(
            "",
            {
                "own": ReadyCorpus("The box below", lambda: [self._own_text]),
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
        self.sources = SourcesBox(workspace, self.corpus)
        self.superwords = number_field("Superwords", 0, 10**7, empty="none")
        self.lossless, self.base_split = check_box("Lose no text"), Choice("", choices.BASE_SPLITS)
        self.box = ExactField(workspace.theme, "Corpus box", _BOX_HINT)
        self.word_counts = check_box("Word counts, as in “5 low”", _COUNTS_HINT)
        self.stop_at = Choice("", choices.COUNTS_TOKENS)
        self.merges = number_field("Merges", 1, 10**7)
        self.end_of_word, self.ties = Choice("", choices.ENDS_OF_WORDS), Choice("", choices.TIES)
        self.estimate = Choice("", choices.ESTIMATES)
        self.more, self._is_unfolded = button("", self._fold, "link"), False
        self.field = QLineEdit(readOnly=True)
        self.reading = button("Reading options…", self.corpus.choose_reading, "link")
        self.usual = button("Take the textbook's rules off", self.take_usual_choices, "link")
        self.model = Choice("", {title: model for model, title in MODEL_TITLES.items()})
        self.score, self.add = Choice("", choices.SCORES), number_field("Add", 0, 10**7)
        self.split_digits = check_box("One token each")
        self.base = Choice("", {"Nothing": ""})  # of handles
        self.vocab_size = number_field("Size", 1, 10**7)
        self.special_tokens = QLineEdit(placeholderText="with spaces between")
        self.split, self.alphabet = Choice("", choices.SPLITS["bpe"]), Choice("", choices.ALPHABETS)
        self.pattern = QLineEdit()
        self.normalizers = {
            key: check_box(name)
            for key, name in zip(NORMALIZERS, choices.NORMALIZER_NAMES, strict=True)
        }
        self.min_count = number_field("Minimum count", 1, 10**9, empty="none")
        self.max_length = number_field("Longest token", 0, 10**6, empty="no limit")
        nfc, nfkc, lower, collapse = self.normalizers.values()
        self._normalizing = QWidget()
        self._normalizing.setLayout(
            column(row(nfc, nfkc, None), row(lower, None), row(collapse, None), spacing=4)
        )
        self._rare: tuple[QWidget, ...] = (
            self.ties,
            self.held_out,
            self.special_tokens,
            self.split_digits,
        )
        self._rare += (self.superwords, self.lossless, self.base_split)
        self._rare += (self._normalizing, self.min_count, self.max_length)
        self._lay_out()
        self._bind()
        self.base.chosen.connect(self._follow_base)
        for signal in (
            self._options.changed,
            self.corpus.changed,
            self.held_out.changed,
            self.sources.changed,
            workspace.tokenizers_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()
        workspace.theme.changed.connect(self._size_box)
        self._size_box()

    def _lay_out(self) -> None:
        self._form = QFormLayout(self)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.setContentsMargins(0, 0, 0, 0)
        for name, widget in (
            ("Corpus", self.corpus),
            ("", self.sources),
            ("", self.box),
            ("", self.word_counts),
            ("", self.usual),
            ("", self.reading),
            ("Field", self.field),
            ("Start from", self.base),
            ("Model", self.model),
            ("Merge by", self.score),
            ("Estimate by", self.estimate),
            ("Stop at", self.stop_at),
            ("Merges", self.merges),
            ("Add", self.add),
            ("Size", self.vocab_size),
            ("Alphabet", self.alphabet),
            ("End of word", self.end_of_word),
            ("Splitting", self.split),
            ("Pattern", self.pattern),
            ("Hold out", self.held_out),
            ("Superwords", self.superwords),
            ("", self.more),
            ("Lossless", self.lossless),
            ("New split", self.base_split),
            ("Ties", self.ties),
            ("Special tokens", self.special_tokens),
            ("Digits", self.split_digits),
            ("Normalizers", self._normalizing),
            ("Minimum count", self.min_count),
            ("Longest token", self.max_length),
        ):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, widget.sizePolicy().verticalPolicy())
            if not name:
                self._form.addRow(widget)
                continue
            self._form.addRow(label("", "muted"), widget)
            self._name_row(widget, name)

    def _name_row(self, widget: QWidget, name: str) -> None:
        title = cast(QLabel, self._form.labelForField(widget))
        title.setText(name)
        widget.setAccessibleName(name)
        for each in (title, widget):
            each.setToolTip(tip(choices.HINTS.get(name, "")))

    def _size_box(self) -> None:
        self.box.setFixedHeight(self.box.fontMetrics().lineSpacing() * _BOX_LINES + 16)

    def _fold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._refresh()

    def _bind(self) -> None:
        options = self._options
        bind(options, "own_text", self.box)
        bind(options, "training.word_counts", self.word_counts)
        bind(options, "training.end_of_word", self.end_of_word)
        bind(options, "training.ties", self.ties)
        bind(options, "training.estimate", self.estimate)
        counted = Conversion(lambda wanted: self.merges.value() if wanted else None, bool)
        self.merges.setValue(options.value.training.add or _FIRST_MERGES)
        bind(options, "training.add", self.stop_at, counted)
        self.merges.valueChanged.connect(lambda number: options.change_at("training.add", number))
        bind(options, "corpus", self.corpus)
        bind(options, "held_out", self.held_out)
        self.corpus.field_chosen.connect(lambda field: options.change(field=field))
        self.model.chosen.connect(self._follow_model)
        self.add.valueChanged.connect(self._follow_add)
        bind(options, "training.score", self.score)
        bind(options, "training.split_digits", self.split_digits)
        bind(options, "training.superwords", self.superwords)
        bind(options, "training.lossless", self.lossless)
        bind(options, "base_split", self.base_split)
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
                add=None,
            )
            self._options.change(training=training)

    def _follow_model(self, model: ModelName) -> None:
        self._options.change(training=choices.with_model(self._options.value.training, model))

    def _follow_add(self, number: int) -> None:
        """Sets Size from Add, since Size is the option that is kept."""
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
        self.split.set_options(choices.splits_for(training))
        is_unigram = training.model == "unigram"
        self.stop_at.set_options(
            choices.COUNTS_TOKENS_OF_UNIGRAM if is_unigram else choices.COUNTS_TOKENS
        )
        self._name_row(self.merges, "Tokens" if is_unigram else "Merges")
        with QSignalBlocker(self.merges):
            if training.add and training.add != self.merges.value():
                self.merges.setValue(training.add)
        added = training.tokens_to_learn(size_with_special_tokens(base, training)) if base else 0
        if added != self.add.value():
            with QSignalBlocker(self.add):
                self.add.setValue(added)
        self._show_rows(self.training_options(), is_new=base is None)

    def _show_rows(self, training: TrainingOptions, *, is_new: bool) -> None:
        chosen, is_bpe = self._options.value, is_new and training.model == "bpe"
        may_split = is_new and training.end_of_word != "separate"
        split = chosen.training.split if is_new else chosen.base_split
        has_sources = bool(self.sources.sources)
        folded = set(self._rare)
        if has_sources:  # their table needs the room
            folded -= {self.held_out, self.superwords}
            folded |= set() if training.word_counts else {self.word_counts, self.reading}
        applies: dict[QWidget, bool] = {
            **dict.fromkeys(self._rare, True),
            self.sources: has_sources,
            self.superwords: training.starts_from_bytes,
            self.lossless: training.model == "unigram" and training.estimate == "em",
            self.base_split: not is_new,
            self.box: self._uses_box,
            self.word_counts: is_new and self._may_be_counts,
            self.usual: not self._uses_box and has_a_books_rules(chosen),
            self.reading: bool(self.corpus.paths),
            self.field: bool(self.corpus.paths and self.field.text()),
            self.add: not is_new,
            self.merges: training.add is not None,
            self.vocab_size: training.add is None,
            self.score: training.model == "wordpiece",
            self.estimate: training.model == "unigram",
            self.ties: training.model != "unigram",
            self.alphabet: is_bpe,
            self.end_of_word: is_bpe and training.alphabet == "characters",
            self.pattern: (may_split or not is_new) and split == OWN_PATTERN,
            **dict.fromkeys((self.split, self.split_digits), may_split),
            **dict.fromkeys((self.model, self.stop_at, self._normalizing), is_new),
        }
        for widget, does in applies.items():
            self._form.setRowVisible(widget, does and (self._is_unfolded or widget not in folded))
        holds_out = bool(self.replay_options().held_out)
        in_use = choices.rare_choices(training, holds_out=holds_out, has_sources=has_sources)
        more = f"▸ More: {', '.join(in_use)}" if in_use else "▸ More options"
        self.more.setText("▾ Fewer options" if self._is_unfolded else more)

    @property
    def _may_be_counts(self) -> bool:
        return bool(self.corpus.paths) or self._options.value.corpus != "samples"

    @property
    def takes_counts_for_text(self) -> bool:
        """True if the box holds a list such as "5 low", and is not to be read as one."""
        chosen = self._options.value
        if not self._uses_box or self._base() or chosen.training.word_counts:
            return False
        try:
            return len(read_count_list(chosen.own_text)) > 1
        except TokvizError:
            return False

    @property
    def _uses_box(self) -> bool:
        return self._options.value.corpus == "own" and not self.corpus.paths

    @property
    def _own_text(self) -> str:
        return self._options.value.own_text or self._workspace.text

    def take_usual_choices(self) -> None:
        self._options.set(with_usual_choices(self._options.value))

    def forget_files(self) -> None:
        for choice in (self.corpus, self.held_out):
            choice.show_value(choice.value)

    def fill_box(self) -> None:
        """Copies a short corpus into the box, so that it stays when another text is tried."""
        if self._uses_box and len(self._own_text) <= LONGEST_KEPT:
            self._options.change(own_text=self._own_text)

    def chosen_corpus(self) -> Corpus:
        return replace(self.corpus.corpus(), by_source=bool(self.corpus.paths))

    def replay_options(self) -> ReplayOptions:
        held_out: Corpus | float = 0.1 if self._options.value.held_out == "tenth" else 0.0
        if self.held_out.paths:
            held_out = self.held_out.corpus_like(self.corpus)
        return ReplayOptions(held_out, records_leaders=True)

    def training_options(self) -> TrainingOptions:
        """Returns the options to train with, without the choices whose rows do not apply."""
        chosen = self._options.value
        training = self.sources.applied_to(chosen.training)
        if base := self._base():
            plain = replace(training, model="bpe", score="count", add=None, word_counts=False)
            split = chosen.own_pattern if chosen.base_split == OWN_PATTERN else chosen.base_split
            return replace(plain.continuing(base), split=split)
        if training.add:
            training = replace(training, vocab_size=None)
        if training.split == OWN_PATTERN:
            training = replace(training, split=chosen.own_pattern)
        if training.alphabet != "characters":
            training = replace(training, end_of_word="glued")
        if training.end_of_word == "separate":
            training = replace(training, split="none", split_digits=False)
        if not training.starts_from_bytes:
            training = replace(training, superwords=0)
        if training.estimate == "counts":
            training = replace(training, lossless=False)
        return replace(training, word_counts=training.word_counts and self._may_be_counts)


def _is_among(name: str, names: tuple[str, ...]) -> bool:
    return name in names

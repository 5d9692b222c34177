"""What to train on, and how."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.examples import examples
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.options import NORMALIZERS, Alphabet, TrainingOptions
from tokviz.engine.training.run import ReplayOptions
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import WORDS, ZERO_IS_NONE, Conversion, bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.widgets.controls import Choice, check_box, number_field
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label, tip
from tokviz.workspace_file.options.train import OWN_PATTERN

_SPLITS = {
    "GPT-4": "gpt4",
    "GPT-2": "gpt2",
    "My own pattern": OWN_PATTERN,
    "None – merges cross spaces": "none",
}
_ALPHABETS: dict[str, Alphabet] = {
    "Bytes": "bytes",
    "Characters – words end in </w>, as in the textbooks": "characters",
}
_NORMALIZER_NAMES = ("NFC", "NFKC", "Lower case", "Collapse spaces")
_HINTS = {
    "JSON field": "The key that holds the text in each line of a JSON Lines file.",
    "Hold out": "Text that is measured and not trained on, to show how the merges carry over.",
    "Start from": "Keep all the ids of an open BPE vocabulary, and add new tokens after them.",
    "Size": "All tokens: the alphabet, the merges and the special tokens.",
    "Special tokens": "They get the last ids, and are never merged.",
    "Splitting": "Cuts the text into pieces first. No merge crosses a cut.",
    "Pattern": "A regular expression, each match of which is one piece.",
    "Alphabet": "The tokens that there are before any merge.",
    "Normalizers": "They change the text before it is split, so it may not decode back exactly.",
    "Minimum count": "Stop when no pair occurs this often.",
    "Longest token": "Pass over any pair that would make a longer token.",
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
        self.field = QLineEdit(placeholderText="text")
        self.base = Choice("", {"Nothing": ""})  # of handles
        self.vocab_size = number_field("Size", 1, 10**7)
        self.special_tokens = QLineEdit(placeholderText="with spaces between")
        self.split, self.alphabet = Choice("", _SPLITS), Choice("", _ALPHABETS)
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
        self._form.setContentsMargins(0, 0, 0, 0)
        for name, widget in (
            ("Corpus", self.corpus),
            ("JSON field", self.field),
            ("Hold out", self.held_out),
            ("Start from", self.base),
            ("Size", self.vocab_size),
            ("Special tokens", self.special_tokens),
            ("Splitting", self.split),
            ("Pattern", self.pattern),
            ("Alphabet", self.alphabet),
            ("Normalizers", self._normalizing),
            ("Minimum count", self.min_count),
            ("Longest token", self.max_length),
        ):
            widget.setAccessibleName(name)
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
        bind(options, "field", self.field)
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
                self._options.value.training, vocab_size=base.vocab_size + 1000, special_tokens=()
            )
            self._options.change(training=training)

    def _refresh(self) -> None:
        bases = {each.name: each.handle for each in self._workspace.opened if each.tokenizer.bpe}
        self.base.set_options({"Nothing – a new vocabulary": ""} | bases)
        new = self._base() is None
        for widget in (self.split, self.alphabet, self._normalizing):
            self._form.setRowVisible(widget, new)
        self._form.setRowVisible(
            self.pattern, new and self._options.value.training.split == OWN_PATTERN
        )
        self._form.setRowVisible(self.field, bool(self.corpus.paths))

    def chosen_corpus(self) -> Corpus:
        return Corpus(self.corpus.sources(), self._options.value.field.strip() or None)

    def replay_options(self) -> ReplayOptions:
        held_out: Corpus | float = 0.1 if self._options.value.held_out == "tenth" else 0.0
        if self.held_out.paths:
            held_out = replace(self.chosen_corpus(), sources=self.held_out.sources())
        return ReplayOptions(held_out, records_leaders=True)

    def training_options(self) -> TrainingOptions:
        chosen = self._options.value
        if base := self._base():
            return chosen.training.continuing(base)
        if chosen.training.split == OWN_PATTERN:
            return replace(chosen.training, split=chosen.own_pattern)
        return chosen.training


def _is_among(name: str, names: tuple[str, ...]) -> bool:
    return name in names

"""What to train on, and how."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from tokviz.engine.models.bpe import BPE
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.examples import examples
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.options import NORMALIZERS, Alphabet, TrainingOptions
from tokviz.engine.training.run import ReplayOptions
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.corpus_choice import CorpusChoice
from tokviz.ui.views.shared.view import Control
from tokviz.ui.widgets.controls import Choice, number_field, switch
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label, tip

_OWN, _TENTH = "own", "A tenth of the corpus"
_SPLITS = {
    "GPT-4": "gpt4",
    "GPT-2": "gpt2",
    "My own pattern": _OWN,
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
    splitting_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.corpus = CorpusChoice(
            "",
            {
                "The current text": lambda: [workspace.text],
                "The bundled samples": lambda: list(examples().values()),
            },
        )
        self.held_out = CorpusChoice("", {"Nothing": list, _TENTH: list})
        self.field = QLineEdit(placeholderText="text")
        self.base = Choice("", {"Nothing": ""})  # a tokenizer's name
        self.vocab_size = number_field("Size", 1, 10**7, 1000)
        self.special_tokens = QLineEdit("<|endoftext|>", placeholderText="with spaces between")
        self.split, self.alphabet = Choice("", _SPLITS), Choice("", _ALPHABETS)
        self.pattern = QLineEdit(r" ?\w+| ?[^\w\s]+|\s+")
        self.normalizers = {
            key: switch(name, lambda _: self.splitting_changed.emit())
            for key, name in zip(NORMALIZERS, _NORMALIZER_NAMES, strict=True)
        }
        self.min_count = number_field("Minimum count", 1, 10**9, 1, empty="none")
        self.max_length = number_field("Longest token", 0, 10**6, 0, empty="no limit")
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
        self.base.chosen.connect(self._follow_base)
        for signal in (
            self.split.chosen,
            self.alphabet.chosen,
            self.pattern.textChanged,
            self.corpus.changed,
        ):
            signal.connect(self._update)
        workspace.tokenizers_changed.connect(self._list_bases)
        self._list_bases()

    def controls(self) -> dict[str, Control]:
        return {
            "corpus": self.corpus,
            "held_out": self.held_out,
            "field": self.field,
            "base": self.base,  # before the size and the special tokens, which it changes
            "vocab_size": self.vocab_size,
            "special_tokens": self.special_tokens,
            "split": self.split,
            "pattern": self.pattern,
            "alphabet": self.alphabet,
            **self.normalizers,
            "min_count": self.min_count,
            "max_token_length": self.max_length,
        }

    def _chosen_base(self) -> Tokenizer | None:
        return next((t for t in self._workspace.tokenizers if t.meta.name == self.base.value), None)

    def _list_bases(self) -> None:
        chosen = self.base.value
        names = [t.meta.name for t in self._workspace.tokenizers if isinstance(t.model, BPE)]
        self.base.set_options({"Nothing – a new vocabulary": ""} | {name: name for name in names})
        self.base.show_value(chosen if chosen in names else "")
        self._update()

    def _follow_base(self) -> None:
        if base := self._chosen_base():
            self.vocab_size.setValue(base.vocab_size + 1000)
            self.special_tokens.clear()
        self._update()

    def _update(self) -> None:
        new = not self.base.value
        for widget in (self.split, self.alphabet, self._normalizing):
            self._form.setRowVisible(widget, new)
        self._form.setRowVisible(self.pattern, new and self.split.value == _OWN)
        self._form.setRowVisible(self.field, bool(self.corpus.paths))
        self.splitting_changed.emit()

    def show_options(self, corpus: Corpus, options: TrainingOptions) -> None:
        """For a lesson's run."""
        own_text = corpus.sources == [self._workspace.text]
        self.corpus.choose("The current text" if own_text else "The bundled samples")
        self.base.choose("")
        self.vocab_size.setValue(options.vocab_size)
        self.special_tokens.clear()
        self.split.choose(options.split or "none")
        self.alphabet.choose(options.alphabet)
        self.held_out.choose("Nothing")
        self.min_count.setValue(options.min_count)
        self.max_length.setValue(options.max_token_length or 0)
        for key, control in self.normalizers.items():
            control.setChecked(key in options.normalize)

    def chosen_corpus(self) -> Corpus:
        return Corpus(self.corpus.sources(), self.field.text().strip() or None)

    def replay_options(self) -> ReplayOptions:
        held_out = Corpus(self.held_out.sources(), self.field.text().strip() or None)
        return ReplayOptions(held_out, self.held_out.name == _TENTH, records_leaders=True)

    def options(self) -> TrainingOptions:
        options = TrainingOptions(
            self.vocab_size.value(),
            base=self._chosen_base(),
            special_tokens=tuple(self.special_tokens.text().split()),
            min_count=self.min_count.value(),
            max_token_length=self.max_length.value() or None,
        )
        if options.base:
            return options
        split = self.pattern.text() if self.split.value == _OWN else self.split.value
        normalize = tuple(key for key, control in self.normalizers.items() if control.isChecked())
        return replace(options, split=split, alphabet=self.alphabet.value, normalize=normalize)

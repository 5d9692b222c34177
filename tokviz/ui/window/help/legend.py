"""Every mark that tokviz draws, drawn by the code that draws it in the views."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.labels import Label, label_of_bytes, label_of_text, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.common.untrained import untrained
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.cells import Cell, ListedCells
from tokviz.ui.tokens.chips import Mark
from tokviz.ui.tokens.rows import MARGIN, ChipRows
from tokviz.ui.widgets.dialogs import show_dialog
from tokviz.ui.widgets.layout import row, scrolling
from tokviz.ui.widgets.plain import label

_NO_WRAP = 10_000  # pixels


class Entry(NamedTuple):
    meaning: str
    tokens: Sequence[Label] = ()
    written: str = ""  # the mark as it stands in a file, or in a line of text
    mark: Mark = ""
    underlined: bool = False
    after_loss: bool = False


def _tokens(tokenizer: Tokenizer, text: str) -> list[Label]:
    return [labels_of(tokenizer)[each] for each in tokenizer.encode(text).ids.tolist()]


def _spelled(tokenizer: Tokenizer, spelling: str, meaning: str) -> Entry:
    return Entry(meaning, [labels_of(tokenizer).of_token(spelling, len(spelling))], spelling)


def legend() -> dict[str, list[Entry]]:
    starter = loading.load(None)
    wordpiece = untrained(TrainingOptions(None, model="wordpiece"))
    unigram = untrained(TrainingOptions(None, model="unigram"))
    characters = untrained(TrainingOptions(None, alphabet="characters"))
    word, special = _tokens(starter, " word"), _tokens(starter, "<|endoftext|>")
    fallback = [label_of_bytes(b"\xf0")]
    return {
        "In a token": [
            Entry("A space. It usually belongs to the word after it.", word),
            Entry("A line feed, a tab and a carriage return.", [*map(label_of_text, "\n\t\r")]),
            Entry(
                "Bytes in hex, each only a part of a character. The character stands above them.",
                _tokens(starter, "🦉"),
            ),
            Entry("A character that cannot be seen, by its code point.", [label_of_text("\u200b")]),
            Entry(
                "An accent or a vowel sign whose letter is in the token before.",
                [label_of_text("\u093e")],
            ),
            Entry("The token goes on, and is too long to show.", (), "…"),
        ],
        "As vocabulary files spell tokens, and as tokviz shows them": [
            _spelled(
                starter,
                "Ġthe",
                "Ġ is a space. GPT-2 and its heirs write each byte as a printable character.",
            ),
            _spelled(starter, "Ċ", "In the same way, Ċ is a line feed."),
            _spelled(starter, "Ã©", "And Ã© is the two bytes of é. The file is not damaged."),
            _spelled(unigram, "▁the", "▁ is a space in SentencePiece, as in T5 and Llama 2."),
            Entry(
                "One byte, which stands in where a character has no token: byte fallback.",
                fallback,
                "<0xF0>",
            ),
            _spelled(wordpiece, "##ing", "## continues a word in WordPiece, as in BERT."),
            _spelled(
                characters, "low</w>", "</w> ends a word in the first BPE. Some books write _."
            ),
        ],
        "Kinds of token": [
            Entry(
                "Colours only tell neighbours apart. They mean nothing else.",
                _tokens(starter, "strawberry"),
            ),
            Entry("A special token, which marks structure and is not ordinary text.", special),
            Entry(
                "Another added token. It is found by its spelling, before the text is split.",
                [label_of_bytes(b"<think>", "added")],
            ),
            Entry(
                "The unknown token. The vocabulary could not spell this text, so it is lost.",
                _tokens(wordpiece, "word"),
            ),
            Entry("An id that the vocabulary does not have.", [labels_of(starter)[99999]]),
            Entry("A red wedge: characters were dropped here.", word, after_loss=True),
            Entry("A dashed red edge: a finding is about this token.", word, mark="wrong"),
        ],
        "In a chat, a batch or a row of data": [
            Entry("Underlined: the model is trained to write this token.", word, underlined=True),
            Entry("Grey: padding, or a token that is not trained on.", word, mark="padding"),
            Entry("Dashed: the tokenizer added it, and not the text.", special, mark="inserted"),
            Entry("Amber: a special token that a message spells out.", special, mark="typed"),
        ],
        "Around the window": [
            Entry("A merge's rank: when it was learned. The lowest joins first.", (), "#12"),
            Entry("Between two symbols in Merges: no merge joins them.", (), "–"),
            Entry("After a tokenizer's name: it has not been saved.", (), "•"),
            Entry("In the status bar: a check has passed, or has failed.", (), "✓ ✗"),
            Entry("The two differ: a text and its decoding, two files, two tokenizers.", (), "≠"),
            Entry(
                "A hollow marker in a chart: the tokenizer loses text, which flatters it.", (), "○"
            ),
            Entry(
                "In an editor: a carriage return, NUL, U+2028, U+2029 and U+FEFF.",
                written="␍ ␀ ⏎ ⁋ ⌧",
            ),
            Entry(
                "In plain text, such as a terminal's: a token, and a byte in hex.",
                written=f"[{word[0]}] {fallback[0]}",
            ),
        ],
    }


class _EntryCells(ListedCells):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry.tokens, breaks_lines=False)
        self.is_running_text = len(entry.tokens) > 1  # so that a split character gets its bracket
        self._entry = entry

    def make(self, start: int, stop: int) -> list[Cell]:
        entry = self._entry
        return [
            cell._replace(mark=entry.mark, underlined=entry.underlined, after_loss=entry.after_loss)
            for cell in super().make(start, stop)
        ]


class _Sample(QWidget):
    def __init__(self, theme: Theme, entry: Entry) -> None:
        super().__init__()
        self.setAccessibleName(" ".join(map(str, entry.tokens)))
        self._rows = ChipRows(_EntryCells(entry), theme.look, _NO_WRAP)
        self._row = self._rows.at(0)
        last, height = self._row.boxes[-1], self._row.headroom + self._rows.height
        self.setFixedSize(QSize(round(last.x + last.width) + MARGIN, height + MARGIN))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._rows.paint(painter, self._row, self._row.headroom + MARGIN)


def _picture(theme: Theme, entry: Entry) -> QLayout:
    parts: list[QWidget] = []
    if entry.written:
        parts.append(label(entry.written))
        parts[0].setFont(theme.look.mono())
    if entry.written and entry.tokens:
        parts.append(label("is", "muted"))
    if entry.tokens:
        parts.append(_Sample(theme, entry))
    return row(*parts, None)


def show_legend(window: QWidget, theme: Theme) -> None:
    content, grid = QWidget(), QGridLayout()
    grid.setColumnStretch(1, 1)
    grid.setHorizontalSpacing(18)
    for title, entries in legend().items():
        heading = label(title, "strong")
        heading.setFont(theme.look.prose(14))
        heading.setContentsMargins(0, 12, 0, 2)
        grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
        for entry in entries:
            meaning, number = label(entry.meaning, wraps=True), grid.rowCount()
            meaning.setFont(theme.look.prose())
            grid.addLayout(_picture(theme, entry), number, 0)
            grid.addWidget(meaning, number, 1)
    content.setLayout(grid)
    show_dialog(window, "What the marks mean", scrolling(content), (860, 680))

"""Gets text into a Qt editor and out again unchanged."""

import re
from collections.abc import Iterator
from math import ceil

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QResizeEvent, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tokviz.engine.common.unicode import replace_surrogates
from tokviz.ui.state.theme import Theme
from tokviz.ui.widgets.clipboard import mime_data, text_of
from tokviz.ui.widgets.utf16 import Utf16

# Characters that Qt would drop or turn into line breaks, and the ones that it is shown instead.
_REAL, _PLACEHOLDERS = "\r\0\u2028\u2029\ufeff\ufffe\ufdd0\ufdd1", "␍␀⏎⁋⌧⍂⍰⍁"
_SHOW = str.maketrans(_REAL, _PLACEHOLDERS)
_RESTORE = str.maketrans(_PLACEHOLDERS + "\u2029", _REAL + "\n")
PLACEHOLDER_RUN = re.compile(f"([{_PLACEHOLDERS}]+)")
_MOST_LINES = 3
_LITERAL = QTextFormat.Property.UserProperty  # set on a placeholder that is itself in the text


def insert_exact(cursor: QTextCursor, text: str) -> None:
    """Replaces the selection with the text, with placeholders for what Qt would change."""
    literal = QTextCharFormat()
    literal.setProperty(_LITERAL, True)
    cursor.beginEditBlock()
    cursor.removeSelectedText()
    for number, part in enumerate(PLACEHOLDER_RUN.split(text)):
        cursor.insertText(part.translate(_SHOW), literal if number % 2 else QTextCharFormat())
    cursor.endEditBlock()


def read_exact(document: QTextDocument, first: int, last: int) -> Iterator[str]:
    """Yields the text between two of Qt's positions, with its placeholders restored."""
    cursor = QTextCursor(document)
    cursor.setPosition(first)
    cursor.setPosition(last, QTextCursor.MoveMode.KeepAnchor)
    shown, done = cursor.selectedText(), 0
    units = Utf16(shown)
    for match in re.finditer(f"[{_PLACEHOLDERS}]", shown):
        cursor.setPosition(first + units.units(match.end()))
        if cursor.charFormat().boolProperty(_LITERAL):
            yield shown[done : match.start()].translate(_RESTORE) + match[0]
            done = match.end()
    yield shown[done:].translate(_RESTORE)


def offer_paste(widget: QWidget | None, text: str) -> bool:
    """Offers a pasted text to a widget and those around it, if one has a method `take_paste`."""
    while widget and not widget.isWindow():
        if take := getattr(widget, "take_paste", None):
            return bool(take(text))
        widget = widget.parentWidget()
    return False


class ExactField(QPlainTextEdit):
    """A small editor for other texts, which keeps their characters as exactly."""

    edited = Signal()

    def __init__(self, theme: Theme, name: str, hint: str = "") -> None:
        super().__init__(placeholderText=hint, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setProperty("role", "field")
        self.setMinimumHeight(30)
        self._theme = theme
        self.textChanged.connect(self.edited)
        theme.changed.connect(self._restyle)
        self._restyle()

    @property
    def exact(self) -> str:
        document = self.document()
        return replace_surrogates("".join(read_exact(document, 0, document.characterCount() - 1)))[
            0
        ]

    def show_text(self, text: str) -> None:
        if text != self.exact:
            self.blockSignals(True)
            self.selectAll()
            insert_exact(self.textCursor(), text)
            self.moveCursor(QTextCursor.MoveOperation.Start)
            self.blockSignals(False)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if not offer_paste(self, text := text_of(source)):
            insert_exact(self.textCursor(), text)

    def createMimeDataFromSelection(self) -> QMimeData:
        cursor = self.textCursor()
        parts = read_exact(self.document(), cursor.selectionStart(), cursor.selectionEnd())
        return mime_data("".join(parts))

    def _restyle(self) -> None:
        self.setFont(self._theme.look.mono(13))
        self.viewport().setFont(self.font())  # the placeholder's, which does not always follow


class FittedField(ExactField):
    """A field as high as its text, up to a few lines."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(1)  # or the next line would show in the margin
        self.document().documentLayout().documentSizeChanged.connect(self._fit_lines)

    def _fit_lines(self) -> None:
        """Makes the box as high as its first lines, which a fallback font can make taller."""
        heights: list[float] = []
        block, layout = self.document().firstBlock(), self.document().documentLayout()
        while block.isValid() and len(heights) < _MOST_LINES:
            layout.blockBoundingRect(block)  # which lays it out
            heights += [
                block.layout().lineAt(n).height() for n in range(block.layout().lineCount())
            ]
            block = block.next()
        height = max(sum(heights[:_MOST_LINES]), self.fontMetrics().lineSpacing())
        margins = self.contentsMargins()
        around = margins.top() + margins.bottom() + 2 * self.document().documentMargin()
        self.setFixedHeight(ceil(height + around) + 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_lines()

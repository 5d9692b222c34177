"""HTML with tokens in it, for captions and exercises."""

from collections.abc import Callable
from math import ceil

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QPainter, QPixmap, QResizeEvent, QTextDocument
from PySide6.QtWidgets import QFrame, QSizePolicy, QTextBrowser

from tokviz.engine.tokenizer.labels import Label
from tokviz.report.style.colours import own_slot
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.chips import NEUTRAL, chips_for

_PICTURE = "\N{OBJECT REPLACEMENT CHARACTER}"  # stands for one in Qt's plain text
_SMALL = 16  # pixels. Text of this size shrinks no further
_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly


class RichText(QTextBrowser):
    """Asks for the height of its text. Where it gets less, it shrinks the text and then scrolls."""

    def __init__(self, theme: Theme, pixels: float, name: str) -> None:
        super().__init__()
        self._theme, self._usual_pixels, self._pixels = theme, pixels, pixels
        self._write: Callable[[], str] = str
        self._tokens: list[tuple[Label, int]] = []
        self.most_height, self._height, self._laid_out_in = 2**16, 0, (0, 0)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTextBrowser { background: transparent; border: none; padding: 0 }")
        self.setOpenLinks(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        theme.changed.connect(self._lay_out)

    def show_html(self, write: Callable[[], str]) -> None:
        """Shows what `write` returns. It draws tokens with `token`, and escapes other text."""
        self._write = write
        self._lay_out()

    def token(self, label: Label, *, is_plain: bool = False) -> str:
        self._tokens.append((label, NEUTRAL if is_plain else own_slot(label.id)))
        chips = chips_for(self._theme.look, self._pixels)
        size = f'width="{chips.width(label) + 2}" height="{chips.height}"'
        return f'<img src="token:{len(self._tokens) - 1}" {size} align="middle">'

    @property
    def words(self) -> str:
        """The text, with each token in brackets."""
        first, *rest = self.toPlainText().strip().split(_PICTURE)
        tokens = (
            f"[{label}]{after}" for (label, _), after in zip(self._tokens, rest, strict=False)
        )
        return first + "".join(tokens)

    def _picture(self, label: Label, slot: int) -> QPixmap:
        chips, ratio = chips_for(self._theme.look, self._pixels), self.devicePixelRatioF()
        picture = QPixmap(ceil((chips.width(label) + 2) * ratio), ceil(chips.height * ratio))
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            chips.paint(painter, 1, 0, label, slot)
        return picture

    def _typeset(self, pixels: float) -> QTextDocument:
        look, document = self._theme.look, QTextDocument(self)
        document.setDocumentMargin(0)
        document.setDefaultFont(look.prose(pixels))
        document.setDefaultStyleSheet(
            f"p, ul, ol {{ margin: 3px 0 }} a {{ color: {look.names['accent']} }}"
            f".muted {{ color: {look.names['muted']} }}"
        )
        self._pixels, self._tokens = pixels, []
        html = self._write()
        for number, token in enumerate(self._tokens):
            kind = QTextDocument.ResourceType.ImageResource
            document.addResource(kind, QUrl(f"token:{number}"), self._picture(*token))
        document.setHtml(html)
        document.setTextWidth(self.width())
        return document

    def _lay_out(self) -> None:
        for old in self.findChildren(QTextDocument, options=_DIRECT):
            old.deleteLater()
        for share in (1, 0.85, 0.7, 0.6, 0.5):
            document = self._typeset(self._usual_pixels * share)
            self._height = ceil(document.size().height()) + 2
            fits = self._height <= self.most_height and document.size().width() <= self.width()
            if fits or self._pixels * self._theme.look.zoom < _SMALL:
                break
        scrolled = self.verticalScrollBar().value()
        self.setDocument(document)
        self.verticalScrollBar().setValue(scrolled)
        self.setAccessibleDescription(self.words)
        self.updateGeometry()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._laid_out_in != (room := (self.width(), self.most_height)):
            self._laid_out_in = room  # a scroll bar that comes or goes changes neither
            self._lay_out()

    def sizeHint(self) -> QSize:
        return QSize(40, min(self._height, self.most_height))

    def minimumSizeHint(self) -> QSize:
        return QSize(40, 0)

"""One page of the manual."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from tokviz.ui.state.theme import Theme

_HTML_PICTURE = re.compile(r'<img src="([^"]+)"[^>]*?(?:alt="([^"]*)")?>')
_MARGIN = 12
_PICTURE = QTextDocument.ResourceType.ImageResource
_SMOOTH = Qt.TransformationMode.SmoothTransformation


def _anchor(heading: str) -> str:
    """Makes a heading's anchor as GitHub does: "What `diff` tells" is what-diff-tells."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


@contextmanager
def _laid_out_once(document: QTextDocument) -> Iterator[None]:
    """Puts layout off until the block ends. After each change, it would take seconds."""
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    yield
    cursor.endEditBlock()


class PageView(QTextBrowser):
    """Qt reads the Markdown. This adds the looks, pictures that fit, and links to headings."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page")
        self._theme = theme
        self.path = Path()
        theme.changed.connect(self._show_again)

    def show_page(self, path: Path, anchor: str = "") -> None:
        self.path, document = path, self.document()
        document.clear()
        document.setDefaultFont(self._theme.look.prose(14))
        document.setDocumentMargin(_MARGIN)
        document.setMarkdown(_HTML_PICTURE.sub(r"![\2](\1)", path.read_text("utf-8")))
        with _laid_out_once(document):
            self._style_blocks()
            self._style_tables()
        self._fit_pictures()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        for block in _blocks(document):
            if block.blockFormat().headingLevel() and _anchor(block.text()) == anchor:
                self.setTextCursor(QTextCursor(block))
                top = document.documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))
                break

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_pictures()

    def _show_again(self) -> None:
        bar = self.verticalScrollBar()
        share = bar.value() / max(bar.maximum(), 1)
        self.show_page(self.path)
        bar.setValue(round(share * bar.maximum()))

    def _parts(self) -> Iterator[QTextCursor]:
        """Yields a selection of each span that has one format."""
        for block in _blocks(self.document()):
            for part in block.textFormats():
                cursor = QTextCursor(block)
                cursor.setPosition(block.position() + part.start)
                cursor.setPosition(cursor.position() + part.length, QTextCursor.MoveMode.KeepAnchor)
                yield cursor

    def _style_blocks(self) -> None:
        look = self._theme.look
        for block in _blocks(self.document()):
            shape = block.blockFormat()
            if shape.headingLevel():
                shape.setTopMargin(18 * look.zoom)
                shape.setBottomMargin(6 * look.zoom)
            elif shape.hasProperty(shape.Property.BlockCodeFence):
                shape.setBackground(look.colour("neutral"))
                shape.setNonBreakableLines(False)
            elif not QTextCursor(block).currentTable():
                shape.setTopMargin((3 if block.textList() else 9) * look.zoom)
                shape.setBottomMargin(shape.topMargin())
            QTextCursor(block).setBlockFormat(shape)
        for cursor in self._parts():
            letters = cursor.charFormat()
            if letters.isAnchor():
                letters.setForeground(look.colour("accent"))
            if letters.fontFixedPitch() or cursor.blockFormat().hasProperty(
                letters.Property.BlockCodeFence
            ):
                letters.setFont(look.mono(13))
            cursor.setCharFormat(letters)

    def _style_tables(self) -> None:
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                shape = table.format()
                shape.setBorderCollapse(True)
                shape.setBorder(1)
                shape.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                shape.setBorderBrush(self._theme.look.colour("border"))
                shape.setCellPadding(5)
                shape.setTopMargin(6)
                shape.setBottomMargin(6)
                table.setFormat(shape)

    def _fit_pictures(self) -> None:
        """Scales the pictures, as Qt would let one overflow, or scale it coarsely."""
        room, ratio = self.viewport().width() - 2 * _MARGIN, self.devicePixelRatioF()
        for cursor in self._parts():
            shape, table = cursor.charFormat().toImageFormat(), cursor.currentTable()
            picture = QImage(str(self.path.parent / shape.name())) if shape.isValid() else QImage()
            if not picture.isNull():
                width = min(room // (table.columns() if table else 1) - _MARGIN, picture.width())
                scaled = picture.scaledToWidth(round(width * ratio), _SMOOTH)
                self.document().addResource(_PICTURE, QUrl(shape.name()), scaled)
                shape.setWidth(width)
                cursor.setCharFormat(shape)

"""The README and the pages under docs/, in a window of their own. It needs no network."""

import re
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QKeySequence,
    QShortcut,
)
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QWidget

from tokviz.engine.common.resources import manual_folder
from tokviz.ui.state.theme import Theme
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, splitter
from tokviz.ui.window.help.manual_page import PageView


def manual_pages() -> dict[Path, str]:
    """Returns each page and its title, in the order of the README's table."""
    folder = manual_folder()
    readme = folder / "README.md"
    listed = re.findall(
        r"^\| \[.*?\]\((docs/[\w-]+\.md)\)", readme.read_text("utf-8"), re.MULTILINE
    )
    pages = [*(folder / name for name in listed), *sorted(folder.glob("docs/*.md"))]
    return {readme: "Overview"} | {page: _title(page) for page in pages}


def _title(page: Path) -> str:
    return page.read_text("utf-8").partition("\n")[0].lstrip("# ")


class Manual(QDialog):
    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle("tokviz manual")
        self._titles = manual_pages()
        self._listed = list(self._titles)
        self._earlier: list[tuple[Path, int]] = []  # each page that was left, and how far down
        self.page, self.contents = PageView(theme), QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setSpacing(2)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.back = button("◂ Back", self._go_back)
        self._side = Card("Pages", self.search, self.contents)
        reading = Card("", self.page, controls=[self.back, button("Close", self.close)])
        self.setLayout(column(splitter({self._side: 24, reading: 76}, across=True), margin=10))
        self.resize(QSize(1040, 720).boundedTo(parent.screen().availableSize()))
        self.page.anchorClicked.connect(self._follow)
        self.contents.currentRowChanged.connect(self._choose)
        self.search.textChanged.connect(self._list_pages)
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        self._list_pages()

    def read(self, name: str) -> None:
        """Shows a page, whose `name` is its path from the README's folder."""
        self.show()
        self.raise_()
        self.activateWindow()
        self.search.clear()
        self._go(manual_folder() / name)
        self.page.setFocus()

    def _go(self, path: Path, anchor: str = "") -> None:
        if self.page.path in self._titles and (path != self.page.path or anchor):
            self._earlier.append((self.page.path, self.page.verticalScrollBar().value()))
        self._show(path, anchor)

    def _go_back(self) -> None:
        path, scrolled = self._earlier.pop()
        self._show(path)
        self.page.verticalScrollBar().setValue(scrolled)

    def _show(self, path: Path, anchor: str = "") -> None:
        self.page.show_page(path, anchor)
        self.back.setEnabled(bool(self._earlier))
        self.contents.setCurrentRow(self._listed.index(path) if path in self._listed else -1)

    def _follow(self, link: QUrl) -> None:
        if not link.isRelative():
            QDesktopServices.openUrl(link)
            return
        path = (self.page.path.parent / link.path()).resolve() if link.path() else self.page.path
        if path in self._titles:
            self._go(path, link.fragment())
        else:  # such as a picture, or an example of a saved page
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))

    def _choose(self, row: int) -> None:
        if row >= 0 and self._listed[row] != self.page.path:
            self._go(self._listed[row])
            self.page.find(self.search.text())

    def _list_pages(self) -> None:
        wanted = self.search.text().lower()
        self._listed = [p for p in self._titles if wanted in p.read_text("utf-8").lower()]
        self.contents.clear()
        self.contents.addItems([self._titles[path] for path in self._listed])
        self._side.note.setText("" if self._listed else "None has these words.")
        if wanted and self._listed:
            self._go(self.page.path if self.page.path in self._listed else self._listed[0])
            self.page.find(wanted)

    def _find_next(self) -> None:
        """Finds the words again in this page, and then in the next one that has them."""
        if self._listed and self.search.text() and not self.page.find(self.search.text()):
            self._go(self._listed[(self.contents.currentRow() + 1) % len(self._listed)])
            self.page.find(self.search.text())

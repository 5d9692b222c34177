"""The one way in which pictures and tables are copied and saved.

A widget says what it has, as in `offer_picture(self)`. It then has a right-click menu, and while
it is on screen the Edit menu lists it under its accessible name.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QAbstractScrollArea, QMenu, QProgressDialog, QTextEdit, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.report.table_formats import TABLE_FORMATS, TextTable
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets import clipboard, saving
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.pictures import PICTURE_KINDS, Painting, as_on_screen, picture

Render = Callable[[str, Callable[[bytes], None]], None]  # given a kind, and what takes the content
AddActions = Callable[[QMenu, QPoint], None]
_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly
_ROWS_BETWEEN_FRAMES = 2000


class _Cancelled(Exception):
    pass


def workspace_of(widget: QWidget) -> Workspace:
    """Returns the workspace of the window that the widget, or its dialog, is in."""
    while not (workspace := widget.findChild(Workspace, options=_DIRECT)):
        parent = widget.parentWidget()
        assert parent
        widget = parent
    return workspace


class Offer(QObject):
    """What one widget gives away. Nothing is made until it is asked for."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.widget = widget
        self.painting: Callable[[], Painting] | None = None
        self.table: Callable[[], TextTable] | None = None
        self.files: dict[str, Render] = {}  # by kind; these go before the painting and the table
        self.actions: list[AddActions] = []
        self.has_content: Callable[[], object] = lambda: True
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(self._pop_up)

    @property
    def name(self) -> str:
        return self.widget.accessibleName().partition(". ")[0] or "Picture"

    @property
    def has_picture(self) -> bool:
        return bool(self.painting) or "png" in self.files

    @property
    def kinds(self) -> list[str]:
        pictures = PICTURE_KINDS if self.painting else ()
        return list(dict.fromkeys([*pictures, *self.files, *(TABLE_FORMATS if self.table else ())]))

    def menu_at(self, point: QPoint) -> QMenu:
        menu = QMenu(self.widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if not self.has_content():
            return menu
        for add_actions in self.actions:
            add_actions(menu, point)
            menu.addSeparator()
        if self.has_picture:
            add_action(menu, "Copy picture", self.copy_picture)
        for kind, (title, _) in TABLE_FORMATS.items() if self.table else ():
            add_action(menu, f"Copy table as {title}", partial(self.copy_table, kind))
        if self.kinds:
            add_action(menu, "Save as…", self.save)
        return menu

    def _pop_up(self, point: QPoint) -> None:
        widget, menu = self.widget, self.menu_at(point)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            area = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
            menu.popup(area.mapToGlobal(point))

    def copy_picture(self) -> None:
        def copy(content: bytes, what: str) -> None:
            clipboard.copy_picture(content)
            self._tell(f"Copied {what}.")

        self._make("png", copy)

    def copy_table(self, kind: str) -> None:
        def copy(content: bytes, what: str) -> None:
            clipboard.copy(content.decode())
            self._tell(f"Copied {what} as {TABLE_FORMATS[kind].title}.")

        self._make(kind, copy)

    def save(self) -> None:
        name = "-".join(re.findall(r"\w+", self.name.lower()))
        if target := saving.choose_target(self.widget, name, " ".join(self.kinds)):
            path, kind = target
            workspace = workspace_of(self.widget)
            self._make(kind, lambda content, what: saving.write(workspace, path, content, what))

    def _tell(self, text: str) -> None:
        workspace_of(self.widget).notify(Notice(text, "info"))

    def _make(self, kind: str, take: Callable[[bytes, str], None]) -> None:
        """Makes the content of this kind, and gives it to `take` with words for what it holds."""
        workspace = workspace_of(self.widget)
        try:
            if not self.has_content():  # as when a job ended behind the file dialog
                raise TokvizError(f"“{self.name}” is empty now. Try again when it shows something.")
            if kind in self.files:
                self.files[kind](kind, lambda content: take(content, f"“{self.name}”"))
            elif kind in TABLE_FORMATS:
                take(*self._written_table(kind))
            else:
                assert self.painting
                size, paint, part = self.painting()
                content = picture(kind, size, paint, workspace.theme.look)
                take(content, f"a picture of {part or f'“{self.name}”'}")
        except TokvizError as error:
            workspace.report(error)
        except _Cancelled:
            workspace.notify(None)

    def _written_table(self, kind: str) -> tuple[bytes, str]:
        assert self.table
        table, count = self.table(), 0

        def rows() -> Iterator[Sequence[str]]:
            """Yields the rows and keeps the window answering, as a vocabulary takes seconds."""
            nonlocal count
            for count, row in enumerate(table.rows, 1):
                yield row
                if count % _ROWS_BETWEEN_FRAMES == 0:
                    progress.setLabelText(f"Writing row {count:,}…")
                    progress.show()
                    progress.setValue(count)
                    if progress.wasCanceled():
                        raise _Cancelled

        progress = QProgressDialog("", "Cancel", 0, 0, self.widget)
        progress.setWindowModality(Qt.WindowModality.WindowModal)
        try:
            text = TABLE_FORMATS[kind].write(table._replace(rows=rows()))
        finally:
            progress.reset()
            progress.deleteLater()
        return text.encode(), table.part or counted(count, "row")


def offer_of(widget: QWidget) -> Offer:
    return widget.findChild(Offer, options=_DIRECT) or Offer(widget)


def offer_picture(
    widget: QWidget,
    painting: Callable[[], Painting] | None = None,
    *,
    when: Callable[[], object] | None = None,
) -> None:
    """Offers a picture, by default of the widget as it is. `when` is false while it is empty."""
    offer = offer_of(widget)
    offer.painting = painting or partial(as_on_screen, widget)
    offer.has_content = when or offer.has_content


def offer_table(
    widget: QWidget, table: Callable[[], TextTable], *, when: Callable[[], object] | None = None
) -> None:
    offer = offer_of(widget)
    offer.table, offer.has_content = table, when or offer.has_content


def offer_files(
    widget: QWidget, kinds: str, render: Render, *, when: Callable[[], object] | None = None
) -> None:
    """Offers kinds of file that the widget makes by itself. Its "png" is what is copied."""
    offer = offer_of(widget)
    offer.files |= dict.fromkeys(kinds.split(), render)
    offer.has_content = when or offer.has_content


def offer_actions(widget: QWidget, add_actions: AddActions) -> None:
    """Adds more entries for the right-click menu, given the point that was clicked."""
    offer_of(widget).actions.append(add_actions)


def offer_text(page: QTextEdit) -> None:
    """Puts back Copy and Select all, since an offer replaces a page's own right-click menu."""

    def add_actions(menu: QMenu, point: QPoint) -> None:
        add_action(menu, "Copy", page.copy).setEnabled(page.textCursor().hasSelection())
        add_action(menu, "Select all", page.selectAll)

    offer_actions(page, add_actions)


def offers_on_screen(root: QWidget) -> list[Offer]:
    """Lists the offers that are visible and have content, the largest first."""
    offers = [
        offer
        for offer in root.findChildren(Offer)
        if offer.widget.isVisible()
        and offer.widget.window() is root.window()
        and offer.kinds
        and offer.has_content()
    ]
    return sorted(offers, key=lambda offer: -offer.widget.width() * offer.widget.height())

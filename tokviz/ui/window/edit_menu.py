"""The Edit menu: entries for what has the focus or is on screen, and the tokenizer's edits."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QLabel,
    QLineEdit,
    QMainWindow,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from tokviz.report.table_formats import TABLE_FORMATS
from tokviz.ui.editor.exact_text import offer_paste
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.table import Table
from tokviz.ui.views.inspect.view import InspectView
from tokviz.ui.views.shared.changes_dialog import ChangesDialog
from tokviz.ui.views.shared.prune_dialog import PruneDialog
from tokviz.ui.views.shared.setup_dialog import SetupDialog
from tokviz.ui.views.shared.token_edits import ask_for_tokens
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.export_actions import offers_on_screen
from tokviz.ui.widgets.plain import literal

_Editor = QLineEdit | QPlainTextEdit | QTextEdit
_Selectable = _Editor | Canvas | Table


class EditMenu(QMenu):
    def __init__(self, window: QMainWindow, workspace: Workspace) -> None:
        super().__init__("&Edit", window.menuBar())
        self._window, self._workspace = window, workspace
        self._focus: QWidget | None = None
        self._add_history()
        self.addSeparator()
        self._cut = add_action(self, "Cut", self._cut_selection, "Ctrl+X")
        self._copy = add_action(self, "Copy", self._copy_selection, "Ctrl+C")
        self._paste = add_action(self, "Paste", self._paste_text, "Ctrl+V")
        self._all = add_action(self, "Select all", self._select_all, "Ctrl+A")
        self.addSeparator()
        self._pictures, self._tables = self.addMenu("Copy &picture"), self.addMenu("Copy &table")
        self._files = self.addMenu("&Save picture or table")
        add_action(self, "Save view…", self._save_view, "Ctrl+E")
        self.addSeparator()
        self._add_finding()
        _add_tokenizer_edits(self, window, workspace)
        self.aboutToShow.connect(self._enable_what_applies)
        self.aboutToShow.connect(self._list_offers)
        self.aboutToHide.connect(self._enable_all)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def _add_history(self) -> None:
        workspace = self._workspace
        undo = add_action(self, "Undo the change of the text", workspace.undo, "Ctrl+Z")
        redo = add_action(self, "Redo it", workspace.redo, "Ctrl+Shift+Z Ctrl+Y")

        def refresh() -> None:
            undo.setEnabled(workspace.history.can_undo)
            redo.setEnabled(workspace.history.can_redo)

        workspace.document_changed.connect(refresh)
        workspace.tokenizers_changed.connect(refresh)
        refresh()

    def _add_finding(self) -> None:
        inspect = self._window.findChild(InspectView)
        assert inspect
        workspace, bar = self._workspace, inspect.tokens.find_bar

        def begin() -> None:
            """Opens the find bar, or in Vocabulary focuses that view's own search field."""
            workspace.show_view("vocabulary" if workspace.view == "vocabulary" else "inspect")
            if workspace.view == "inspect":
                bar.begin()

        def step(*, backwards: bool) -> None:
            workspace.show_view("inspect")
            bar.step(backwards=backwards)

        add_action(self, "Find…", begin, "Ctrl+F")
        add_action(self, "Find next", partial(step, backwards=False), "F3 Ctrl+G")
        add_action(self, "Find previous", partial(step, backwards=True), "Shift+F3 Ctrl+Shift+G")

    # The selection

    def _follow_focus(self, before: QWidget | None, now: QWidget | None) -> None:
        """Remembers the focused widget while the keyboard has moved the focus to the menu bar."""
        if not isinstance(now, QMenuBar):
            self._focus = None
        elif not isinstance(before, QMenu):
            self._focus = before

    @property
    def _target(self) -> QWidget | None:
        focus = self._focus or self._window.focusWidget()
        return focus.findChild(QLineEdit) if isinstance(focus, QAbstractSpinBox) else focus

    @property
    def _editor(self) -> _Editor | None:
        target = self._target
        return target if isinstance(target, _Editor) and not target.isReadOnly() else None

    def _cut_selection(self) -> None:
        if editor := self._editor:
            editor.cut()

    def _copy_selection(self) -> None:
        if isinstance(target := self._target, _Selectable):
            target.copy()
        elif isinstance(target, QLabel) and target.hasSelectedText():
            clipboard.copy(target.selectedText())

    def _paste_text(self) -> None:
        if editor := self._editor:
            editor.paste()
        else:
            offer_paste(self._target, clipboard.text_of(QGuiApplication.clipboard().mimeData()))

    def _select_all(self) -> None:
        if isinstance(target := self._target, _Selectable):
            target.selectAll()

    def _enable_what_applies(self) -> None:
        selected, editable = _has_selection(self._target), self._editor is not None
        self._cut.setEnabled(selected and editable)
        self._copy.setEnabled(selected)
        takes_paste = editable or self._workspace.view == "specials"
        self._paste.setEnabled(takes_paste and bool(QGuiApplication.clipboard().text()))
        self._all.setEnabled(isinstance(self._target, _Selectable))

    def _enable_all(self) -> None:
        """Enables every action again, so that its key works after the focus moves."""
        for action in (self._cut, self._copy, self._paste, self._all):
            action.setEnabled(True)

    # Pictures and tables

    def _list_offers(self) -> None:
        menus = (self._pictures, self._tables, self._files)
        for menu in menus:
            menu.clear()
        for offer in offers_on_screen(self._window):
            if offer.has_picture:
                add_action(self._pictures, offer.name, offer.copy_picture)
            if offer.table:
                for kind, (title, _) in TABLE_FORMATS.items():
                    text = f"{offer.name} as {title}"
                    add_action(self._tables, text, partial(offer.copy_table, kind))
                self._tables.addSeparator()
            add_action(self._files, f"{offer.name}…", offer.save)
        for menu in menus:
            menu.setEnabled(not menu.isEmpty())

    def _save_view(self) -> None:
        """Saves the picture or table that has the focus, or else the largest one."""
        offers = offers_on_screen(self._window)
        if chosen := [offer for offer in offers if offer.widget is self._target] or offers:
            chosen[0].save()
        else:
            self._workspace.notify(Notice("This view shows no picture or table yet.", "info"))


def _has_selection(widget: QWidget | None) -> bool:
    if isinstance(widget, QLineEdit | QLabel):
        return widget.hasSelectedText()
    if isinstance(widget, QPlainTextEdit | QTextEdit):
        return widget.textCursor().hasSelection()
    if isinstance(widget, Table):
        return bool(widget.selected_rows)
    return isinstance(widget, Canvas) and bool(widget.selection)


def _undo(workspace: Workspace) -> None:
    """Undoes an edit and says so, since most views show nothing of a role or a template."""
    entry = workspace.opened.current
    step = entry.steps[entry.tokenizer]
    workspace.opened.undo_edit()
    workspace.notify_all([], f"Undone: {step}")


def _redo(workspace: Workspace) -> None:
    workspace.opened.redo_edit()
    entry = workspace.opened.current
    workspace.notify_all([], f"Redone: {entry.steps[entry.tokenizer]}")


def _add_tokenizer_edits(menu: QMenu, window: QWidget, workspace: Workspace) -> None:
    opened = workspace.opened
    menu.addSeparator()
    undo = add_action(menu, "", partial(_undo, workspace), "Ctrl+Alt+Z")
    redo = add_action(menu, "", partial(_redo, workspace), "Ctrl+Alt+Shift+Z")
    add_action(menu, "Changes to the tokenizer…", lambda: ChangesDialog(window, workspace).open())
    menu.addSeparator()
    add_action(menu, "Roles, ends and template…", lambda: SetupDialog(window, workspace).open())
    for title, special in (("Add tokens…", False), ("Add special tokens…", True)):
        add_action(menu, title, partial(ask_for_tokens, window, workspace, special=special))
    add_action(menu, "Prune to a corpus…", lambda: PruneDialog(window, workspace).open())

    def refresh() -> None:
        entry = opened.current
        latest = entry.history[1:][-1:], entry.undone[-1:]
        for action, verb, versions in zip((undo, redo), ("Undo", "Redo"), latest, strict=True):
            step = f": {entry.steps[versions[0]][:60]}" if versions else ""
            action.setText(literal(f"{verb} the tokenizer's edit{step}"))
            action.setEnabled(bool(versions))

    workspace.tokenizers_changed.connect(refresh)
    refresh()

"""The Edit menu's entries for the current tokenizer."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.changes_dialog import ChangesDialog
from tokviz.ui.views.shared.prune_dialog import PruneDialog
from tokviz.ui.views.shared.setup_dialog import SetupDialog
from tokviz.ui.views.shared.token_edits import ask_for_tokens
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.plain import literal


def _undo(workspace: Workspace) -> None:
    """Says so, since most views show nothing of a role or a template."""
    entry = workspace.opened.current
    step = entry.steps[entry.tokenizer]
    workspace.opened.undo_edit()
    workspace.notify_all([], f"Undone: {step}")


def _redo(workspace: Workspace) -> None:
    workspace.opened.redo_edit()
    entry = workspace.opened.current
    workspace.notify_all([], f"Redone: {entry.steps[entry.tokenizer]}")


def add_tokenizer_edits(menu: QMenu, window: QWidget, workspace: Workspace) -> None:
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

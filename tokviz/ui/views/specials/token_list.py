"""All special and added tokens. Adding or removing one, or changing its flags, works on a copy."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QInputDialog

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.special_tokens import FLAGS, SpecialTokenEntry, special_entries
from tokviz.engine.editing.edits import with_token, with_tokens
from tokviz.engine.editing.renaming import renamed
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.setup_dialog import SetupDialog
from tokviz.ui.views.shared.token_edits import remove_token
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.controls import MenuButton, add_action, button
from tokviz.ui.widgets.folding import FoldingCard

_OPENS_FROM = 790  # pixels of the window's height


class TokenList(FoldingCard):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._tokenizer = workspace, workspace.tokenizer
        self.entries: list[SpecialTokenEntry] = []
        self._chosen = ""
        columns = [
            Column("Role", lambda row: self.entries[row].roles, 150),
            Column(
                "Token", lambda row: [labels_of(self._tokenizer)[self.entries[row].token.id]], 190
            ),
            Column("Id", lambda row: str(self.entries[row].token.id), 64, numeric=True),
            Column("Flags", lambda row: self.entries[row].flags, 130),
            Column("Declared in", self._declared, 0),
        ]
        self.table = Table(
            workspace.theme, "Special tokens", columns, "There are none. Press Add to make one."
        )
        self.flags = MenuButton(
            "Flags", {}, hint="Change how the selected token matches, in a copy."
        )
        self.add = button("Add…", self._ask, hint="Make a text or a token special, in a copy.")
        self.remove = button("Remove", self._remove, hint="Remove the selected token, in a copy.")
        self.rename = button("Rename…", self._rename, hint="Respell the selected token, in a copy.")
        self.roles = button(
            "Roles…",
            lambda: SetupDialog(self, workspace).open(),
            hint="Set the roles, what goes around a text, and the chat template.",
        )
        self.save = button("Save…", lambda: workspace.save_wanted.emit(workspace.tokenizer))
        self.undo = button("Undo", workspace.opened.undo_edit, hint="Take back the last change.")
        controls = [
            self.undo,
            self.save,
            self.flags,
            self.rename,
            self.remove,
            self.add,
            self.roles,
        ]
        super().__init__(
            workspace.theme, "Special tokens", self.table, opens_from=_OPENS_FROM, controls=controls
        )
        self._slot = workspace.jobs.slot_for_long_jobs()
        self.flags.entries.aboutToShow.connect(self._list_flags)
        self.table.rows_selected.connect(self._choose)
        WhenVisible(self, self._refresh, workspace.tokenizers_changed)

    def _declared(self, row: int) -> str:
        entry = self.entries[row]
        return "; ".join([*(f"≠ {each}" for each in entry.disagreements), ", ".join(entry.sources)])

    def _refresh(self) -> None:
        self._tokenizer = self._workspace.tokenizer
        self.entries = special_entries(self._tokenizer)
        self.table.set_count(len(self.entries))
        disagreements = sum(bool(entry.disagreements) for entry in self.entries)
        self.note.setText(
            f"{len(self.entries):,}"
            + (f", and the files disagree on {disagreements:,} (≠)" if disagreements else "")
        )
        self.undo.setVisible(self._workspace.opened.current.can_undo)
        self.save.setVisible(self._tokenizer.meta.edited and self._workspace.opened.current.unsaved)
        rows = [n for n, entry in enumerate(self.entries) if entry.token.content == self._chosen]
        self.table.select_rows(range(rows[0], rows[0] + 1) if rows else range(0))
        self._enable_for_a_token(bool(rows))

    def _enable_for_a_token(self, is_selected: bool) -> None:
        for control in (self.flags, self.rename, self.remove):
            control.setEnabled(is_selected)

    def _choose(self, rows: range) -> None:
        self._chosen = self.entries[rows[0]].token.content
        self._enable_for_a_token(True)

    def _remove(self) -> None:
        token = next(entry.token for entry in self.entries if entry.token.content == self._chosen)
        remove_token(self._workspace, self._slot, token.id)

    def _list_flags(self) -> None:
        token = next(entry.token for entry in self.entries if entry.token.content == self._chosen)
        self.flags.entries.clear()
        for flag in FLAGS:
            changed = replace(token, **{flag: not getattr(token, flag)})  # type: ignore[arg-type]
            add_action(
                self.flags.entries, flag, partial(self._put, changed), checked=getattr(token, flag)
            )

    def _ask(self) -> None:
        question = "The spelling of a new special token, or of a token to register as special:"
        text, accepted = QInputDialog.getText(self, "Add a special token", question)
        if accepted and text:
            self._chosen = self._workspace.cleaned(text)
            self._workspace.opened.edit(with_tokens(self._tokenizer, [self._chosen], special=True))

    def _rename(self) -> None:
        old, question = self._chosen, "The token's new spelling. Its id stays:"
        text, accepted = QInputDialog.getText(self, "Rename a token", question, text=old)
        new = self._workspace.cleaned(text)
        if not accepted or new == old:
            return
        try:
            changed = renamed(self._tokenizer, {old: new})
        except TokvizError as error:
            self._workspace.report(error)
        else:
            self._chosen = new
            self._workspace.opened.edit(changed, f"Rename {old}")

    def _put(self, token: AddedToken) -> None:
        self._chosen = token.content
        self._workspace.opened.edit(with_token(self._workspace.tokenizer, token))

"""Saves and exports tokenizers."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing.saving import Saved, save_tokenizer
from tokviz.engine.formats.write import exporting
from tokviz.engine.formats.write.exporting import FOLDER, cannot_hold, may_change_ids
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.jobs.outputs import Consent, Output, check_for_tokenizer
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared.setup_dialog import SetupDialog
from tokviz.ui.widgets import saving
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.plain import tip

_AS_FOLDER = "Model folder, for transformers (*)"
_AS_FILE = "tokenizer.json alone, without roles or template (*.json)"


class TokenizerSaving:
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        self._parent, self._workspace = parent, workspace

    def list_exports(self, menu: QMenu) -> None:
        """Lists the formats. One that cannot hold the tokenizer is greyed out, and says why."""
        tokenizer = self._workspace.tokenizer
        menu.clear()
        menu.setToolTipsVisible(True)
        for name in exporting.FORMAT_NAMES:
            kind = "model folder" if name == FOLDER else exporting.FORMATS[name].label
            if missing := cannot_hold(tokenizer, name):
                title = f"{kind} (cannot hold this one)"
            else:
                caution = " (may change ids)" if may_change_ids(tokenizer, name) else ""
                title = f"{kind}{caution}…"
            entry = add_action(menu, title, partial(self.choose_export, name))
            entry.setEnabled(not missing)
            entry.setToolTip(tip(f"The format cannot hold {missing}." if missing else ""))

    def choose_save(self, tokenizer: Tokenizer) -> None:
        """Asks where to save, and saves a folder unless the name or the kind asks for one file."""
        name, kinds = tokenizer.meta.name, f"{_AS_FOLDER};;{_AS_FILE}"
        if not (chosen := saving.choose_path(self._parent, f"Save {name}", name, kinds)):
            return
        path, kind = chosen
        if path.suffix.lower() == ".json":
            self.export(tokenizer, path, "tokenizer.json")
        elif kind == _AS_FILE:
            self.export(tokenizer, path.with_name(f"{path.name}.json"), "tokenizer.json")
        else:
            self.export(tokenizer, path, FOLDER)

    def choose_export(self, format_name: str, tokenizer: Tokenizer | None = None) -> None:
        tokenizer = tokenizer or self._workspace.tokenizer
        names = [] if format_name == FOLDER else [*exporting.FORMATS[format_name].writers]
        title = f"Save {tokenizer.meta.name} as {format_name}"
        if len(names) == 1:
            if path := self._choose_file(title, tokenizer.meta.name, Path(names[0]).suffix):
                self.export(tokenizer, path, format_name)
        elif folder := QFileDialog.getExistingDirectory(self._parent, title):
            self.export(tokenizer, Path(folder), format_name)

    def _choose_file(self, title: str, name: str, suffix: str) -> Path | None:
        if not (chosen := saving.choose_path(self._parent, title, name + suffix)):
            return None
        path = chosen[0]
        return path if path.suffix else path.with_suffix(suffix)

    def export(
        self,
        tokenizer: Tokenizer,
        path: Path,
        format_name: str,
        *,
        force: bool = False,
        consent: Consent = "nothing",
    ) -> None:
        workspace = self._workspace
        base = workspace.opened.ancestor_of(tokenizer)

        def done(saved: Saved) -> None:
            if not force and _is_kept_whole(tokenizer, format_name):
                workspace.opened.mark_saved(tokenizer)
            self._tell(tokenizer, base, path, format_name, saved.notes, saved.id_map)

        def failed(error: TokvizError) -> None:
            if isinstance(error, exporting.ChangedIds):
                anyway = partial(
                    self.export, tokenizer, path, format_name, force=True, consent=save.consent
                )
                workspace.notify(Notice(str(error), "error", ("Export anyway", anyway)))
            else:
                workspace.report(error)

        write = partial(save_tokenizer, tokenizer, path, format_name, base=base, force=force)
        output = Output(path, write, partial(check_for_tokenizer, path, format_name))
        save = saving.Save(workspace, output, done, failed, consent=consent)
        save.start()

    def _tell(
        self,
        tokenizer: Tokenizer,
        base: Tokenizer,
        path: Path,
        format_name: str,
        notes: list[str],
        id_map: Path | None,
    ) -> None:
        workspace = self._workspace
        saved = f"Saved {path}."
        if id_map:
            old = "it had before its edits" if base.meta.name == tokenizer.meta.name else ""
            saved += f" {id_map.name} maps its ids to those {old or f'of {base.meta.name}'}."
        if format_name != FOLDER or tokenizer.meta.roles.keys() & {"eos", "sep"}:
            workspace.notify_all(notes, saved)
            return
        advice = "It has no end token, which most models need. Set the roles, and save it again."
        action = ("Set roles…", lambda: SetupDialog(self._parent, workspace).open())
        workspace.notify(Notice("\n".join([saved, *notes, advice]), action=action))


def _is_kept_whole(tokenizer: Tokenizer, format_name: str) -> bool:
    """Tells whether the saved files hold all of it, so that closing it loses nothing.

    The smaller formats drop the pattern, the normalizer or the special tokens. Edits may also lie
    in the roles, the configs or the template, which only a folder holds.
    """
    meta = tokenizer.meta
    if format_name == "tokenizer.json":
        return not (meta.edited and (meta.configs or meta.chat_templates))
    return format_name == FOLDER

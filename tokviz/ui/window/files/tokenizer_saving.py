"""Saves and exports tokenizers."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QMenu, QMessageBox, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing.changes import has_other_ids
from tokviz.engine.formats.write import exporting
from tokviz.engine.formats.write.exporting import FOLDER, cannot_hold, may_change_ids
from tokviz.engine.saving.saving import Saved, save_tokenizer
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.embeddings import weights_beside
from tokviz.ui.jobs.outputs import Consent, Output, check_for_tokenizer
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared.setup_dialog import SetupDialog
from tokviz.ui.widgets import saving
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.dialogs import question_box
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
            self._save_folder(tokenizer, path)

    def choose_export(self, format_name: str, tokenizer: Tokenizer | None = None) -> None:
        tokenizer = tokenizer or self._workspace.tokenizer
        names = [] if format_name == FOLDER else [*exporting.FORMATS[format_name].writers]
        title = f"Save {tokenizer.meta.name} as {format_name}"
        if len(names) == 1:
            if path := self._choose_file(title, tokenizer.meta.name, Path(names[0]).suffix):
                self.export(tokenizer, path, format_name)
        elif folder := QFileDialog.getExistingDirectory(self._parent, title):
            if format_name == FOLDER:
                self._save_folder(tokenizer, Path(folder))
            else:
                self.export(tokenizer, Path(folder), format_name)

    def _save_folder(self, tokenizer: Tokenizer, path: Path) -> None:
        """Saves a model folder. If the base has weights, it offers to write them too."""
        base = self._workspace.opened.ancestor_of(tokenizer)
        weights = weights_beside(base)
        if weights and tokenizer is not base:
            box = question_box(self._parent, f"Save {tokenizer.meta.name} to {path}?", "Cancel")
            box.setInformativeText(
                f"With the weights of {base.meta.name}, the folder is a whole model. Kept tokens "
                "keep their rows, and new ones start from the mean of their pieces."
            )
            tick = QCheckBox("Write the weights too")
            tick.setChecked(has_other_ids(base, tokenizer))
            box.setCheckBox(tick)
            box.setDefaultButton(save := box.addButton("Save", QMessageBox.ButtonRole.AcceptRole))
            box.exec()
            box.deleteLater()
            if box.clickedButton() is not save:
                return
            self.export(tokenizer, path, FOLDER, weights=weights if tick.isChecked() else None)
        else:
            self.export(tokenizer, path, FOLDER)

    def _add_weights(self, tokenizer: Tokenizer, path: Path) -> None:
        """Asks where the base model is, and saves the same folder again with its weights."""
        title = "Choose the folder of the base model, with its safetensors"
        if chosen := QFileDialog.getExistingDirectory(self._parent, title):
            self.export(tokenizer, path, FOLDER, consent="own kind", weights=Path(chosen))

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
        weights: Path | None = None,
    ) -> None:
        workspace = self._workspace
        base = workspace.opened.ancestor_of(tokenizer)

        def done(saved: Saved) -> None:
            if not force and _is_kept_whole(tokenizer, format_name):
                workspace.opened.mark_saved(tokenizer)
            self._tell(tokenizer, path, format_name, saved, has_weights=bool(weights))

        def failed(error: TokvizError) -> None:
            if isinstance(error, exporting.ChangedIds):
                anyway = partial(
                    self.export,
                    tokenizer,
                    path,
                    format_name,
                    force=True,
                    consent=save.consent,
                    weights=weights,
                )
                workspace.notify(Notice(str(error), "error", ("Export anyway", anyway)))
            else:
                workspace.report(error)

        write = partial(
            save_tokenizer, tokenizer, path, format_name, base=base, force=force, weights=weights
        )
        output = Output(path, write, partial(check_for_tokenizer, path, format_name))
        save = saving.Save(workspace, output, done, failed, consent=consent)
        save.start()

    def _tell(
        self, tokenizer: Tokenizer, path: Path, format_name: str, saved: Saved, *, has_weights: bool
    ) -> None:
        workspace, done = self._workspace, f"Saved {path}."
        if has_weights:
            done = f"Saved {path}, with the weights."
        elif saved.id_map:
            is_namesake = saved.base_name in ("", tokenizer.meta.name)
            old = "it had before its edits" if is_namesake else f"of {saved.base_name}"
            done += f" {saved.id_map.name} maps its ids to those {old}."
        if format_name == FOLDER and not tokenizer.meta.roles.keys() & {"eos", "sep"}:
            advice = (
                "It has no end token, which most models need. Set the roles, and save it again."
            )
            action = ("Set roles…", lambda: SetupDialog(self._parent, workspace).open())
            workspace.notify(Notice("\n".join([done, *saved.notes, advice]), action=action))
        elif format_name == FOLDER and saved.id_map and not has_weights:
            add = ("Add the weights…", partial(self._add_weights, tokenizer, path))
            text = "\n".join([done, *saved.notes])
            workspace.notify(Notice(text, "caution" if saved.notes else "info", add))
        else:
            workspace.notify_all(saved.notes, done)


def _is_kept_whole(tokenizer: Tokenizer, format_name: str) -> bool:
    """Tells whether the saved files hold all of it, so that closing it loses nothing.

    The smaller formats drop the pattern, the normalizer or the special tokens. Edits may also lie
    in the roles, the configs or the template, which only a folder holds.
    """
    meta = tokenizer.meta
    if format_name == "tokenizer.json":
        return not (meta.edited and (meta.configs or meta.chat_templates))
    return format_name == FOLDER

"""Saves and exports tokenizers."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import exporting
from tokviz.engine.formats.folder_writer import save_folder
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared import saving
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.dialogs import ask
from tokviz.ui.window.file_jobs import FileJobs


class TokenizerSaving:
    def __init__(self, parent: QWidget, workspace: Workspace, jobs: FileJobs) -> None:
        self._parent, self._workspace, self._jobs = parent, workspace, jobs

    def list_exports(self, menu: QMenu) -> None:

        if menu.isEmpty():
            for name, target in exporting.FORMATS.items():
                add_action(menu, f"{target.label}…", partial(self.choose_export, name))

    def choose_save(self, tokenizer: Tokenizer) -> None:
        """An edited copy goes to a folder, as its changes may lie in the configs."""

        if not tokenizer.meta.edited:
            self.choose_export("tokenizer.json", tokenizer)
        elif chosen := QFileDialog.getSaveFileName(
            self._parent, "Name a new folder for the copy", tokenizer.meta.name
        )[0]:
            saved = partial(self._saved, tokenizer, Path(chosen))
            self._jobs.run("Saving the copy", save_folder, (tokenizer, Path(chosen)), saved)

    def _saved(self, tokenizer: Tokenizer | None, path: Path, notes: list[str]) -> None:
        if tokenizer:
            self._workspace.opened.mark_saved(tokenizer)
        self._workspace.notify_all(notes, f"Saved {path}.")

    def choose_export(self, format_name: str, tokenizer: Tokenizer | None = None) -> None:

        tokenizer = tokenizer or self._workspace.tokenizer
        names = exporting.FORMATS[format_name].writers
        title = f"Save {tokenizer.meta.name} as {format_name}"
        if len(names) == 1:
            suggested = tokenizer.meta.name + Path(next(iter(names))).suffix
            chosen = QFileDialog.getSaveFileName(self._parent, title, suggested)[0]
            if chosen and not Path(chosen).suffix:
                chosen = str(
                    saving.with_suffix(self._parent, Path(chosen), Path(suggested).suffix[1:]) or ""
                )
        else:
            chosen = QFileDialog.getExistingDirectory(self._parent, title)
            taken = [name for name in names if Path(chosen, name).exists()]
            if (
                chosen
                and taken
                and not ask(self._parent, f"Replace {' and '.join(taken)} there?", "Replace")
            ):
                return
        if chosen:
            self.export(tokenizer, Path(chosen), format_name)

    def export(
        self, tokenizer: Tokenizer, path: Path, format_name: str, *, force: bool = False
    ) -> None:

        workspace = self._workspace
        done = partial(self._saved, None if force else tokenizer, path)

        def failed(error: TokvizError) -> None:
            if isinstance(error, exporting.ChangedIds):
                anyway = partial(self.export, tokenizer, path, format_name, force=True)
                workspace.notify(Notice(str(error), "error", ("Export anyway", anyway)))
            else:
                workspace.report(error)

        save, arguments = partial(exporting.save, force=force), (tokenizer, path, format_name)
        self._jobs.run(f"Saving and checking {path.name}", save, arguments, done, on_error=failed)

"""Saves and opens workspace files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from tokviz.engine.files.output_kinds import WORKSPACE
from tokviz.ui.jobs.outputs import Output, check_for_own_kind
from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets import saving
from tokviz.ui.window.files.file_jobs import FileJobs
from tokviz.workspace.contents import SavedWorkspace
from tokviz.workspace.file import SUFFIX, read_workspace, write_workspace


class WorkspaceFiles:
    def __init__(self, parent: QWidget, workspace: Workspace, jobs: FileJobs) -> None:
        self._parent, self._workspace, self._jobs = parent, workspace, jobs

    def choose_save(self) -> None:
        if not (target := saving.choose_target(self._parent, "workspace", SUFFIX[1:])):
            return
        (path, _), work = target, self._workspace.as_saved()
        work = replace(work, tokenizers=[each._replace(unsaved=False) for each in work.tokenizers])

        def saved(notes: list[str]) -> None:
            for each in [] if notes else work.tokenizers:
                self._workspace.opened.mark_saved(each.tokenizer)
            settings.remember_source(str(path))
            self._workspace.notify_all(notes, f"Saved {path}.")

        check = partial(check_for_own_kind, path, WORKSPACE)
        output = Output(path, partial(write_workspace, work, path), check)
        saving.Save(self._workspace, output, saved).start()

    def choose_open(self) -> None:
        filters = f"Workspaces (*{SUFFIX});;All files (*)"
        if chosen := QFileDialog.getOpenFileName(self._parent, "Open a workspace", "", filters)[0]:
            self.open(Path(chosen))

    def open(self, path: Path) -> None:
        def opened(work: SavedWorkspace) -> None:
            settings.remember_source(str(path.absolute()))
            self.show(work)

        self.read(path, opened)

    def read(self, path: Path, then: Callable[[SavedWorkspace], None]) -> None:
        report = self._jobs.progress.show_progress
        self._jobs.run("Opening the workspace", read_workspace, (path,), then, on_progress=report)

    def show(self, work: SavedWorkspace, view: str | None = None) -> None:
        self._workspace.restore_choices(replace(work.choices, view=view or work.choices.view))
        self._workspace.restore_tokenizers(work)

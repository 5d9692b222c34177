"""Saves and opens workspace files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Notice
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.views.shared import saving
from tokviz.workspace_file.file import Choices, Work, read_work, write_work

if TYPE_CHECKING:
    from tokviz.ui.window.main_window import MainWindow

SUFFIX = ".tokviz"


class WorkspaceFiles:
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._workspace = window, window.workspace

    def work(self) -> Work:

        workspace, encoder = self._workspace, self._workspace.encoder
        choices = Choices(
            text=workspace.text,
            view=self._window.view_name,
            current=encoder.tokenizer.meta.name,
            add_special_tokens=encoder.add_special_tokens,
            specials=encoder.specials,
            inputs=workspace.diagnosis.inputs,
            options=self._window.view_options.values(),
        )
        return Work(
            choices, list(workspace.tokenizers), [each.meta.name for each in workspace.unsaved]
        )

    def choose_save(self) -> None:

        if not (target := saving.choose_target(self._window, "workspace", SUFFIX[1:])):
            return
        path, work = target[0], replace(self.work(), unsaved=[])

        def saved(notes: list[str]) -> None:
            for tokenizer in [] if notes else work.tokenizers:
                self._workspace.mark_saved(tokenizer)
            settings.remember_source(str(path))
            self._workspace.notify_all(notes, f"Saved {path}.")

        self._window.files.run("Saving the workspace", write_work, (work, path), saved)

    def choose_open(self) -> None:
        filters = f"Workspaces (*{SUFFIX});;All files (*)"
        if chosen := QFileDialog.getOpenFileName(self._window, "Open a workspace", "", filters)[0]:
            self.open(Path(chosen))

    def open(self, path: Path) -> None:
        def opened(work: Work) -> None:
            settings.remember_source(str(path.absolute()))
            self.show(work)

        self.read(path, opened)

    def read(self, path: Path, then: Callable[[Work], None]) -> None:

        files = self._window.files
        files.run(
            "Opening the workspace",
            read_work,
            (path,),
            then,
            on_progress=files.progress.show_progress,
        )

    def show(self, work: Work, view: str | None = None) -> None:
        self.show_choices(work.choices, view)
        self.show_tokenizers(work)

    def show_choices(self, choices: Choices, view: str | None) -> None:
        window, workspace = self._window, self._workspace
        window.lesson_player.end()
        workspace.set_text(choices.text)
        workspace.set_add_special_tokens(choices.add_special_tokens)
        workspace.set_specials(choices.specials)
        workspace.diagnosis.change(**vars(choices.inputs))
        window.show_view(view or (choices.view if choices.view in VIEWS else VIEWS[0]))

    def show_tokenizers(self, work: Work) -> None:
        """And the views' options, some of which name a tokenizer."""
        window, workspace = self._window, self._workspace
        workspace.replace_all(work.tokenizers, work.unsaved, work.choices.current)
        window.view_options.restore(work.choices.options)

        def download() -> None:
            for source in work.downloadable:
                window.files.open(source)

        if work.notes:
            workspace.notify(
                Notice(
                    "\n".join(work.notes),
                    action=("Download", download) if work.downloadable else None,
                )
            )

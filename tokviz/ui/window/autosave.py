"""Keeps the work from one launch to the next."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QTimer

from tokviz.engine.errors import TokvizError
from tokviz.engine.progress import Progress
from tokviz.engine.text.output_files import write_files
from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.state.jobs import Job
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.window.file_jobs import FileJobs
from tokviz.ui.window.workspace_files import WorkspaceFiles
from tokviz.workspace_file.contents import SavedWorkspace
from tokviz.workspace_file.file import SUFFIX, ChoicesRead, read_workspace, write_workspace

_KEEP_EVERY = 2000  # milliseconds, at most


def _kept(name: str) -> Path:

    return user_state_path("tokviz") / f"{name}{SUFFIX}"


def _copy_last_as(name: str) -> None:
    with suppress(OSError, TokvizError):
        write_files({_kept(name): _kept("last").read_bytes()})


class Autosave:
    """The last session is overwritten only by its own continuation. Otherwise it is set aside."""

    def __init__(
        self, workspace: Workspace, jobs: FileJobs, files: WorkspaceFiles, lessons: LessonPlayer
    ) -> None:
        self._workspace, self._jobs, self._files, self._lessons = workspace, jobs, files, lessons
        self._keeping = False  # only the program does; a window that a script opened does not
        self._owns_last = False  # whether the last session on disk is this work
        self._untouched: object = None  # the work as it was launched
        self._resuming = False
        self._slot = self._workspace.jobs.slot_for_short_jobs()
        self._timer = QTimer(workspace, singleShot=True, interval=_KEEP_EVERY)
        self._timer.timeout.connect(self._keep_now)

    def start(self, *, resume: bool, view: str | None = None) -> None:
        workspace, self._keeping, self._untouched = self._workspace, True, self._essence()
        if resume and _kept("last").exists():
            self._resume(view)
        for signal in (
            workspace.document_changed,
            workspace.tokenizers_changed,
            workspace.options.changed,
            workspace.view_changed,
        ):
            signal.connect(self._keep_soon)
        self._lessons.about_to_begin.connect(self._keep_now)

    # Earlier sessions

    def _resume(self, view: str | None) -> None:
        """The text comes back first, as the tokenizers may take seconds."""

        def advance(progress: Progress) -> None:
            self._jobs.progress.show_progress(progress)
            if isinstance(progress, ChoicesRead):
                self._workspace.restore_choices(
                    replace(progress.choices, view=view or progress.choices.view)
                )
                self._untouched = self._essence()

        def finish(work: SavedWorkspace) -> None:
            self._resuming, self._owns_last = False, not work.notes
            self._workspace.restore_tokenizers(work)

        def fail(error: TokvizError) -> None:
            self._resuming, self._owns_last = False, True
            _copy_last_as("unreadable")
            text = f"The last session is set aside as {_kept('unreadable')}. {error}"
            self._workspace.notify(Notice(text, "error"))

        self._resuming = True
        self._jobs.run(
            "Restoring the last session",
            read_workspace,
            (_kept("last"),),
            finish,
            on_progress=advance,
            on_error=fail,
        )

    def open_previous(self) -> None:
        """It changes places with the present one."""

        def show(work: SavedWorkspace) -> None:
            if self._owns_last:
                self._write("previous")
            self._owns_last = self._keeping and (self._owns_last or not work.notes)
            self._files.show(work)

        if (path := _kept("previous" if self._owns_last else "last")).exists():
            self._files.read(path, show)
        else:
            self._workspace.notify(Notice("There is no earlier session to reopen.", "info"))

    # The present one

    def _essence(self) -> object:
        return (
            self._workspace.text,
            list(self._workspace.tokenizers),
            self._workspace.options.specials.value,
        )

    def _take_over_last(self) -> bool:
        """Not until the work has changed."""
        if not self._owns_last and self._untouched not in (None, self._essence()):
            self._owns_last = True
            _copy_last_as("previous")
        return self._owns_last

    def _keep_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _keep_now(self) -> None:
        if self._resuming and self._jobs.busy:
            self._keep_soon()
        elif not self._lessons.isVisible() and self._take_over_last():  # a lesson is not the work
            arguments = (self._workspace.as_saved(), _kept("last"))
            self._slot.run(Job(write_workspace, arguments, lambda _: None, self._workspace.report))

    def _write(self, name: str) -> None:

        with suppress(TokvizError):
            write_workspace(self._workspace.as_saved(), _kept(name))

    def finish(self) -> None:
        self._timer.stop()
        if self._keeping and self._take_over_last():
            self._write("last")

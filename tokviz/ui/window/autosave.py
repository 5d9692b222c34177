"""Keeps the work and the layout from one launch to the next."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path
from PySide6.QtCore import QByteArray, QTimer
from PySide6.QtWidgets import QSplitter

from tokviz.engine.errors import TokvizError
from tokviz.engine.progress import Progress
from tokviz.engine.text.files import write_files
from tokviz.ui.state import settings
from tokviz.ui.state.jobs import Job
from tokviz.ui.state.workspace import Notice
from tokviz.ui.window.workspace_files import SUFFIX
from tokviz.workspace_file.file import Choices, Work, read_work, write_with, write_work

if TYPE_CHECKING:
    from tokviz.ui.window.main_window import MainWindow

_KEEP_EVERY = 2000  # milliseconds, at most


def _kept(name: str) -> Path:

    return user_state_path("tokviz") / f"{name}{SUFFIX}"


def _copy_last_as(name: str) -> None:
    with suppress(OSError, TokvizError):
        write_files({_kept(name): _kept("last").read_bytes()})


class Autosave:
    """The last session is overwritten only by its own continuation. Otherwise it is set aside."""

    def __init__(self, window: "MainWindow") -> None:
        self._window, self._workspace = window, window.workspace
        self._keeping = False  # only the program does; a window that a script opened does not
        self._owns_last = False  # whether the last session on disk is this work
        self._untouched: object = None  # the work as it was launched
        self._resuming = False
        self._worker = self._workspace.jobs.worker(stays=True)
        self._timer = QTimer(window, singleShot=True, interval=_KEEP_EVERY)
        self._timer.timeout.connect(self._keep_now)

    def start(self, *, resume: bool, view: str | None = None) -> None:
        self._keeping = True
        if isinstance(geometry := settings.store().value("layout/window"), QByteArray):
            self._window.restoreGeometry(geometry)
        for name in self._window.views:
            self.restore_layout(name)
        self._workspace.jobs.after_first_paint(partial(self._watch, resume, view))

    def _watch(self, resume: bool, view: str | None) -> None:
        window, workspace = self._window, self._workspace
        self._untouched = self._essence()
        if resume and _kept("last").exists():
            self._resume(view)
        for signal in (
            workspace.document_changed,
            workspace.tokenizers_changed,
            workspace.diagnosis.inputs_changed,
            window.view_options.changed,
            window.top_bar.tabs.currentChanged,
        ):
            signal.connect(self._keep_soon)
        window.lesson_player.about_to_begin.connect(self._keep_now)

    # Earlier sessions

    def _resume(self, view: str | None) -> None:
        """The text comes back first, as the tokenizers may take seconds."""

        window = self._window

        def advance(progress: Progress) -> None:
            window.files.progress.show_progress(progress)
            if isinstance(progress.detail, Choices):
                window.workspace_files.show_choices(progress.detail, view)
                self._untouched = self._essence()

        def finish(work: Work) -> None:
            self._resuming, self._owns_last = False, not work.notes
            window.workspace_files.show_tokenizers(work)

        def fail(error: TokvizError) -> None:
            self._resuming, self._owns_last = False, True
            _copy_last_as("unreadable")
            text = f"The last session is set aside as {_kept('unreadable')}. {error}"
            self._workspace.notify(Notice(text, "error"))

        self._resuming = True
        window.files.run(
            "Restoring the last session",
            read_work,
            (_kept("last"),),
            finish,
            on_progress=advance,
            on_error=fail,
        )

    def open_previous(self) -> None:
        """It changes places with the present one."""

        def show(work: Work) -> None:
            if self._owns_last:
                self._write("previous")
            self._owns_last = self._keeping and (self._owns_last or not work.notes)
            self._window.workspace_files.show(work)

        if (path := _kept("previous" if self._owns_last else "last")).exists():
            self._window.workspace_files.read(path, show)
        else:
            self._workspace.notify(Notice("There is no earlier session to reopen.", "info"))

    # The present one

    def _essence(self) -> object:
        return (
            self._workspace.text,
            list(self._workspace.tokenizers),
            self._workspace.diagnosis.inputs,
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

        window = self._window
        if self._resuming and window.files.busy:
            self._keep_soon()
        elif (
            not window.lesson_player.isVisible() and self._take_over_last()
        ):  # a lesson is not the work
            work = window.workspace_files.work()
            arguments = (replace(work, tokenizers=[]), _kept("last"))
            report = self._workspace.report
            self._worker.run(
                Job(write_with, arguments, lambda _: None, report, held=(work.tokenizers,))
            )

    def _write(self, name: str) -> None:

        with suppress(TokvizError):
            write_work(self._window.workspace_files.work(), _kept(name))

    def finish(self) -> None:
        self._timer.stop()
        if not self._keeping:
            return
        store = settings.store()
        store.setValue("layout/window", self._window.saveGeometry())
        for view in self._window.views:
            for key, splitter in self._splitters(view).items():
                store.setValue(key, splitter.saveState())
        if self._take_over_last():
            self._write("last")

    # The layout

    def _splitters(self, view: str) -> dict[str, QSplitter]:
        found = self._window.views[view].findChildren(QSplitter)
        return {f"layout/{view}-{number}": each for number, each in enumerate(found)}

    def restore_layout(self, view: str) -> None:
        for key, splitter in self._splitters(view).items() if self._keeping else ():
            if isinstance(state := settings.store().value(key), QByteArray):
                splitter.restoreState(state)

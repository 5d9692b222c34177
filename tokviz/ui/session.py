"""Saves and opens workspaces, and keeps the present one for the next launch."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QTimer
from PySide6.QtWidgets import QFileDialog, QSplitter

from tokviz.engine.errors import TokvizError
from tokviz.ui import settings
from tokviz.ui.jobs import Job
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets import saving
from tokviz.ui.workspace import Notice

if TYPE_CHECKING:
    from tokviz.engine.saved_work import Work
    from tokviz.ui.main_window import MainWindow

SUFFIX = ".tokviz"
_KEEP_EVERY = 2000  # milliseconds, at most


def _kept(name: str) -> Path:
    from platformdirs import user_state_path

    return user_state_path("tokviz") / f"{name}{SUFFIX}"


class Session:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._workspace = window, window.workspace
        self._keeping = False  # only the program does; a window that a script opened does not
        # The work as it was launched: empty until the first paint, and None once it has changed.
        self._fresh: tuple[object, ...] | None = None
        self._worker = self._workspace.jobs.worker(stays=True)
        self._timer = QTimer(window, singleShot=True, interval=_KEEP_EVERY)
        self._timer.timeout.connect(self._keep_now)

    def work(self) -> Work:
        from tokviz.engine.saved_work import Choices, Work

        workspace, encoder = self._workspace, self._workspace.encoder
        choices = Choices(
            text=workspace.text,
            view=self._window.view_name,
            current=encoder.tokenizer.meta.name,
            add_special_tokens=encoder.add_special_tokens,
            specials=encoder.specials,
            inputs=workspace.clinic.inputs,
            options=self._window.view_options.values(),
        )
        return Work(
            choices, list(workspace.tokenizers), [each.meta.name for each in workspace.unsaved]
        )

    def choose_save(self) -> None:
        from tokviz.engine.saved_work import write_work

        if target := saving.choose_target(self._window, "workspace", SUFFIX[1:]):
            done = partial(self._workspace.notify_all, success=f"Saved {target[0]}.")
            self._window.files.run(
                "Saving the workspace", write_work, (self.work(), target[0]), done
            )

    def choose_open(self) -> None:
        filters = f"Workspaces (*{SUFFIX});;All files (*)"
        if chosen := QFileDialog.getOpenFileName(self._window, "Open a workspace", "", filters)[0]:
            self.open(Path(chosen))

    def open_previous(self) -> None:
        if (path := _kept("previous" if self._fresh is None else "last")).exists():
            self.open(path)
        else:
            self._workspace.notify(Notice("There is no earlier session to reopen.", "info"))

    def open(self, path: Path, view: str | None = None) -> None:
        from tokviz.engine.saved_work import read_work

        self._window.files.run(
            "Opening the workspace", read_work, (path,), partial(self.show, view=view), reports=True
        )

    def show(self, work: Work, view: str | None = None) -> None:
        window, workspace, choices = self._window, self._workspace, work.choices
        window.guide.end()
        workspace.set_text(choices.text)
        workspace.set_add_special_tokens(choices.add_special_tokens)
        workspace.set_specials(choices.specials)
        workspace.replace_all(work.tokenizers, work.unsaved, choices.current)
        workspace.clinic.change(**vars(choices.inputs))
        window.view_options.restore(choices.options)
        window.show_view(view or (choices.view if choices.view in VIEWS else VIEWS[0]))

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

    # From one launch to the next

    def keep(self, *, resume: bool, view: str | None = None) -> None:
        window, workspace = self._window, self._workspace
        self._keeping = True
        if isinstance(geometry := settings.store().value("layout/window"), QByteArray):
            window.restoreGeometry(geometry)
        for name in window.views:
            self.restore_layout(name)
        self._fresh = ()
        workspace.jobs.after_first_paint(partial(self._begin_keeping, resume, view))

    def _begin_keeping(self, resume: bool, view: str | None) -> None:
        window, workspace = self._window, self._workspace
        self._fresh = self._essence()
        if resume and _kept("last").exists():
            self.open(_kept("last"), view)
        changes = (
            workspace.document_changed,
            workspace.tokenizers_changed,
            workspace.clinic.inputs_changed,
            window.view_options.changed,
            window.top_bar.tabs.currentChanged,
        )
        for signal in changes:
            signal.connect(self._keep_soon)

    def _essence(self) -> tuple[object, ...]:
        return self._workspace.text, list(self._workspace.tokenizers), self._workspace.clinic.inputs

    def _worth_keeping(self) -> bool:
        """Not until the work has changed. Then the last session becomes the previous one."""
        if self._fresh and self._fresh != self._essence():
            self._fresh = None
            with suppress(OSError):
                shutil.copyfile(_kept("last"), _kept("previous"))
        return self._fresh is None

    def _keep_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _keep_now(self) -> None:
        from tokviz.engine.saved_work import write_with

        # During a lesson, the user's own work is put aside.
        if self._window.guide.isVisible() or not self._worth_keeping():
            return
        work = self.work()
        arguments = (replace(work, tokenizers=[]), _kept("last"))
        self._worker.run(
            Job(
                write_with,
                arguments,
                lambda _: None,
                self._workspace.report,
                held=(work.tokenizers,),
            )
        )

    def _splitters(self, view: str) -> dict[str, QSplitter]:
        found = self._window.views[view].findChildren(QSplitter)
        return {f"layout/{view}-{number}": each for number, each in enumerate(found)}

    def restore_layout(self, view: str) -> None:
        for key, splitter in self._splitters(view).items() if self._keeping else ():
            if isinstance(state := settings.store().value(key), QByteArray):
                splitter.restoreState(state)

    def finish(self) -> None:
        from tokviz.engine.saved_work import write_work

        self._timer.stop()
        if not self._keeping:
            return
        store = settings.store()
        store.setValue("layout/window", self._window.saveGeometry())
        for key, splitter in (
            entry for view in self._window.views for entry in self._splitters(view).items()
        ):
            store.setValue(key, splitter.saveState())
        if self._worth_keeping():
            with suppress(TokvizError):
                write_work(self.work(), _kept("last"))

"""Asks where to save, and saves. Every output of the window goes through `Save`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.files.output_files import OutputExists, write_output
from tokviz.engine.files.output_kinds import BY_FORMAT
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.jobs.outputs import Consent, Output, OwnKindExists, check_for_own_kind
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets.dialogs import question_box


@dataclass
class Save:
    """Writes one output. If something is in its place, it asks, and on a yes writes again."""

    workspace: Workspace
    output: Output
    on_done: Callable[[Any], object] | None = None  # gets the result, and tells the user
    on_error: Callable[[TokvizError], None] | None = None
    in_background: bool = True
    consent: Consent = "nothing"

    def start(self) -> None:
        workspace, output = self.workspace, self.output
        workspace.notify(None)
        arguments = (workspace.inputs, self.consent)
        if self.in_background:
            job = Job(output.save, arguments, self._finish, self._fail, saves=output.path.name)
            workspace.jobs.save(job)
            return
        try:
            result = output.save(*arguments)
        except TokvizError as error:
            self._fail(error)
        else:
            self._finish(result)

    def _finish(self, result: object) -> None:
        if self.on_done:
            self.on_done(result)
        else:
            self.workspace.notify(Notice(f"Saved {self.output.path}.", "info"))

    def _fail(self, error: TokvizError) -> None:
        if isinstance(error, OutputExists):
            self._ask(error)
        else:
            self._report(error)

    def _report(self, error: TokvizError) -> None:
        """Shows the error, and again after any other save, whose "Saved" would take its place."""
        (self.on_error or self.workspace.report)(error)
        if self.workspace.jobs.saves:
            after_its_message = self.workspace.jobs.later(0, lambda: self._report(error))
            once = Qt.ConnectionType.SingleShotConnection
            self.workspace.jobs.saves_changed.connect(after_its_message.start, once)

    def _ask(self, obstacle: OutputExists) -> None:
        """Opens the question and returns at once, as a worker's answer is still being handled."""
        parent = QApplication.activeModalWidget() or cast(QWidget, self.workspace.parent())
        box = question_box(parent, obstacle.cause, "No")
        box.setIcon(QMessageBox.Icon.Warning)
        if obstacle.args[0].is_dir():
            box.setInformativeText(
                "Save there all the same? Any tokenizer, template and configs of its own are "
                "replaced for good. All other files stay."
            )
        elif self.output.path.is_dir():  # of several files, the error names only the first
            box.setInformativeText(
                "Replace it, and any other file there whose name this save needs? That cannot be "
                "undone."
            )
        else:
            box.setInformativeText("Replace it? That cannot be undone.")
        yes = box.addButton("Yes", QMessageBox.ButtonRole.AcceptRole)

        def follow_answer() -> None:
            if box.clickedButton() is yes:
                self.consent = "own kind" if isinstance(obstacle, OwnKindExists) else "anything"
                self.start()
            else:
                self.workspace.notify(Notice(f"Nothing was saved: {obstacle.cause}", "error"))

        box.finished.connect(follow_answer)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()


def choose_path(
    parent: QWidget, title: str, name: str, filters: str = ""
) -> tuple[Path, str] | None:
    """Gives the path and the chosen filter. It leaves any question about replacing to `Save`."""
    unasked = QFileDialog.Option.DontConfirmOverwrite
    chosen, described = QFileDialog.getSaveFileName(parent, title, name, filters, "", unasked)
    return (Path(chosen), described) if chosen else None


def choose_target(parent: QWidget, name: str, kinds: str) -> tuple[Path, str] | None:
    """Gives the path and the kind. `kinds` lists the suffixes to offer."""
    filters = {kind: f"{kind.upper()} (*.{kind})" for kind in kinds.split()}
    if not (chosen := choose_path(parent, "Save", name, ";;".join(filters.values()))):
        return None
    path, described = chosen
    if (suffix := path.suffix[1:].lower()) in filters:
        return path, suffix
    kind = next((k for k, text in filters.items() if text == described), next(iter(filters)))
    return path.with_name(f"{path.name}.{kind}"), kind


def save_as(
    parent: QWidget, workspace: Workspace, name: str, kinds: str, make: Callable[[str], bytes]
) -> None:
    """Asks where to save, and saves what `make` gives for the chosen kind."""
    if target := choose_target(parent, name, kinds):
        try:
            write(workspace, target[0], make(target[1]))
        except TokvizError as error:
            workspace.report(error)


def write(workspace: Workspace, path: Path, content: bytes, what: str = "") -> None:
    """Saves content that is ready, such as a picture, in the format of the path's suffix."""
    kind = BY_FORMAT[path.suffix[1:].lower()]
    output = Output(
        path, partial(write_output, path, content, kind), partial(check_for_own_kind, path, kind)
    )
    saved = Notice(f"Saved {what} as {path}." if what else f"Saved {path}.", "info")
    Save(workspace, output, lambda _: workspace.notify(saved), in_background=False).start()

"""Asks where to save, and saves."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFileDialog, QWidget

from tokviz.engine.errors import TokvizError
from tokviz.engine.inputs import recording_inputs
from tokviz.engine.text.output_files import write_output
from tokviz.engine.text.output_kinds import BY_FORMAT
from tokviz.processes.messages import keeping_inputs
from tokviz.ui.state.jobs import Job
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets.dialogs import ask


def choose_target(parent: QWidget, name: str, kinds: str) -> tuple[Path, str] | None:
    """`kinds` lists the suffixes to offer. Gives the path and the kind."""
    filters = {kind: f"{kind.upper()} (*.{kind})" for kind in kinds.split()}
    chosen, described = QFileDialog.getSaveFileName(
        parent, "Save", name, ";;".join(filters.values())
    )
    if not chosen:
        return None
    path, suffix = Path(chosen), Path(chosen).suffix[1:].lower()
    if suffix in filters:
        return path, suffix
    kind = next((k for k, text in filters.items() if text == described), next(iter(filters)))
    completed = with_suffix(parent, path, kind)
    return (completed, kind) if completed else None


def with_suffix(parent: QWidget, path: Path, kind: str) -> Path | None:
    """The dialog asked about the name without it, so an existing file needs asking about again."""
    path = path.with_name(f"{path.name}.{kind}")
    wanted = not path.exists() or ask(parent, f"{path.name} exists. Replace it?", "Replace")
    return path if wanted else None


def save_as(
    parent: QWidget, workspace: Workspace, name: str, kinds: str, make: Callable[[str], bytes]
) -> None:
    """`make` gives the content for the chosen kind."""
    if target := choose_target(parent, name, kinds):
        try:
            write(workspace, target[0], make(target[1]))
        except TokvizError as error:
            workspace.report(error)


def write(workspace: Workspace, path: Path, content: bytes, what: str = "") -> None:
    try:
        with recording_inputs(workspace.inputs):
            # The file dialog has asked about an existing file.
            write_output(path, content, BY_FORMAT[path.suffix[1:].lower()], overwrite=True)
        workspace.notify(Notice(f"Saved {what} as {path}." if what else f"Saved {path}.", "info"))
    except TokvizError as error:
        workspace.report(error)


def save_in_background(
    workspace: Workspace,
    path: Path,
    write: Callable[[], object],
    done: Callable[[Any], object],
    failed: Callable[[TokvizError], None] | None = None,
) -> None:
    """Has a worker call `write`, and gives its result to `done`."""
    workspace.notify(None)
    arguments = (workspace.inputs, write)
    workspace.jobs.save(
        Job(keeping_inputs, arguments, done, failed or workspace.report, saves=path.name)
    )

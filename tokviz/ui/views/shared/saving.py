"""Asks where to save, and turns drawings into PNG or SVG."""

from collections.abc import Callable
from math import ceil
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QWidget

from tokviz.engine.errors import TokvizError
from tokviz.engine.inputs import recording_inputs
from tokviz.engine.text.output_files import write_files
from tokviz.ui.state.theme import Look
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets.dialogs import ask

Paint = Callable[[QPainter], None]
_MARGIN = 12
_LONGEST_SIDE = 30_000  # Qt paints no further than 32,767 pixels


def picture(kind: str, size: QSizeF, paint: Paint, look: Look) -> bytes:

    area = QRectF(0, 0, ceil(size.width()) + 2 * _MARGIN, ceil(size.height()) + 2 * _MARGIN)
    output = QBuffer()
    output.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QImage | QSvgGenerator
    if kind == "svg":
        device = QSvgGenerator()
        device.setOutputDevice(output)
        device.setSize(area.size().toSize())
        device.setViewBox(area)
    else:
        ratio = min(2, _LONGEST_SIDE / max(area.width(), area.height()))
        device = QImage((area.size() * ratio).toSize(), QImage.Format.Format_RGB32)
        device.setDevicePixelRatio(ratio)
    with QPainter(device) as painter:
        painter.fillRect(area, look.colour("paper"))
        painter.translate(_MARGIN, _MARGIN)
        paint(painter)
    if isinstance(device, QImage):
        device.save(output, "PNG")  # type: ignore[call-overload]
    return bytes(output.data().data())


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


def write(workspace: Workspace, path: Path, content: bytes) -> None:
    try:
        with recording_inputs(workspace.inputs):
            write_files({path: content})
        workspace.notify(Notice(f"Saved {path}.", "info"))
    except TokvizError as error:
        workspace.report(error)

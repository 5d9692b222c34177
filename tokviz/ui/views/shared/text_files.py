"""Opens a text file in the window."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.files.decoding import WINDOW_BYTES, NotText, TextFile, read_text
from tokviz.engine.sources.loading import looks_like_text
from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared.reading_dialog import ENCODINGS
from tokviz.workspace.contents import OpenedFile

_AGAIN = "Choose the encoding…"


def choose(parent: QWidget, workspace: Workspace) -> None:
    if chosen := QFileDialog.getOpenFileName(parent, "Open text")[0]:
        open_text(parent, workspace, Path(chosen))


def open_text(
    parent: QWidget, workspace: Workspace, path: Path, encoding: str | None = None
) -> None:
    try:
        file = read_text(path, encoding, WINDOW_BYTES)
    except TokvizError as error:
        again = (_AGAIN, partial(choose_encoding, parent, workspace, path))
        workspace.notify(
            Notice(str(error), "error", again if encoding or isinstance(error, NotText) else None)
        )
    else:
        workspace.notify(None)
        show_text(parent, workspace, file)
        if looks_like_text(path):  # or it would be reopened as a tokenizer
            settings.remember_source(str(path.absolute()))


def show_text(parent: QWidget, workspace: Workspace, file: TextFile) -> None:
    path = Path(file.name)
    target = path.resolve()  # a link such as /dev/stdin may lead elsewhere at the next launch
    can_be_named = target.is_file() and not replace_surrogates(str(target))[1]
    workspace.set_text(file.text, OpenedFile(target, file.text, file.encoding, can_be_named))
    if file.note:
        again = (_AGAIN, partial(choose_encoding, parent, workspace, path))
        workspace.notify(Notice(file.note, action=again))


def choose_encoding(parent: QWidget, workspace: Workspace, path: Path) -> None:
    question = "Read the file as (choose or type a name):"
    encoding, accepted = QInputDialog.getItem(parent, "Text encoding", question, ENCODINGS)
    if accepted:
        open_text(parent, workspace, path, encoding.strip())

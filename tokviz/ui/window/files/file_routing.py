"""Sends a file that was dropped, or picked from the recent ones, to where its content belongs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QWidget

from tokviz.engine.audit.forms import holds_training_rows
from tokviz.engine.corpus.preview import is_data
from tokviz.engine.serving.bodies import pasted_body, small_text
from tokviz.engine.sources.loading import looks_like_text
from tokviz.lessons.reading import is_lesson
from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared import text_files
from tokviz.ui.window.files.tokenizer_opening import TokenizerOpening
from tokviz.ui.window.files.workspace_files import WorkspaceFiles
from tokviz.ui.window.view_stack import ViewStack
from tokviz.workspace.file import SUFFIX

if TYPE_CHECKING:
    from tokviz.ui.views.compression.view import CompressionView
    from tokviz.ui.views.data.view import DataView
    from tokviz.ui.views.specials.view import SpecialsView
    from tokviz.ui.views.train.view import TrainView

_OF_BODIES = (".json", ".jsonl", ".ndjson", ".txt", ".log", "")
_MOST_BODY_BYTES = 1_000_000  # so that the window need not parse a tokenizer.json to tell


class FileRouting:
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        stack: ViewStack,
        opening: TokenizerOpening,
        workspace_files: WorkspaceFiles,
        player: LessonPlayer,
    ) -> None:
        self._window, self._workspace, self._stack = window, workspace, stack
        self._opening, self._workspace_files = opening, workspace_files
        self._player = player

    def open(self, sources: Sequence[str | Path]) -> None:
        """Opens each source by its kind. Data files that come together are one corpus."""
        if self._open_bodies(sources):
            return
        data, has_own_corpus = [], self._workspace.view in ("data", "train")
        for source in sources:
            if (path := Path(source)).name.endswith(SUFFIX):
                self._workspace_files.open(path)
            elif is_lesson(path):
                self._player.open(path)
            elif is_data(path) or (has_own_corpus and looks_like_text(path)):
                data.append(path)
            elif looks_like_text(path):
                text_files.open_text(self._window, self._workspace, path)
            else:
                self._opening.open(source)
        if data:
            self._open_data(data)

    def _open_bodies(self, sources: Sequence[str | Path]) -> bool:
        """Opens one or two requests or responses in Specials, and there also a lone chat."""
        paths = [Path(each) for each in sources if Path(each).suffix.lower() in _OF_BODIES]
        if len(paths) != len(sources) or len(paths) not in (1, 2):
            return False
        texts = [small_text(path, most_bytes=_MOST_BODY_BYTES) for path in paths]
        kinds = {body and body.kind for body in map(pasted_body, texts)}
        is_wanted = self._workspace.view == "specials" or kinds & {"request", "response"}
        if None in kinds or not is_wanted:
            return False
        self._workspace.show_view("specials")
        return cast("SpecialsView", self._stack.view_named("specials")).take_paste(*texts)

    def _open_data(self, paths: list[Path]) -> None:
        """Opens data in the present view if that takes data, or else in the one that suits it."""
        name = self._workspace.view
        if name not in ("train", "compression", "data"):
            name = "data" if any(map(holds_training_rows, paths)) else "compression"
        self._workspace.show_view(name)
        view = self._stack.view_named(name)
        if name == "train":
            cast("TrainView", view).form.corpus.choose_paths(paths)
        elif name == "compression":
            cast("CompressionView", view).corpus.choose_paths(paths)
        else:
            cast("DataView", view).open(paths)

"""Opens a teacher's lesson, adds the view on show to one, and saves one as a web page."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.sources.locating import NotDownloaded
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.lessons.lesson import SUFFIX, Lesson, Source
from tokviz.lessons.reading import is_lesson
from tokviz.lessons.sources import Made
from tokviz.lessons.web_page import lesson_page, make_tokenizers
from tokviz.lessons.writing import add_page
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.lessons.pictures import picture_of
from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.lessons.view_options import page_on_show, training_on_show
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets import saving

_FILTER = f"Lessons (*{SUFFIX} *{SUFFIX}.yaml)"


class LessonFiles:
    def __init__(self, window: QWidget, workspace: Workspace, player: LessonPlayer) -> None:
        self._window, self._workspace, self._player = window, workspace, player
        self._last_added_to = Path(f"my{SUFFIX}")

    def choose_open(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open lesson", "", _FILTER)[0]:
            self._player.open(Path(name))

    def add_view(self) -> None:
        """Adds a page to the teacher's lesson that is playing, or else asks to which."""
        workspace, player = self._workspace, self._player
        try:
            page = page_on_show(workspace, player.stage.scene().step)
            tokenizers = self._tokenizers_on_show()
        except TokvizError as error:
            workspace.report(error)
            return
        if player.lesson and not player.is_bundled:
            path = player.lesson.path
        elif chosen := saving.choose_path(
            self._window, "Add to a lesson, or begin one", str(self._last_added_to), _FILTER
        ):
            path = chosen[0] if is_lesson(chosen[0]) else Path(f"{chosen[0]}{SUFFIX}")
        else:
            return

        def tell(number: int) -> None:
            self._last_added_to = path
            words = f"Added page {number} to {path}. Write its caption there, in any text editor."
            workspace.notify(
                Notice(words, "info", ("Play it", partial(player.open, path, number - 1)))
            )

        arguments = (path.absolute(), page, tokenizers)
        workspace.jobs.save(Job(add_page, arguments, tell, workspace.report, saves=path.name))

    def _tokenizers_on_show(self) -> list[Source | Tokenizer]:
        workspace, stage = self._workspace, self._player.stage
        entries = [workspace.opened.current]
        if workspace.view == "train":
            return [training_on_show(workspace.options.train.value)]
        if workspace.view in ("compare", "compression"):
            entries += [each for each in workspace.opened if each not in entries]
        return [stage.source_of(each) or each.tokenizer for each in entries]

    def choose_save_page(self) -> None:
        lesson = self._player.lesson
        assert lesson
        if target := saving.choose_target(self._window, lesson.path.name.partition(".")[0], "html"):
            self._save_page(lesson, target[0])

    def _save_page(self, lesson: Lesson, path: Path, allowed: str = "") -> None:
        workspace = self._workspace

        def write(made: dict[Source, Made]) -> None:
            try:
                saving.write(workspace, path, lesson_page(lesson, made, picture_of).encode())
            except TokvizError as error:
                workspace.report(error)

        def fail(error: TokvizError) -> None:
            if isinstance(error, NotDownloaded):
                action = ("Download", partial(self._save_page, lesson, path, error.args[0]))
                words = f"Nothing was saved. The lesson uses {error.args[0]}. Download it?"
                workspace.notify(Notice(words, action=action))
            else:
                workspace.report(error)

        def write_soon(made: dict[Source, Made]) -> None:
            """Waits until the worker's answer has been handled, as pictures need an event loop."""
            workspace.jobs.later(0, partial(write, made)).start()

        workspace.notify(None)
        job = Job(make_tokenizers, (lesson, {allowed}), write_soon, fail, saves=path.name)
        workspace.jobs.save(job)

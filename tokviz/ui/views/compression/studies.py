"""A study that is made again in the background whenever what it is of changes."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from tokviz.engine.errors import TokvizError
from tokviz.engine.progress import Progress
from tokviz.engine.text.corpus import Corpus
from tokviz.present.study import Study
from tokviz.ui.state.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.progress import ProgressLine


class LiveStudy(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._slot = workspace, workspace.jobs.slot_for_long_jobs()
        self.progress = ProgressLine(
            lambda: self._end(None, "Cancelled. Choose the text again to measure it.")
        )
        self.study: Study | None = None
        self.hint = ""
        self.numbers: tuple[int, ...] = ()

    def request(self, function: Callable[..., Study], corpus: Corpus) -> None:
        tokenizers = self._workspace.tokenizers
        if not self._slot.has_run(function, (tokenizers, corpus)):
            self.numbers = tuple(each.colour for each in self._workspace.opened)
            self._end(None, "Measuring…")
            self.progress.show_progress(Progress("Measuring"))
            self._slot.run(
                Job(
                    function,
                    (tokenizers, corpus),
                    self._end,
                    self._fail,
                    self.progress.show_progress,
                )
            )

    def forget(self) -> None:
        """So that the same files are read again."""
        self._slot.forget()

    def _fail(self, error: TokvizError) -> None:
        self._end(None, str(error))

    def _end(self, study: Study | None, hint: str = "") -> None:
        self._slot.cancel()
        self.study, self.hint = study, hint
        self.progress.hide()
        self.changed.emit()

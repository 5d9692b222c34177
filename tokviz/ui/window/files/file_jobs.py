"""Files are opened in the background, one after another, under one line of progress."""

from collections import deque
from collections.abc import Callable

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.progress import ProgressLine


class FileJobs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._slot = workspace.jobs.slot_for_long_jobs()
        self._queue: deque[tuple[str, Job]] = deque()
        self.progress = ProgressLine(self.cancel)
        self.progress.bar.setFixedWidth(110)

    @property
    def busy(self) -> bool:
        return self._slot.busy

    def cancel(self) -> None:
        self._queue.clear()
        self._slot.cancel()
        self.progress.hide()

    def _enqueue(self, title: str, job: Job) -> None:
        self._queue.append((title, job))
        if not self._slot.busy:
            self._workspace.notify(None)
            self._next()

    def run(
        self,
        title: str,
        function: Callable[..., object],
        arguments: tuple[object, ...],
        then: Callable[..., None],
        *,
        on_progress: Report | None = None,
        on_error: Callable[[TokvizError], None] | None = None,
    ) -> None:
        """Queues a job after whatever is being opened already."""
        handlers = self._then_next(then), self._then_next(on_error or self._workspace.report)
        self._enqueue(title, Job(function, arguments, *handlers, on_progress))

    def _next(self) -> None:
        if self._queue:
            title, job = self._queue.popleft()
            self.progress.show_progress(Progress(title))
            self._slot.run(job)
        else:
            self.progress.hide()

    def _then_next(self, handle: Callable[..., None]) -> Callable[[object], None]:
        def handler(result: object) -> None:
            self._next()
            handle(result)

        return handler

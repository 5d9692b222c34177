"""Work in the background. It runs in processes, as a busy Python thread makes the window stutter.

Whatever wants work done has a `JobSlot`, and the slots share two pools of processes. One process
stays, for the short jobs that follow typing. The others end when there is no more work. Saves
have a pool of their own, in which they wait for each other and for nothing else.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject, QTimer, Signal

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.ui.jobs.messages import Answer, Call, Crash, Done
from tokviz.ui.jobs.worker_process import WorkerProcess

_MOST_LONG_JOBS = 4  # at a time; more wait for their turn


@dataclass(frozen=True, eq=False)
class Job:
    """A call to run in a worker, with the handlers that get its outcome in the window."""

    function: Callable[..., object]
    arguments: tuple[object, ...]
    on_done: Callable[[Any], object]
    on_error: Callable[[TokvizError], None]
    on_progress: Report | None = None  # if given, the function is called with `report=`
    saves: str = ""  # the name of what it saves, if anything. Quitting waits for such a job


class _Pool:
    def __init__(self, owner: "Jobs", size: int, *, stays: bool) -> None:
        self._owner, self._size, self.stays = owner, size, stays
        self._waiting: list[Job] = []
        self._running: dict[WorkerProcess, Job] = {}
        self._idle: list[WorkerProcess] = []
        self._retiring: set[WorkerProcess] = set()  # that end with the job that they are running
        self.slots: WeakSet[JobSlot] = WeakSet()
        self.wanted: set[Job] = set()  # the jobs whose answers someone still waits for

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def add(self, job: Job) -> None:
        self.wanted.add(job)
        self._waiting.append(job)
        self._start_waiting_jobs()
        self._announce(job)

    def drop(self, job: Job, *, interrupt: bool) -> None:
        self.wanted.discard(job)
        if job in self._waiting:
            self._waiting.remove(job)
        if interrupt:
            for process in [each for each, running in self._running.items() if running is job]:
                self._end(process)
            self._start_waiting_jobs()
        self._announce(job)

    def _announce(self, job: Job) -> None:
        if job.saves:
            self._owner.saves_changed.emit()

    def shut_down(self) -> None:
        self.wanted.clear()
        self._waiting.clear()
        for process in [*self._running, *self._idle]:
            self._end(process)

    def retire_processes(self) -> None:
        """Ends each process once it is idle, so that the next job gets a new one."""
        self._retiring.update(self._running)
        for process in list(self._idle):
            self._end(process)

    def _end(self, process: WorkerProcess) -> None:
        self._retiring.discard(process)
        self._running.pop(process, None)
        if process in self._idle:
            self._idle.remove(process)
        process.end()

    def _start_waiting_jobs(self) -> None:
        while self._waiting and len(self._running) < self._size:
            process = self._idle.pop() if self._idle else WorkerProcess(self._owner, self._deliver)
            job = self._running[process] = self._waiting.pop(0)
            try:
                process.call(Call(job.function, job.arguments, bool(job.on_progress)))
            except Exception:  # it was never sent, and must not hold up the others for ever
                self.drop(job, interrupt=True)
                raise

    def _deliver(self, process: WorkerProcess, answer: Answer) -> None:
        job = self._running.get(process)
        if isinstance(answer, Progress):
            if job and job in self.wanted and job.on_progress:
                job.on_progress(answer)
            return
        is_wanted = (self.stays or self._waiting) and process not in self._retiring
        if isinstance(answer, Crash) or not is_wanted:
            self._end(process)
        else:
            del self._running[process]
            self._idle.append(process)
        self._start_waiting_jobs()
        if job and job in self.wanted:
            self.wanted.remove(job)
            self._announce(job)
            if isinstance(answer, Done):
                self._owner.inputs |= answer.inputs
                job.on_done(answer.result)
            else:
                job.on_error(answer)


class JobSlot:
    """Holds one job. Only the latest is ever answered, so no caller sees a stale result."""

    def __init__(self, pool: _Pool) -> None:
        self._pool = pool
        self._job: Job | None = None
        pool.slots.add(self)

    @property
    def busy(self) -> bool:
        return self._job in self._pool.wanted

    def run(self, job: Job) -> None:
        self.forget()
        self._job = job
        self._pool.add(job)

    def has_run(self, function: Callable[..., object], arguments: tuple[object, ...]) -> bool:
        """Tells whether the latest job, finished or not, is this call."""
        job = self._job
        return job is not None and (job.function, job.arguments) == (function, arguments)

    def forget(self) -> None:
        """Drops the job. A short one runs on unheard, so that its process keeps its tokenizers."""
        job, self._job = self._job, None
        if job:
            self._pool.drop(job, interrupt=not self._pool.stays)

    def release(self, closed: Collection[object]) -> None:
        """Forgets a finished job that was about one of these."""
        given = self._job.arguments if self._job and not self.busy else ()
        parts = [part for each in given for part in (each if isinstance(each, list) else [each])]
        if any(part is each for part in parts for each in closed):
            self._job = None

    def cancel(self) -> None:
        """Stops the job at once. It still counts as run, so it is not started again unasked."""
        if self._job:
            self._pool.drop(self._job, interrupt=True)


class Jobs(QObject):
    """The one owner of the window's child processes, and of its timers for work that is due."""

    saves_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.inputs: set[Path] = set()  # every file that a job has read
        self._short = _Pool(self, 1, stays=True)
        self._long = _Pool(self, _MOST_LONG_JOBS, stays=False)
        self._saving = _Pool(self, 1, stays=False)
        self._pools = (self._short, self._long, self._saving)

    def slot_for_short_jobs(self) -> JobSlot:
        return JobSlot(self._short)

    def slot_for_long_jobs(self) -> JobSlot:
        return JobSlot(self._long)

    def save(self, job: Job) -> None:
        """Runs a job that writes a file, after those that were asked for before it."""
        self._saving.add(job)

    @property
    def saves(self) -> list[str]:
        """The names of what is being saved, or is waiting to be."""
        return sorted(job.saves for pool in self._pools for job in pool.wanted if job.saves)

    def cancel_saves(self) -> None:
        for pool in self._pools:
            for job in [each for each in pool.wanted if each.saves]:
                pool.drop(job, interrupt=True)

    def release(self, closed: Collection[object]) -> None:
        """Lets go of closed tokenizers. Only a new worker is surely rid of them."""
        for pool in self._pools:
            for slot in list(pool.slots):
                slot.release(closed)
        self._short.retire_processes()

    def later(self, milliseconds: int, work: Callable[[], None]) -> QTimer:
        """Returns a timer to start when the work is due. Until it fires, the window is busy."""
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(work)
        return timer

    def in_turns(self, work: Iterator[object]) -> None:
        """Takes one step of the work between each two rounds of events."""

        def step() -> None:
            if next(work, StopIteration) is StopIteration:
                timer.deleteLater()
            else:
                timer.start()

        timer = self.later(1, step)
        timer.start()

    @property
    def busy(self) -> bool:
        due = any(timer.isActive() for timer in self.findChildren(QTimer))
        return due or any(pool.busy for pool in self._pools)

    def shut_down(self) -> None:
        for timer in self.findChildren(QTimer):
            timer.stop()
        for pool in self._pools:
            pool.shut_down()
        for process in self.findChildren(WorkerProcess):
            process.waitForFinished(3000)

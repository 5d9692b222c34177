"""The one owner of the window's child processes.

Long work runs in a process and not a thread, as a busy Python thread makes the window stutter.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, QTimer

from tokviz.engine.errors import TokvizError
from tokviz.engine.garbage import collection_paused
from tokviz.engine.progress import Report
from tokviz.processes.messages import HEADER, pack

_SENT_AT_ONCE = 2**18  # bytes
_FIRST_PAINT_MILLISECONDS = 30


class Crash(TokvizError):
    """A failure that is not the input's fault. The second argument holds the details."""

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Job:
    function: Callable[..., object]
    arguments: tuple[object, ...]
    on_done: Callable[[Any], object]
    on_error: Callable[[TokvizError], None]
    on_progress: Report | None = None  # if given, the function is called with `report=`
    # Leading arguments that stay in the process for later jobs, as a tokenizer is dear to send.
    held: tuple[object, ...] = ()


class Worker(QObject):
    """Runs one job at a time. A new job makes the one before it stale."""

    def __init__(self, parent: QObject, *, stays: bool) -> None:
        super().__init__(parent)
        self._stays = stays
        self._process: QProcess | None = None
        self._running: Job | None = None
        self._waiting: Job | None = None
        self._held: tuple[object, ...] = ()
        self._received = bytearray()
        self._unsent: Iterator[bytes] = iter(())

    @property
    def busy(self) -> bool:
        return self._running is not None

    def run(self, job: Job) -> None:
        if self._running and self._stays:
            self._waiting = job
            return
        if self._running:
            self.cancel()
        self._running = job
        self._process = self._process or self._start()
        held = None if job.held == self._held else job.held
        self._held = job.held
        parts = pack((job.function, job.arguments, held, bool(job.on_progress)))
        self._unsent = (
            part[at : at + _SENT_AT_ONCE]
            for part in parts
            for at in range(0, len(part), _SENT_AT_ONCE)
        )
        self._send_more()

    def _send_more(self) -> None:
        """A part at a time, as copying a few large vocabularies at once would make a pause."""
        while self._process and self._process.bytesToWrite() < _SENT_AT_ONCE:
            if not (part := next(self._unsent, None)):
                return
            self._process.write(part)

    def cancel(self) -> None:
        process, self._process = self._process, None
        self._running = self._waiting = None
        self._held = ()
        self._received = bytearray()
        if process:
            # Not waited for, as the system takes a while to free a large process's memory.
            process.readyReadStandardOutput.disconnect()
            process.bytesWritten.disconnect()
            process.errorOccurred.disconnect()
            process.finished.disconnect()
            process.finished.connect(process.deleteLater)
            process.kill()
            if process.state() == QProcess.ProcessState.NotRunning:
                process.deleteLater()

    def _start(self) -> QProcess:
        process = self._process = QProcess(self.parent())
        environment = QProcessEnvironment()
        for name, value in (os.environ | {"PYTHONPATH": _import_path()}).items():
            environment.insert(name, value)
        process.setProcessEnvironment(environment)
        process.readyReadStandardOutput.connect(self._read)
        process.bytesWritten.connect(self._send_more)
        process.finished.connect(self._died)
        process.errorOccurred.connect(self._died)
        # -P, or a folder called `tokenizers` in the working directory would be imported.
        process.start(sys.executable, ["-P", "-m", "tokviz.processes.worker"])
        return process

    def _read(self) -> None:
        assert self._process
        self._received += self._process.readAllStandardOutput().data()
        while len(self._received) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            with collection_paused():
                message = pickle.loads(memoryview(self._received)[HEADER.size : end])
            del self._received[:end]
            self._deliver(*message)

    def _deliver(self, kind: str, content: Any) -> None:
        job, newer = self._running, self._waiting
        assert job
        if kind == "progress":
            if job.on_progress and not newer:
                job.on_progress(content)
            return
        self._running = self._waiting = None
        if not self._stays:
            self.cancel()
        if newer:
            self.run(newer)
        elif kind == "done":
            job.on_done(content)
        elif kind == "failed":
            job.on_error(content)
        else:
            job.on_error(Crash("The work failed because of a fault in tokviz.", content))

    def _died(self) -> None:
        job, process = self._waiting or self._running, self._process
        details = bytes(process.readAllStandardError().data()) if process else b""
        self.cancel()
        if job:
            message = "The background process ended early, perhaps for lack of memory. Try again."
            job.on_error(Crash(message, details.decode(errors="replace")[-4000:]))


def _import_path() -> str:
    """Where this process finds its modules, which need not be installed."""
    package = os.path.dirname(sys.modules["tokviz"].__path__[0])  # noqa: PTH120
    return os.pathsep.join([*(each for each in sys.path[1:] if each), package])


class Jobs(QObject):
    def worker(self, *, stays: bool = False) -> Worker:
        """A process that `stays` finishes a stale job, and is then ready for the next at once."""
        return Worker(self, stays=stays)

    def later(self, milliseconds: int, work: Callable[[], None]) -> QTimer:
        """A timer to start whenever the work is due. Until it fires, the window counts as busy."""
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(work)
        return timer

    def after_first_paint(self, work: Callable[[], None]) -> None:
        """For what a launch can do without."""
        self.later(_FIRST_PAINT_MILLISECONDS, work).start()

    def postpone(self) -> None:
        """Makes all work that is due wait its full time again."""
        for timer in self.findChildren(QTimer):
            if timer.isActive():
                timer.start()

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
        timers, workers = self.findChildren(QTimer), self.findChildren(Worker)
        return any(timer.isActive() for timer in timers) or any(each.busy for each in workers)

    def shut_down(self) -> None:
        for timer in self.findChildren(QTimer):
            timer.stop()
        for each in self.findChildren(Worker):
            each.cancel()
        for process in self.findChildren(QProcess):
            process.waitForFinished(3000)

"""The window's end of one worker process."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment

from tokviz.engine.common.garbage import collection_paused
from tokviz.ui.jobs.messages import HEADER, Answer, Call, Crash, Sender

_SENT_AT_ONCE = 2**18  # bytes


class WorkerProcess(QProcess):
    def __init__(
        self, parent: QObject, on_answer: Callable[["WorkerProcess", Answer], None]
    ) -> None:
        super().__init__(parent)
        self._on_answer, self._sender = on_answer, Sender()
        self._received = bytearray()
        self._unsent: Iterator[bytes] = iter(())
        self._ended = False
        environment = QProcessEnvironment()
        for name, value in (os.environ | {"PYTHONPATH": _import_path()}).items():
            environment.insert(name, value)
        self.setProcessEnvironment(environment)
        self.readyReadStandardOutput.connect(self._read)
        self.bytesWritten.connect(self._send_more)
        self.finished.connect(self._report_death)
        self.finished.connect(self.deleteLater)
        self.errorOccurred.connect(self._report_death)

    def call(self, call: Call) -> None:
        parts = self._sender.pack(call)
        self._unsent = (
            part[at : at + _SENT_AT_ONCE]
            for part in parts
            for at in range(0, len(part), _SENT_AT_ONCE)
        )
        if self.state() == QProcess.ProcessState.NotRunning:
            # -P, or a folder called `tokenizers` in the working directory would be imported.
            self.start(sys.executable, ["-P", "-m", "tokviz.ui.jobs.worker"])
        self._send_more()

    def end(self) -> None:
        """Kills the process without waiting, as a large one's memory takes a while to free."""
        self._ended = True
        self.kill()

    def _send_more(self) -> None:
        """Sends the call a part at a time, as copying large vocabularies would make a pause."""
        while not self._ended and self.bytesToWrite() < _SENT_AT_ONCE:
            if not (part := next(self._unsent, None)):
                return
            self.write(part)

    def _read(self) -> None:
        self._received += self.readAllStandardOutput().data()
        while not self._ended and len(self._received) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            with collection_paused():
                answer = pickle.loads(memoryview(self._received)[HEADER.size : end])
            del self._received[:end]
            self._on_answer(self, answer)

    def _report_death(self) -> None:
        if not self._ended:
            details = bytes(self.readAllStandardError().data()).decode(errors="replace")
            message = "The background process ended early, perhaps for lack of memory. Try again."
            self._on_answer(self, Crash(message, details[-4000:]))


def _import_path() -> str:
    """Returns where this process finds its modules, which need not be installed."""
    package = os.path.dirname(sys.modules["tokviz"].__path__[0])  # noqa: PTH120
    return os.pathsep.join([*(each for each in sys.path[1:] if each), package])

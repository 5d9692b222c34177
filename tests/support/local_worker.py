"""Runs the window's jobs in the test's own process, which spares starting Python for each."""

import pickle
from collections import deque
from contextvars import Context
from functools import lru_cache
from unittest import mock

from PySide6.QtCore import QObject, QThread, QTimer

from tokviz.ui.jobs import messages, worker
from tokviz.ui.jobs.jobs import Jobs

_model_of = lru_cache(maxsize=16)(pickle.loads)


class LocalWorker(QObject):
    """Takes the place of a `WorkerProcess`.

    Calls and answers are pickled as they are for a process. While the test waits, the event loop
    starts each job, and delivers one answer in each of its rounds. A job that has begun cannot be
    stopped, so a test of that is marked `workers`.
    """

    def __init__(self, parent, on_answer):
        super().__init__(parent)
        self._on_answer, self._sender = on_answer, messages.Sender()
        self.is_running = True
        self._held = {}  # the tokenizers that this worker was sent
        self._request, self._answers = None, deque()
        self._next_round = QTimer(self, singleShot=True, interval=0)
        self._next_round.timeout.connect(self._step)

    def call(self, call):
        self._request = _without_header(self._sender.pack(call))
        self._next_round.start()

    def end(self):
        self.is_running = False
        self._next_round.stop()
        self._held.clear()
        self.deleteLater()

    def waitForFinished(self, _milliseconds):
        return True

    def _step(self):
        if not QThread.currentThread().loopLevel():  # a process is never done in one round either
            self._next_round.start()
            return
        if self._request:
            request, self._request = self._request, None
            with mock.patch.multiple(messages, _held=self._held, _hold=self._hold):
                Context().run(worker.answer_call, request, self._send)
            self._next_round.start()
            return
        answer = pickle.loads(self._answers.popleft())
        if self._answers:
            self._next_round.start()
        self._on_answer(self, answer)

    def _hold(self, number, build, content):
        """Most windows send the same model, which all workers share, with its caches."""
        self._held[number] = _model_of(content) if build is pickle.loads else build(content)
        return self._held[number]

    def _send(self, answer):
        self._answers.append(_without_header(messages.pack_answer(answer)))


def _without_header(parts):
    return b"".join(parts[1:])


def shorten_pauses(set_attribute):
    """The window waits for typing to pause before it works, which a test need not."""
    later = Jobs.later
    set_attribute(Jobs, "later", lambda self, pause, work: later(self, pause // 20, work))

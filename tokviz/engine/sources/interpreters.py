"""Puts questions to transformers in a child process, of this Python or of another.

Importing transformers takes seconds, so the child waits a moment for a further question.
"""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock, Thread, Timer
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted

SECONDS = 120.0  # for one answer; a first import from a network disk can take a minute
_IDLE_SECONDS = 10.0
_SCRIPT = Path(__file__).with_name("transformers_process.py")
_ANSWER = b'{"answer": '
_REMEDY = "Give the `python` of an environment in which `import transformers` works."


def find(python: str | os.PathLike[str]) -> str:
    """Finds the interpreter for a command, a path or an environment's folder.

    Links are not followed, as they make the environment.
    """
    path = os.path.expanduser(python)  # noqa: PTH111 - pathlib raises for unknown users
    candidates = (path, f"{path}/bin/python", f"{path}/Scripts/python.exe", f"{path}/python.exe")
    found = next(filter(None, map(shutil.which, candidates)), None) if path else None
    if found is None:
        raise TokvizError(f"There is no Python interpreter at {quoted(path, 300)}. {_REMEDY}")
    return str(Path(found).absolute())


def _environment(python: str | None, offline: bool) -> dict[str, str]:
    environment = os.environ | dict.fromkeys(("USE_TORCH", "USE_TF", "USE_FLAX"), "0")
    if offline:
        environment["HF_HUB_OFFLINE"] = "1"
    if python:  # or it would find our transformers before its own
        environment.pop("PYTHONPATH", None)
        environment.pop("PYTHONHOME", None)
    return environment


class _Child:
    def __init__(self, python: str | None, offline: bool) -> None:
        self.python, self.environment = python, _environment(python, offline)
        self._name = python or sys.executable
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `end`
        try:
            self.process = subprocess.Popen(
                [self._name, str(_SCRIPT)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=self.environment,
            )
        except OSError as error:
            self._log.close()
            raise TokvizError(f"Cannot run {self._name}: {error.strerror}. {_REMEDY}") from None
        self.idle = Timer(_IDLE_SECONDS, lambda: None)
        # A thread reads, since no platform-neutral read of a pipe can give up.
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                if line.startswith(_ANSWER) and line.endswith(b"\n"):  # wrappers print greetings
                    self._answers.put(line)
        self._answers.put(b"")

    def ask(self, request: Mapping[str, object]) -> dict[str, Any]:
        assert self.process.stdin
        with suppress(OSError):  # it has ended, which the lack of an answer will show
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        try:
            line = self._answers.get(timeout=SECONDS)
        except Empty:
            raise TokvizError(
                f"{self._name} gave no answer in {SECONDS:g} seconds, and was stopped. {_REMEDY}"
            ) from None
        if not line:
            raise TokvizError(f"{self._name} ended with no answer{self._last_words()}. {_REMEDY}")
        return dict(json.loads(line)["answer"])

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        errors = [line for line in lines if "Error: " in line] or lines
        return f": {quoted(errors[-1].strip(), 300)}" if errors else ""

    def end(self) -> None:
        assert self.process.stdin
        self.idle.cancel()
        self.process.kill()
        with suppress(OSError):
            self.process.stdin.close()
        self.process.wait()
        self._log.close()


_children: dict[int, _Child] = {}  # by our own id, as a fork must not share one
_lock = Lock()


@atexit.register
def end_child() -> None:
    if child := _children.pop(os.getpid(), None):
        child.end()


def _end_if_idle() -> None:
    if _lock.acquire(blocking=False):
        end_child()
        _lock.release()


def _child_for(python: str | None, offline: bool) -> _Child:
    child, wanted = _children.get(os.getpid()), (python, _environment(python, offline))
    if not child or child.process.poll() is not None or not _suits(child, *wanted):
        end_child()
        child = _children[os.getpid()] = _Child(python, offline)
    return child


def _suits(child: _Child, python: str | None, environment: Mapping[str, str]) -> bool:
    """Tells whether the child has this Python and these Hub settings, which it reads only once."""
    names = {name for name in (*environment, *child.environment) if name.startswith("HF_")}
    return child.python == python and all(
        environment.get(name) == child.environment.get(name) for name in names
    )


def ask(request: Mapping[str, object], python: str | None, *, offline: bool) -> dict[str, Any]:
    with _lock:
        child = _child_for(python, offline)
        child.idle.cancel()
        try:
            answer = child.ask(request)
        except BaseException:  # also after Ctrl+C, or its late answer would go to the next request
            end_child()
            raise
        child.idle = Timer(_IDLE_SECONDS, _end_if_idle)
        child.idle.daemon = True
        child.idle.start()
        return answer

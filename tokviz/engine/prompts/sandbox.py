"""Keeps one process for rendering templates, and starts another when a template kills it."""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock

from tokviz.engine.errors import TokvizError

SECONDS = 3.0
_processes: dict[int, subprocess.Popen[bytes]] = {}  # by our own id, as a fork must not share one
_lock = Lock()


class TemplateFailure(TokvizError):
    """Its arguments are the cause, and the line or None."""

    def __str__(self) -> str:
        cause, line = self.args
        place = f" at line {line}" if line else ""
        return (
            f"The chat template fails{place}: {cause.rstrip('.')}. Change the messages or the "
            "template."
        )


@atexit.register
def _stop() -> None:
    if process := _processes.pop(os.getpid(), None):
        process.kill()
        with suppress(OSError):
            process.communicate()


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TokvizError(f"A chat can hold only JSON's kinds of value, not {type(value).__name__}.")


def render(
    template: str, variables: Mapping[str, object], marks: tuple[str, str] = ("", "")
) -> str:
    request = {"template": template, "variables": variables, "marks": marks, "seconds": SECONDS}
    message, line = json.dumps(request, default=_plain).encode() + b"\n", b""
    with _lock:
        process = _processes.get(os.getpid())
        if process is None or process.poll() is not None:
            _stop()
            command = [sys.executable, "-P", str(Path(__file__).with_name("sandbox_process.py"))]
            process = _processes[os.getpid()] = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        assert process.stdin
        assert process.stdout
        try:
            with suppress(OSError):
                process.stdin.write(message)
                process.stdin.flush()
                line = process.stdout.readline()
        finally:
            if not line:  # also after Ctrl+C, or its late answer would go to the next request
                _stop()
    if not line:
        raise TemplateFailure(f"it was stopped at the limit of {SECONDS:g} seconds or 1 GB", None)
    answer = json.loads(line)
    if "error" in answer:
        raise TemplateFailure(answer["error"], answer["line"])
    return str(answer["text"])

"""Keeps one process for rendering templates, and starts another when a template kills it."""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Lock

from tokviz.engine.common.errors import TokvizError

SECONDS = 3.0  # of processor time, for one rendering
_processes: dict[int, subprocess.Popen[bytes]] = {}  # by our own id, as a fork must not share one
_lock = Lock()


class TemplateFailure(TokvizError):
    """A template failed on a chat. Its arguments are the cause, and the line or None."""

    def __str__(self) -> str:
        cause, line = self.args
        place = f" at line {line}" if line else ""
        return (
            f"The chat template fails{place}: {cause.rstrip('.!')}. Change the messages or the "
            "template."
        )


class TemplateStopped(TemplateFailure):
    """A template ran into a limit, so another try would be as slow."""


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


_ENCODER = json.JSONEncoder(default=_plain)


def as_json(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise TokvizError(f"A chat must be something that JSON can hold: {error}.") from None


def _process() -> subprocess.Popen[bytes]:
    process = _processes.get(os.getpid())
    if process is None or process.poll() is not None:
        _stop()
        command = [sys.executable, "-P", str(Path(__file__).with_name("sandbox_process.py"))]
        process = _processes[os.getpid()] = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    return process


def _exchange(message: bytes, count: int) -> list[bytes]:
    """Sends a request and returns the answers, which are fewer than `count` if the process died."""
    lines: list[bytes] = []
    with _lock:
        process = _process()
        assert process.stdin
        assert process.stdout
        try:
            with suppress(OSError):
                process.stdin.write(message)
                process.stdin.flush()
                lines = [line for line in islice(process.stdout, count) if line.endswith(b"\n")]
        finally:
            if len(lines) < count:  # also after Ctrl+C, or late answers go to the next request
                _stop()
    return lines


def render_all(
    template: str, each: Sequence[Mapping[str, object]], marks: tuple[str, str] = ("", "")
) -> list[str | TemplateFailure]:
    """Renders the template with each set of variables, in one round trip.

    `marks` go around what lies inside `{% generation %}`.
    """
    results: list[str | TemplateFailure] = []
    request: dict[str, object] = {"template": template, "marks": marks, "seconds": SECONDS}
    # Answers come in bulk, which is quicker, until the process dies and may have lost some.
    one_by_one = len(each) == 1
    while rest := each[len(results) :]:
        request |= {"each": rest, "flush": one_by_one}
        lines = _exchange(as_json(request).encode() + b"\n", len(rest))
        for answer in json.loads(b"[" + b",".join(lines) + b"]"):
            results.append(answer if isinstance(answer, str) else TemplateFailure(*answer))
        if len(lines) < len(rest) and one_by_one:
            cause = f"it was stopped at the limit of {SECONDS:g} seconds or 1 GB"
            results.append(TemplateStopped(cause, None))
        one_by_one = True
    return results

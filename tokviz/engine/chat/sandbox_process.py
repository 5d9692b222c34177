"""Renders chat templates, which come from strangers, in a process that can be lost.

Jinja's sandbox keeps a template from reaching Python, but not from looping or filling the memory.
This file runs as a script and imports nothing from tokviz, so that it starts quickly. It reads
one JSON request a line, and answers with a line for each set of variables in it.
"""

import faulthandler
import json
import math
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2 import ext, nodes, parser, sandbox

_MEMORY_BYTES = 2**30
_PIPE_BYTES = 2**16
_MOST_CHARACTERS = 50_000_000
_OF_A_DICT = frozenset(dir(dict))


class Generation(ext.Extension):
    """`{% generation %}` says what the assistant wrote. The request may have it marked."""

    tags = {"generation"}  # noqa: RUF012
    marks = ("", "")

    def parse(self, parser: parser.Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_marked"), [], [], body).set_lineno(line)

    def _marked(self, caller: Callable[[], str]) -> str:
        return caller().join(self.marks)


class _Environment(sandbox.ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Gives `message.role` at once. Jinja would first fail to find an attribute, slowly."""
        if type(obj) is dict and attribute in obj and attribute not in _OF_A_DICT:
            return obj[attribute]
        return super().getattr(obj, attribute)


def _refuse(message: object) -> NoReturn:
    raise jinja2.TemplateError(str(message))


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Writes JSON as transformers' `tojson` does. Jinja's own filter escapes HTML."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


@lru_cache(maxsize=32)
def _compiled(source: str) -> jinja2.Template:
    environment = _Environment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, ext.loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    environment.globals["raise_exception"] = _refuse
    environment.globals["strftime_now"] = lambda layout: datetime.now().strftime(layout)
    template = environment.from_string(source)
    template.globals = dict(template.globals)  # each rendering copies them, and a ChainMap slowly
    return template


def _answer(source: str, variables: dict[str, Any]) -> str | tuple[str | None, int | None]:
    """Gives the text, or else the cause of the failure and its line."""
    try:
        parts, size = [], 0
        for part in _compiled(source).generate(variables):
            parts.append(part)
            if (size := size + len(part)) > _MOST_CHARACTERS:
                _refuse(f"it writes more than {_MOST_CHARACTERS:,} characters")
        return "".join(parts)
    except jinja2.TemplateSyntaxError as error:
        return error.message, error.lineno
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
        cause = "it needs too much memory" if isinstance(error, MemoryError) else str(error)
        return cause[:500], lines[-1] if lines else None


def _limit_time(seconds: float) -> None:
    """Has the process end after this much more work, or never if it is 0.

    Only processor time counts, so that Ctrl+Z or a busy machine condemns no template. Neither way
    needs the interpreter's lock, so each also ends one endless multiplication.
    """
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)  # which is to end the process
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:  # Windows has no such timer, so there the clock counts
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    """Limits this process's memory, and answers requests until its input ends."""
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    # With PYTHONUNBUFFERED, a pause in the middle of a long answer would lose the rest of it.
    output = os.fdopen(sys.stdout.fileno(), "w", _PIPE_BYTES, closefd=False)
    for line in sys.stdin:
        request = json.loads(line)
        Generation.marks, armed = request["marks"], -math.inf
        for variables in request["each"]:
            # Setting the limit can cost more than a usual rendering.
            if time.monotonic() - armed > request["seconds"] / 20:
                _limit_time(request["seconds"])
                armed = time.monotonic()
            answer = json.dumps(_answer(request["template"], variables))
            print(answer, file=output, flush=request["flush"])
        output.flush()
        _limit_time(0)


if __name__ == "__main__":
    serve()

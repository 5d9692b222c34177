"""Runs the manual's `console` blocks, in which each `$ command` is followed by its output."""

import re
import shlex
import subprocess
import sys

from tests.support import commands
from tokviz.engine.sources import presets

ANY_LINES = "…"
_STEP = re.compile(
    r"""
    ^\$\ (?P<command>
        .*<<-?\ ?['"]?(?P<end>\w+)['"]?.*\n (?:.*\n)*? (?P=end)  # with a here-document
        | (?:.*\\\n)* .*                                         # or with continued lines
    )\n
    (?P<output>(?:(?!\$\ ).*\n)*)
    """,
    re.MULTILINE | re.VERBOSE,
)


def steps(block):
    """Gives each command of the block with the output that is shown for it."""
    assert block.startswith("$ "), block
    return [(step["command"], step["output"]) for step in _STEP.finditer(block)]


def matches(shown, output):
    """Compares line by line, apart from white space at the ends. `…` stands for any lines."""
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == ANY_LINES else re.escape(line + "\n")
        for line in _lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(line + "\n" for line in _lines(output))))


def _lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


class Shell:
    """Runs commands in the working folder. One that is only a call of tokviz needs no process."""

    def __init__(self):
        self._definitions = [f'tokviz() {{ {shlex.quote(sys.executable)} -m tokviz "$@"; }}']
        self.status = 0

    def run(self, command):
        """Gives the command's output, followed by its messages."""
        if re.fullmatch(r"\w+=\S+", command):
            self._definitions.append(command)
            return ""
        if _is_plain_call(command):
            words = self._in_bash(f"printf '%s\\0' {command}")[1].split("\0")[1:-1]
            self.status, output, messages = commands.run(*words)
        else:
            downloads = set(map(presets.for_model, command.split())) & set(presets.OPENAI)
            assert not downloads, "Only a plain call of tokviz is given the test data."
            self.status, output, messages = self._in_bash(command)
        return output + messages

    def _in_bash(self, command):
        script = "\n".join([*self._definitions, f"(exit {self.status})", command])
        done = subprocess.run(
            ["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        return done.returncode, done.stdout, done.stderr


def _is_plain_call(command):
    unquoted = re.sub(r"""'[^']*'|"(?:\\.|[^"\\])*"|#.*""", "", command)
    return command.startswith("tokviz ") and not re.search("[|&;<>]", unquoted)

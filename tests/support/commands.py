"""Runs a command in the test's own process, which spares a second of starting Python."""

import io
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

from tokviz.cli import main


def run(*words, given=b""):
    """Returns the exit status, the output and the messages."""
    source, output, messages = (
        io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="") for data in (given, b"", b"")
    )
    with redirect_stdout(output), redirect_stderr(messages), mock.patch("sys.stdin", source):
        try:
            status = main([str(word) for word in words])
        except SystemExit as leaving:  # as after --help
            status = leaving.code
    return status, *(each.detach().getvalue().decode() for each in (output, messages))

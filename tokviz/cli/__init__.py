"""The command line. With no command it opens the window."""

import argparse
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn

import tokviz
from tokviz.cli import (
    convert,
    decode,
    diff,
    doctor,
    encode,
    explain,
    stats,
    terminal,
    train,
    window,
)
from tokviz.engine.errors import TokvizError

_COMMANDS = {
    "encode": encode,
    "decode": decode,
    "explain": explain,
    "train": train,
    "convert": convert,
    "stats": stats,
    "diff": diff,
    "doctor": doctor,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        takes_text = message.startswith("unrecognized") and "--text" in self.format_usage()
        hint = " A text goes after --text." * takes_text
        raise TokvizError(f"{message}.{hint} See `{self.prog} --help`.")


def _refuse_misspelled_command(word: str) -> None:
    """It would otherwise be taken for a Hub id."""
    if (
        word.isalpha()
        and not Path(word).exists()
        and (near := get_close_matches(word, _COMMANDS, 1, 0.75))
    ):
        raise TokvizError(f"There is no command or file {word}. Did you mean `{near[0]}`?")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in _COMMANDS:
        name = words.pop(0)
        command = _COMMANDS[name]
        parser = _Parser(prog=f"tokviz {name}", description=command.__doc__)
    else:
        command = window
        listing = "\n".join(f"  {name:9}{module.__doc__}" for name, module in _COMMANDS.items())
        parser = _Parser(
            prog="tokviz",
            description=window.__doc__,
            epilog=f"commands, each with its own --help:\n{listing}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"tokviz {tokviz.__version__}")
    command.add_arguments(parser)
    status = None
    try:
        if command is window and words:
            _refuse_misspelled_command(words[0])
        status = command.run(parser.parse_intermixed_args(words))
        sys.stdout.flush()
    except TokvizError as error:
        terminal.tell(f"tokviz: {error}")
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return status or 0

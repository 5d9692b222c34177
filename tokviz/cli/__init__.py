"""The command line. With no command it opens the window."""

import argparse
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import NoReturn

import tokviz
from tokviz.cli import commands, terminal
from tokviz.cli.wildcards import expand_wildcards
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import recording_inputs

_COMMANDS = [each.name for each in iter_modules(commands.__path__) if each.name != "window"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        takes_text = message.startswith("unrecognized") and "--text" in self.format_usage()
        hint = " A text goes after --text." if takes_text else ""
        raise TokvizError(f"{message}.{hint} See `{self.prog} --help`.")


class _WindowParser(_Parser):
    def format_help(self) -> str:
        listing = "".join(f"  {name:9}{_module(name).__doc__}\n" for name in _COMMANDS)
        return f"{super().format_help()}\ncommands, each with its own --help:\n{listing}"


def _module(name: str) -> ModuleType:
    return import_module(f"{commands.__name__}.{name}")


def _refuse_misspelled_command(word: str) -> None:
    """Refuses a word that is close to a command, which would be taken for a Hub id."""
    near = get_close_matches(word, _COMMANDS, 1, 0.75)
    if near and word.isalpha() and not Path(word).exists():
        raise TokvizError(f"There is no command or file {word}. Did you mean `{near[0]}`?")


def _parser(name: str) -> _Parser:
    command = _module(name)
    if name == "window":
        parser: _Parser = _WindowParser(prog="tokviz", description=command.__doc__)
        parser.add_argument("--version", action="version", version=f"tokviz {tokviz.__version__}")
    else:
        parser = _Parser(prog=f"tokviz {name}", description=command.__doc__)
    command.add_arguments(parser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns the exit status, which is 2 for a refusal."""
    words = list(sys.argv[1:] if argv is None else argv)
    is_command = bool(words) and words[0] in _COMMANDS
    name = words.pop(0) if is_command else "window"
    terminal.set_output_encoding()
    status = None
    try:
        if name == "window" and words:
            _refuse_misspelled_command(words[0])
        arguments = _parser(name).parse_intermixed_args(words)
        expand_wildcards(arguments)
        with recording_inputs():
            status = _module(name).run(arguments)
        sys.stdout.flush()
    except TokvizError as error:
        terminal.tell(f"tokviz: {error}")
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        terminal.discard_output()
    except OSError as error:  # files are read and written elsewhere, so this is the output
        terminal.discard_output()
        terminal.tell(
            f"tokviz: Cannot write the output: {error.strerror or error}. Send it elsewhere."
        )
        return 2
    except KeyboardInterrupt:
        return 130
    return status or 0

"""A save that the window asked for, as it runs in a worker or in the window itself.

The rule for outputs replaces a file of the output's own kind unasked, so that a command can be run
twice. In a window people expect a question then too, and the checks here give rise to it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.files import model_files
from tokviz.engine.files.output_files import OutputExists, check_folder, check_output
from tokviz.engine.files.output_kinds import OutputKind
from tokviz.engine.saving.saving import Destination

Consent = Literal["nothing", "own kind", "anything"]  # what the user has agreed to replace


class OwnKindExists(OutputExists):
    """The target holds something that would be replaced even without `overwrite`."""


@dataclass(frozen=True)
class Output:
    path: Path
    write: Callable[..., object]  # is called with `overwrite=`
    check: Callable[[], None] | None = None  # raises `OwnKindExists`

    def save(self, inputs: set[Path], consent: Consent) -> object:
        """Gives the result of `write`, which can replace none of the window's `inputs`."""
        with recording_inputs(inputs):
            if self.check and consent == "nothing":
                try:
                    self.check()
                except OwnKindExists:
                    raise
                except OutputExists:
                    pass  # `write` raises it too, but first any refusal that no answer would lift
            return self.write(overwrite=consent == "anything")


def check_for_own_kind(path: Path, kind: OutputKind) -> None:
    """Raises `OwnKindExists` for a file that the rule would replace unasked."""
    check_output(path, kind)
    if kind.recognises and path.is_file() and path.stat().st_size:
        raise OwnKindExists(path, f"already holds {kind.noun}")


def check_for_tokenizer(path: Path, format_name: str) -> None:
    """Raises `OwnKindExists` for a tokenizer that the rule would replace unasked."""
    destination = Destination(path, format_name)
    if not destination.is_model_folder:
        for each in destination.paths.values():
            check_output(each, destination.kind)
        if taken := [each for each in destination.paths.values() if each.is_file()]:
            raise OwnKindExists(taken[0], "already holds a tokenizer")
        return
    check_folder(destination.folder, file_named=destination.file_named)
    if names := model_files.tokenizer_files(destination.folder):
        raise OwnKindExists(destination.folder, f"already holds a tokenizer ({', '.join(names)})")

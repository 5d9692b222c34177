"""Notes which files a piece of work reads, so that no output takes the place of one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_recordings: ContextVar[tuple[set[Path], ...]] = ContextVar("recordings", default=())
_outputs: ContextVar[frozenset[Path]] = ContextVar("outputs", default=frozenset())


@contextmanager
def recording_inputs(earlier: Iterable[Path] = ()) -> Iterator[set[Path]]:
    """Gives a set that grows by each file read in the block. None of them can be replaced there."""
    inputs = set(earlier)
    token = _recordings.set((*_recordings.get(), inputs))
    outputs_token = _outputs.set(_outputs.get())
    try:
        yield inputs
    finally:
        _outputs.reset(outputs_token)
        _recordings.reset(token)


def note_input(path: Path) -> None:
    for inputs in _recordings.get():
        inputs.add(path.absolute())


def recorded_inputs() -> set[Path]:
    return set().union(*_recordings.get())


def note_earlier_output(path: Path) -> None:
    """Keeps a result that the work will replace from being read as part of a folder of data."""
    if _recordings.get():
        _outputs.set(_outputs.get() | {path.resolve()})


def is_earlier_output(path: Path) -> bool:
    return bool(_outputs.get()) and path.resolve() in _outputs.get()


@contextmanager
def unrecorded() -> Iterator[None]:
    """Notes nothing that is read in the block, as when a save looks at what it would replace."""
    token = _recordings.set(())
    try:
        yield
    finally:
        _recordings.reset(token)

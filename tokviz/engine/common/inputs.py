"""Notes which files a piece of work reads, so that no output takes the place of one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_recordings: ContextVar[tuple[set[Path], ...]] = ContextVar("recordings", default=())


@contextmanager
def recording_inputs(earlier: Iterable[Path] = ()) -> Iterator[set[Path]]:
    """Gives a set that grows by each file read in the block. None of them can be replaced there."""
    inputs = set(earlier)
    token = _recordings.set((*_recordings.get(), inputs))
    try:
        yield inputs
    finally:
        _recordings.reset(token)


def note_input(path: Path) -> None:
    for inputs in _recordings.get():
        inputs.add(path.absolute())


def recorded_inputs() -> set[Path]:
    return set().union(*_recordings.get())


@contextmanager
def unrecorded() -> Iterator[None]:
    """Notes nothing that is read in the block, as when a save looks at what it would replace."""
    token = _recordings.set(())
    try:
        yield
    finally:
        _recordings.reset(token)

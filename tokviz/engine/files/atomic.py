"""Replaces files so that a failure never leaves half a file, or half of a set of files.

This asks nothing about what is there already. Users' outputs go through `output_files`.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tokviz.engine.common.errors import TokvizError

Content = bytes | Iterable[bytes]


def parts_of(content: Content) -> Iterable[bytes]:
    return [content] if isinstance(content, bytes) else content


def replace_files(
    contents: Mapping[Path, Content], remove: Iterable[Path] = (), *, private: bool = False
) -> None:
    """Writes all these files and removes those, or else changes none of them.

    A file keeps its permissions, unless it is `private`: then only the user can read it.
    """
    written: dict[Path, Path] = {}  # from each target to the temporary file beside it
    path = None
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            written[path] = _hidden_beside(path)
            _write_new(written[path], content, 0o600 if private else 0o666)
            if path.is_file() and not private:
                shutil.copymode(path, written[path])
        _rename_all(written, list(remove))
    except OSError as error:
        raise TokvizError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose another place, or check the space and the permissions there."
        ) from None
    finally:
        for temporary in written.values():
            with suppress(OSError):
                temporary.unlink()


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".tokviz-{os.urandom(16).hex()}.tmp")


def _write_new(path: Path, content: Content, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.writelines(parts_of(content))
        file.flush()
        os.fsync(file.fileno())


def _rename_all(written: Mapping[Path, Path], remove: list[Path]) -> None:
    """Puts the new files in place. The old ones wait aside, and come back if a step fails."""
    if len(written) == 1 and not remove:  # one rename is atomic by itself
        ((path, temporary),) = written.items()
        temporary.replace(path)
        return
    aside = {path: _hidden_beside(path) for path in (*remove, *written) if os.path.lexists(path)}
    try:
        for path, old in aside.items():
            path.replace(old)
        for path, temporary in written.items():
            temporary.replace(path)
    except BaseException:  # Ctrl+C too
        for path in written.keys() - aside.keys():
            path.unlink(missing_ok=True)
        for path, old in aside.items():
            if os.path.lexists(old):
                old.replace(path)
        raise
    for old in aside.values():
        with suppress(OSError):
            old.unlink()

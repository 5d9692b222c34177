"""Writing, without ever replacing an input or leaving half a file."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tokviz.engine.errors import TokvizError
from tokviz.engine.inputs import recorded_inputs


def require_writable(path: Path, *inputs: object) -> None:
    """`write_files` does this too. Before long work, give the inputs that are yet to be read.

    An input that is a folder stands for every file in it.
    """
    named = (each for each in inputs if isinstance(each, Path))
    if os.path.isfile(path) and _is_among(path, {*named, *recorded_inputs()}):  # noqa: PTH113
        raise TokvizError(
            f"Cannot write {path}: it is also an input, and would be lost. Choose another name."
        )
    folder = next(each for each in path.absolute().parents if os.path.exists(each))  # noqa: PTH110
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TokvizError(f"Cannot write {path}: {folder} is no writable folder. Choose another.")


def _is_among(file: Path, inputs: Iterable[Path]) -> bool:
    """By identity and not by name, so that links and other spellings of a path count."""
    as_written = Path(os.path.abspath(file))  # noqa: PTH100 - it may lie behind a link in a folder
    places = set(map(_identity, (file, *file.resolve().parents, *as_written.parents)))
    return not places.isdisjoint(filter(None, map(_identity, inputs)))


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def names_a_folder(path: str | os.PathLike[str]) -> bool:
    """One that exists, or that is written with a slash at its end, which `Path` would drop."""
    return os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(path)  # noqa: PTH112


def write_files(contents: Mapping[Path, bytes | Iterable[bytes]]) -> None:
    """Write all of them beside their targets first, and only then rename them into place."""
    for each in contents:
        require_writable(each)
    temporary: dict[Path, Path] = {}
    path = None
    try:
        for path, data in contents.items():
            target = path.resolve()
            if target.exists() and not target.is_file():  # such as /dev/null, which must stay
                raise OSError("it is not a regular file")
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary[path] = target.with_name(f".tokviz-{os.urandom(16).hex()}.tmp")
            with temporary[path].open("xb") as file:
                file.writelines([data] if isinstance(data, bytes) else data)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, temporary[path])
        for path, source in temporary.items():
            source.replace(path.resolve())
    except OSError as error:
        raise TokvizError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose another place, or check the space and the permissions there."
        ) from None
    finally:
        for source in temporary.values():
            with suppress(OSError):
                source.unlink()

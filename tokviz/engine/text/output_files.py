"""Writing, without ever leaving half a file."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tokviz.engine.errors import TokvizError


def require_writable(path: Path, *inputs: object) -> None:
    """For checking before long work. The output must not take the place of one of its inputs."""
    if path.is_file() and any(
        isinstance(each, Path) and each.exists() and path.samefile(each) for each in inputs
    ):
        raise TokvizError(f"Cannot write {path}: it is also an input. Choose another output.")
    folder = next(each for each in path.absolute().parents if os.path.exists(each))  # noqa: PTH110
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TokvizError(f"Cannot write {path}: {folder} is no writable folder. Choose another.")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all of them beside their targets first, and only then rename them into place."""
    temporary: dict[Path, Path] = {}
    path = None
    try:
        for path, data in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary[path] = target.with_name(f".tokviz-{os.urandom(16).hex()}.tmp")
            with temporary[path].open("xb") as file:
                file.write(data)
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

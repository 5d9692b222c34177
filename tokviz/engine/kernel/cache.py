"""The folder in which the machine code is kept between runs.

numba's own cache misses a change to a helper in another file, and fails on a damaged file. So each
version of the kernel gets a folder of its own, named by a hash of all that the code depends on.
The folder is filled under another name and then renamed, and a checksum in it shows any damage.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

Code = TypeVar("Code")
Compiler = Callable[[Path | None], Code]  # is given the folder for numba's cache, if there is one

_CHECKSUM = "checksum"
_PREFIX = "kernel-"
_FOLDERS_KEPT = 8  # several environments may share the cache


def folder() -> Path:
    """Gives the folder for this source, compiler and processor."""
    from importlib.metadata import version

    import llvmlite.binding as llvm

    sources = sorted(Path(__file__).parent.glob("*.py"))
    circumstances = [
        sys.version,
        version("numba"),
        llvm.get_host_cpu_name(),
        llvm.get_host_cpu_features().flatten(),
        sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_")),
        sources,  # numba files the code under their paths
        _checksum(sources),
    ]
    root = os.environ.get("TOKVIZ_KERNEL_CACHE") or user_cache_path("tokviz")
    return Path(root, _PREFIX + sha256(repr(circumstances).encode()).hexdigest()[:16])


def is_sound() -> bool:
    """Tells whether the folder is complete and undamaged, and numba can use it."""
    place = folder()
    try:
        # numba passes over a folder that it cannot write to, and could use a stale one instead.
        is_writable = all(os.access(each, os.W_OK) for each in place.iterdir() if each.is_dir())
        return is_writable and (place / _CHECKSUM).read_bytes() == _checksum(place.glob("*/*"))
    except OSError:
        return False


def read(compile_all: Compiler[Code]) -> Code | None:
    """Gives the cached code, or None if it has to be compiled."""
    if not is_sound():
        return None
    try:
        return compile_all(folder())
    except OSError:  # another process has just cleared it away
        return None


def write(compile_all: Compiler[Code]) -> Code:
    """Compiles the code, and keeps it for the next run if the disk allows."""
    place, code = folder(), None
    with suppress(OSError):
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=place.parent) as name:
            draft = Path(name)
            code = compile_all(draft)
            (draft / _CHECKSUM).write_bytes(_checksum(draft.glob("*/*")))
            if not is_sound():  # as it is where another process was quicker
                shutil.rmtree(place, ignore_errors=True)
                draft.rename(place)
        _remove_old_folders(place.parent)
    if code is None:
        return compile_all(None)
    return code


def _checksum(paths: Iterable[Path]) -> bytes:
    return sha256(b"".join(path.read_bytes() for path in sorted(paths))).digest()


def _remove_old_folders(root: Path) -> None:
    folders = sorted(root.glob(f"{_PREFIX}*"), key=lambda path: path.stat().st_mtime)
    for old in folders[:-_FOLDERS_KEPT]:
        shutil.rmtree(old, ignore_errors=True)

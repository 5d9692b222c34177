"""The one rule for outputs: what a save may replace, for the commands, Python and the window.

| The target is                                                  | tokviz                      |
| new, empty, or has exactly these bytes already                 | writes                      |
| a file of the output's own kind, or a folder that tokviz wrote | replaces it                 |
| anything else, such as data or another model's folder          | refuses, unless `overwrite` |
| something that the work reads                                  | always refuses              |

`check_output` and `check_folder` give the same refusals before long work.
"""

import json
import os
import stat
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import is_earlier_output, note_earlier_output, recorded_inputs
from tokviz.engine.common.wording import first_few
from tokviz.engine.files import model_files
from tokviz.engine.files.atomic import Content, parts_of, replace_files
from tokviz.engine.files.model_files import MANIFEST
from tokviz.engine.files.output_kinds import PROMISED_BY, OutputKind

_MOST_NAMED = 6


class OutputExists(TokvizError):
    """Something is in the way, which `overwrite` would replace. It takes the path and the cause."""

    @property
    def cause(self) -> str:
        """A sentence that names what is there."""
        return f"{self.args[0]} {self.args[1]}."

    def __str__(self) -> str:
        return (
            f"Nothing was saved: {self.cause} Choose another name, or to replace what is there, "
            "add --overwrite (overwrite=True in Python)."
        )


def names_a_folder(path: str | os.PathLike[str]) -> bool:
    """Tells whether it is a folder, or is written with a slash at its end, which `Path` would
    drop.
    """
    return os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(path)  # noqa: PTH112


def require_distinct(*outputs: Path | None) -> None:
    """Refuses two outputs of one command under one name."""
    seen = set()
    for path in filter(None, outputs):
        if path.resolve() in seen:
            raise TokvizError(f"Two outputs would both be saved as {path}. Give each its own name.")
        seen.add(path.resolve())


def require_fitting_name(path: Path, kind: OutputKind) -> None:
    """Refuses a name that other programs would take for another kind of file."""
    suffix = path.suffix.lower()
    promised = None if suffix in kind.suffixes else PROMISED_BY.get(suffix)
    if path.name in (*model_files.CONFIG_NAMES, MANIFEST):
        promised = "one of a model's configs"
    if promised:
        remedy = f"End the name in {kind.suffixes[0]}" if kind.suffixes else "Leave out the ending"
        if suffix in kind.suffixes:
            remedy = "Choose another name"
        raise TokvizError(
            f"Cannot write {kind.noun} as {path}: that name stands for {promised}. {remedy}."
        )


# Files


def check_output(path: Path, kind: OutputKind, *inputs: object, overwrite: bool = False) -> None:
    """Refuses, before long work, what `write_output` would refuse after it.

    `inputs` are yet to be read, and a folder among them stands for every file in it but an earlier
    output. Data that is in the way passes for now, since the work may give the same bytes again.
    """
    if kind.recognises and os.path.isfile(path) and not _obstacle(path, kind):  # noqa: PTH113
        note_earlier_output(path)
    _require_usable(path, inputs)
    require_fitting_name(path, kind)
    if kind.recognises and not overwrite and (obstacle := _obstacle(path, kind)):
        raise OutputExists(path, obstacle)


def write_output(
    path: Path, content: Content, kind: OutputKind, *, overwrite: bool = False
) -> None:
    write_outputs({path: (content, kind)}, overwrite=overwrite)


def write_outputs(
    outputs: Mapping[Path, tuple[Content, OutputKind]],
    remove: Collection[Path] = (),
    *,
    overwrite: bool = False,
    verify: Callable[[], None] | None = None,
) -> None:
    """Writes files that belong together and removes those that they outdate, or does neither.

    `verify` may raise to stop the save. It runs once nothing is in the way, as it can take long.
    """
    for path in remove:
        _require_usable(path)
    contents = {}
    for path, (content, kind) in outputs.items():
        check_output(path, kind, overwrite=True)
        obstacle = None if overwrite else _obstacle(path, kind)
        if not obstacle:
            contents[path.resolve()] = content  # a link goes on leading to the file
        elif not holds(path, content):
            raise OutputExists(path, obstacle)
    if verify:
        verify()
    replace_files(contents, remove)


def holds(path: Path, content: Content) -> bool:
    """Tells whether the file has exactly these bytes."""
    with suppress(OSError), path.open("rb") as file:
        return all(file.read(len(part)) == part for part in parts_of(content)) and not file.read(1)
    return False


def _obstacle(path: Path, kind: OutputKind) -> str | None:
    """Says why the file may not be replaced unasked, if that is so."""
    if not path.exists():
        return None
    if _is_read_only(path):
        return "is read-only"
    with suppress(OSError):
        if not path.stat().st_size or (kind.recognises and kind.recognises(path)):
            return None
    size = f"{path.stat().st_size:,} bytes"
    if kind.recognises:
        return f"exists ({size}), and is not {kind.noun} that tokviz may replace"
    return f"exists ({size}), and holds other data"


# Model folders


def check_folder(
    folder: Path, *inputs: object, overwrite: bool = False, file_named: bool = False
) -> None:
    """Refuses, before long work, a folder whose tokenizer may not be replaced.

    With `file_named`, the user named one of its files, and so may not expect the others to go.
    """
    if folder.exists() and not folder.is_dir():
        raise TokvizError(f"Cannot save a model folder as {folder}: it is a file. Name a folder.")
    if listed := model_files.listed_files(folder):
        for name in (*listed, MANIFEST):
            note_earlier_output(folder / name)
    for name in (*model_files.tokenizer_files(folder), MANIFEST):
        _require_usable(folder / name, inputs)
    if not overwrite and (obstacle := _folder_obstacle(folder, file_named)):
        raise OutputExists(folder, obstacle)


def write_folder(
    folder: Path,
    files: Mapping[str, Content],
    about: Mapping[str, object],
    *,
    overwrite: bool,
    file_named: bool,
    verify: Callable[[], None],
) -> list[str]:
    """Replaces the folder's tokenizer files as a set, and touches no other file.

    `about` goes into `tokviz.json`. If `files` has weights, they replace the old ones too.
    Returns the names of the old files that went and have no successor.
    """
    check_folder(folder, overwrite=True)
    old = model_files.tokenizer_files(folder)
    if any(name.endswith(".safetensors") for name in files):
        old = model_files.model_with_weights(folder)
    for name in (*files, *old):
        _require_usable(folder / name)
    outdated = [name for name in old if name not in files]
    obstacle = None if overwrite else _folder_obstacle(folder, file_named, files)
    if obstacle and (outdated or not all(holds(folder / n, data) for n, data in files.items())):
        raise OutputExists(folder, obstacle)
    verify()
    if obstacle:  # it has these bytes already, and stays someone else's
        return []
    manifest = json.dumps({"files": sorted(files), **about}, ensure_ascii=False, indent=2) + "\n"
    contents = {**files, MANIFEST: manifest.encode(errors="backslashreplace")}
    # Links are replaced and not followed: in the Hub's cache, other revisions share their targets.
    replace_files(
        {folder / name: data for name, data in contents.items()},
        [folder / name for name in outdated],
    )
    return outdated


def _folder_obstacle(folder: Path, file_named: bool, new: Iterable[str] = ()) -> str | None:
    """Says why the folder's tokenizer may not be replaced unasked, if that is so."""
    visible = [name for name in model_files.entries(folder) if not name.startswith(".")]
    if not visible:
        return None
    weights, old = model_files.weight_files(folder), model_files.tokenizer_files(folder)
    listed = model_files.listed_files(folder)
    if weights:
        return f"holds a model with weights ({_named([*weights[:2], *old])})"
    if listed is None or file_named:
        what = f"a tokenizer ({_named(old)})" if old else f"other files ({_named(visible)})"
        return f"already holds {what}"
    touched = [name for name in dict.fromkeys([*old, *new, MANIFEST]) if (folder / name).exists()]
    if foreign := [name for name in touched if name not in (*listed, MANIFEST)]:
        return f"holds {_named(foreign)}, which tokviz did not write"
    if locked := [name for name in touched if _is_read_only(folder / name)]:
        return f"holds read-only files ({_named(locked)})"
    return None


def _named(names: list[str]) -> str:
    return first_few(names, _MOST_NAMED)


# What nothing overrules


def _require_usable(path: Path, inputs: Iterable[object] = ()) -> None:
    """Refuses an input, anything but a regular file, and a place where nothing can be written."""
    read = {*(each for each in inputs if isinstance(each, Path)), *recorded_inputs()}
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        mode = None
    except (OSError, ValueError) as error:  # such as a name that is too long
        cause = getattr(error, "strerror", None) or error
        raise TokvizError(f"Cannot write {path}: {cause}. Choose another name.") from None
    if mode is not None and not stat.S_ISREG(mode):  # such as /dev/null, which must stay
        what = "a folder" if stat.S_ISDIR(mode) else "not a regular file"
        raise TokvizError(f"Cannot write {path}: it is {what}. Name a file.")
    if mode is not None and _is_among(path, read):
        raise TokvizError(
            f"Cannot write {path}: it is also an input, and would be lost. Choose another name."
        )
    folder = next(each for each in path.absolute().parents if each.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TokvizError(f"Cannot write {path}: {folder} is no writable folder. Choose another.")


def _is_among(file: Path, inputs: Iterable[Path]) -> bool:
    """Tells whether the file is an input or lies in one.

    Compares by identity and not by name, so that links and other spellings of a path count.
    """
    as_written = Path(os.path.abspath(file))  # noqa: PTH100 - it may lie behind a link in a folder
    folders = () if is_earlier_output(file) else (*file.resolve().parents, *as_written.parents)
    places = set(map(_identity, (file, *folders)))
    return not places.isdisjoint(filter(None, map(_identity, inputs)))


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_read_only(path: Path) -> bool:
    """Tells whether the file is read-only, by its mode too, as `os.access` allows root all."""
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))

"""Expands patterns such as `*.txt` among the paths, which Windows shells pass on as typed."""

import glob
import os
from argparse import Namespace

_LISTS_OF_PATHS = ("paths", "files", "corpus", "held_out", "other")


def expand_wildcards(arguments: Namespace) -> None:
    """Puts the matching files in place of each path that names no file itself."""
    for name in _LISTS_OF_PATHS:
        if paths := getattr(arguments, name, None):
            expanded = [type(path)(match) for path in paths for match in _matches(str(path))]
            setattr(arguments, name, expanded)


def _matches(path: str) -> list[str]:
    if os.path.lexists(path) or not ("*" in path or "?" in path):
        return [path]
    pattern = path.replace("[", "[[]")  # a bracket is part of a name
    return sorted(glob.glob(pattern)) or [path]  # noqa: PTH207 - pathlib takes no absolute pattern

"""The files that ship with tokviz."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[2]


def resource(name: str) -> Path:
    """Returns a resource's path: inside the package in a wheel, and beside it in a checkout."""
    packaged = _PACKAGE / "resources"
    return (packaged if packaged.is_dir() else _PACKAGE.parent / "resources") / name


def manual_folder() -> Path:
    """Returns the folder of README.md and docs/: a wheel's resources, or a checkout's root."""
    packaged = resource("manual")
    return packaged if packaged.is_dir() else _PACKAGE.parent

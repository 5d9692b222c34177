"""The files that ship with tokviz."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[2]


def resource(name: str) -> Path:
    """A wheel holds the resources inside the package, and a checkout beside it."""
    packaged = _PACKAGE / "resources"
    return (packaged if packaged.is_dir() else _PACKAGE.parent / "resources") / name


def manual_folder() -> Path:
    """Where README.md and docs/ are: among the resources of a wheel, or at a checkout's root."""
    packaged = resource("manual")
    return packaged if packaged.is_dir() else _PACKAGE.parent

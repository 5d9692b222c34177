"""What is remembered about the user's ways. The keys are listed in docs/workspaces.md."""

import json
from contextlib import suppress

from PySide6.QtCore import QSettings

_MOST_RECENT = 10


def store() -> QSettings:
    return QSettings("tokviz", "tokviz")


def recent_sources() -> list[str]:
    with suppress(ValueError, TypeError):
        return list(map(str, json.loads(str(store().value("recent")))))
    return []


def remember_source(source: str) -> None:
    store().setValue(
        "recent", json.dumps(list(dict.fromkeys([source, *recent_sources()]))[:_MOST_RECENT])
    )


def python() -> str | None:
    """Returns the interpreter whose transformers is asked, or None for the one of tokviz."""
    return str(store().value("transformers/python") or "") or None


def set_python(path: str | None) -> None:
    store().setValue("transformers/python", path or "")

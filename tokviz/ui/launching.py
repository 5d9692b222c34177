"""Sets aside two costs that a launch has no use for."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from tokviz.engine.garbage import building_to_last


@contextmanager
def launching() -> Iterator[None]:
    """PySide reads the source of each imported module, for a `__feature__` that tokviz lacks."""
    with building_to_last():
        import_module("PySide6.QtCore")
        hooked = builtins.__import__
        builtins.__import__ = getattr(builtins, "__orig_import__", hooked)
        try:
            yield
        finally:
            builtins.__import__ = hooked

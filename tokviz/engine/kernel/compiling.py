"""Marks functions for numba, and compiles them all when the first one is called.

Importing numba takes most of a second and 160 MB. So the two decorators only make a note of each
function, and a process that never calls one never loads the compiler.
"""

import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from threading import Lock
from typing import Any, ParamSpec, TypeVar, get_type_hints

from tokviz.engine.kernel import cache

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = Callable[..., Any]

ANNOUNCEMENT = "Compiling the encoder, once"

# Without numba's runtime, arrays have no reference counts, which would cost more than the loops.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_helpers: list[Function] = []
_entry_points: list[Function] = []
_machine_code: dict[Function, Function] = {}
_loading = Lock()


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks a function that compiled code calls. It is compiled into each of its callers."""
    _helpers.append(function)
    return function


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks a function that Python calls. It takes just the annotated types, and frees the GIL."""
    _entry_points.append(function)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if not _machine_code:
            load()
        return _machine_code[function](*arguments, **keywords)

    return call


def is_loaded() -> bool:
    """Tells whether this process has the machine code already."""
    return bool(_machine_code)


def load() -> None:
    """Reads the machine code from the cache, or else compiles it and says so."""
    with _loading:
        if _machine_code:
            return
        _register_helpers()
        functions = cache.read(_compile_all)
        if functions is None:
            print(f"tokviz: {ANNOUNCEMENT}. This can take half a minute.", file=sys.stderr)
            functions = cache.write(_compile_all)
            if not cache.is_sound():
                print(
                    f"tokviz: Cannot write to {cache.folder().parent}, so the next run will "
                    "compile again. Set TOKVIZ_KERNEL_CACHE to a folder of your own.",
                    file=sys.stderr,
                )
        _machine_code.update(functions)


def _register_helpers() -> None:
    from numba.extending import register_jitable

    for module in iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        import_module(module.name)
    while _helpers:
        register_jitable(forceinline=True, **_OPTIONS)(_helpers.pop())


def _compile_all(folder: Path | None) -> dict[Function, Function]:
    """Compiles each entry point, unless numba finds it in the folder."""
    import numba

    # The setting belongs to the whole process, and the caller may use numba too.
    callers_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return {
            function: numba.njit(_signature(function), nogil=True, cache=bool(folder), **_OPTIONS)(
                function
            )
            for function in _entry_points
        }
    finally:
        numba.config.CACHE_DIR = callers_folder


def _signature(function: Function) -> tuple[object, ...]:
    """Translates the annotations of a function's arguments, or of a named tuple's fields."""
    hints = get_type_hints(function, include_extras=True)
    return tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")


def _numba_type(hint: Any) -> object:
    from numba import types

    scalars = {bool: types.boolean, int: types.int64, float: types.float64}
    if hint in scalars:
        return scalars[hint]
    if hasattr(hint, "_fields"):
        return types.BaseTuple.from_types(_signature(hint), hint)
    (layout,) = hint.__metadata__
    return types.Array(getattr(types, layout.dtype), layout.dimensions, "C", layout.read_only)

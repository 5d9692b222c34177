"""Two costs of making many objects: the collector's scans, and memory that stays behind."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import _lru_cache_wrapper


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pauses the collector, for work that makes many objects and no garbage in cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def forget_recent_results() -> None:
    """Empties tokviz's caches of recent results, whose keys would keep a closed tokenizer alive."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("tokviz.")]
    for value in (value for module in modules for value in list(vars(module).values())):
        if isinstance(value, _lru_cache_wrapper) and value.cache_info().maxsize:
            value.cache_clear()
    gc.collect()
    return_free_memory()


def return_free_memory() -> None:
    """Gives freed memory back to the system.

    glibc keeps what was freed: 170 MB after tokenizers has parsed Llama 3's file.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

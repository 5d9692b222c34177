"""Python's collector scans young objects again and again while many are being made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """For work that makes many objects and no garbage in cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def building_to_last() -> Iterator[None]:
    """For a launch. What it makes counts as old at once, which saves a scan of 10 ms."""
    with collection_paused():
        yield
        if not gc.get_freeze_count():  # else the caller has frozen objects, which must stay so
            gc.freeze()
            gc.unfreeze()

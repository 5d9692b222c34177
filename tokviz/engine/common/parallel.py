"""Shares work out among the cores."""

import multiprocessing
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from itertools import chain
from multiprocessing.queues import Queue
from queue import Empty
from threading import Thread
from types import ModuleType
from typing import Any, TypeVar

from tokviz.engine.common.errors import TokvizError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PROCESSES = 8

_work: Callable[[Any], Any]  # of a process in the pool


class WorkerEnded(TokvizError):
    """A process of the pool died."""


def can_start_processes() -> bool:
    return not multiprocessing.current_process().daemon


def process_count() -> int:
    if not can_start_processes():
        return 1
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_PROCESSES)


def map_here_at_first(
    prepare: Callable[[], Callable[[Item], Result]],
    items: Iterable[Item],
    size: Callable[[Item], int],
    alone: int,
) -> Iterator[Result]:
    """Starting processes takes a second, so items of this much size are done without them."""
    work, rest, done = prepare(), iter(items), 0
    for item in rest:
        if done >= alone and process_count() > 1:
            yield from map_in_processes(prepare, chain([item], rest))
        else:
            yield work(item)
            done += size(item)


def map_in_processes(
    prepare: Callable[[], Callable[[Item], Result]],
    items: Iterable[Item],
    most_processes: int = _MOST_PROCESSES,
) -> Iterator[Result]:
    """The results in order. Each process calls `prepare` once, for the function that does the work.

    Only a few items wait at a time, so that memory does not grow with their number.
    """
    waiting: deque[Future[Result]] = deque()
    processes = min(process_count(), most_processes)
    context = multiprocessing.get_context("spawn")
    # As an argument, a large `prepare` would make each process wait for the last one to start.
    handover: Queue[bytes] = context.Queue()
    handover.cancel_join_thread()
    for pickled in [pickle.dumps(prepare)] * processes:
        handover.put(pickled)
    pool = ProcessPoolExecutor(processes, context, _start, (handover,))
    try:
        for item in items:
            with _main_module_hidden():
                waiting.append(pool.submit(_run, item))
            if len(waiting) > 2 * processes:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool:
        raise WorkerEnded(
            "A worker process ended early, perhaps for lack of memory. Try smaller files."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        with suppress(Empty):  # with few items, not every process was started
            while handover.get(timeout=0.05):
                pass
        handover.close()


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """A new process would run the caller's script again, unless that guards itself."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _start(handover: "Queue[bytes]") -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
    _work = pickle.loads(handover.get())()


def _run(item: Any) -> Any:
    return _work(item)

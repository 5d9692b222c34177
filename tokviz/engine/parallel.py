"""Shares work out among the cores."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from threading import Thread
from typing import Any, TypeVar

from tokviz.engine.errors import TokvizError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PROCESSES = 8

_work: Callable[[Any], Any]  # of a process in the pool


def process_count() -> int:
    return min(os.cpu_count() or 1, _MOST_PROCESSES)


def map_in_processes(
    prepare: Callable[[], Callable[[Item], Result]], items: Iterable[Item]
) -> Iterator[Result]:
    """The results in order. Each process calls `prepare` once, for the function that does the work.

    Only a few items wait at a time, so that memory does not grow with their number.
    """
    waiting: deque[Future[Result]] = deque()
    pool = ProcessPoolExecutor(
        process_count(), multiprocessing.get_context("spawn"), _start, (prepare,)
    )
    try:
        for item in items:
            waiting.append(pool.submit(_run, item))
            if len(waiting) > 2 * process_count():
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool:
        raise TokvizError(
            "A worker process ended early, perhaps for lack of memory. Try smaller files."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(prepare: Callable[[], Callable[[Any], Any]]) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
    _work = prepare()


def _run(item: Any) -> Any:
    return _work(item)

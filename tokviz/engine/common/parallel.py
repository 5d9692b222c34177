"""Shares work out among the cores: in threads if it frees the GIL, and else in processes."""

import multiprocessing
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from threading import Thread
from typing import Any, TypeVar

from tokviz.engine.common.errors import TokvizError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_CORES = 8  # each holds a batch, and in a process a tokenizer too

_work: Callable[[Any], Any]  # of a process in the pool


@cache
def core_count() -> int:
    """Gives the number of cores to use. loky knows the limits that a container sets."""
    import loky

    return min(int(loky.cpu_count()), _MOST_CORES)


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Gives the results in order. A single item needs no thread."""
    rest = iter(items)
    opening = list(islice(rest, 2))
    if len(opening) < 2 or core_count() < 2:
        yield from map(work, chain(opening, rest))
        return
    pool = ThreadPoolExecutor(core_count())
    try:
        yield from _in_order(pool, work, chain(opening, rest))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def map_in_processes(
    prepare: Callable[[], Callable[[Item], Result]], items: Iterable[Item]
) -> Iterator[Result]:
    """Gives the results in order. Each process calls `prepare` once, for the function to apply."""
    import loky

    if core_count() < 2 or multiprocessing.current_process().daemon:  # which can have no children
        yield from map(prepare(), items)
        return
    lifeline, our_end = multiprocessing.Pipe(duplex=False)
    arguments = (pickle.dumps(prepare), lifeline)
    pool = loky.ProcessPoolExecutor(core_count(), initializer=_start, initargs=arguments)
    try:
        yield from _in_order(pool, _run, items)
    except BrokenExecutor:
        raise TokvizError(
            "A worker process ended early, perhaps for lack of memory. Try smaller files."
        ) from None
    finally:
        our_end.close()
        pool.shutdown()
        lifeline.close()


def _in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Lets only a few items wait at a time, so that memory does not grow with their number."""
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(pool.submit(work, item))
        if len(waiting) > 2 * core_count():
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _start(pickled_prepare: bytes, lifeline: Any) -> None:
    """Readies a process, which ends as soon as the other end of its lifeline closes."""

    def end_with_lifeline() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_lifeline, daemon=True).start()
    _work = pickle.loads(pickled_prepare)()


def _run(item: Any) -> Any:
    return _work(item)

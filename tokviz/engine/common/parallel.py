"""Shares work out among the cores: in threads if it frees the GIL, and else in processes."""

import multiprocessing
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from functools import cache
from queue import SimpleQueue
from threading import Thread, current_thread
from typing import Any, TypeVar

from tokviz.engine.common.errors import TokvizError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_CORES = 8  # each holds a batch, and in a process a tokenizer too
_POOL_THREAD = "tokviz pool"

_work: Callable[[Any], Any] | None = None  # of a process in the pool


@cache
def core_count() -> int:
    """Gives the number of cores to use. loky knows the limits that a container sets."""
    import loky

    return min(int(loky.cpu_count()), _MOST_CORES)


class _DaemonThreads(Executor):
    """Unlike those of `ThreadPoolExecutor`, these threads are not waited for after Ctrl+C.

    They are few and last, since the allocator keeps some freed memory for each thread.
    """

    def __init__(self, count: int) -> None:
        self._count, self._is_wanted = count, True
        self._calls = SimpleQueue[Callable[[], None] | None]()
        for _ in range(count):
            Thread(target=self._serve, name=_POOL_THREAD, daemon=True).start()

    def _serve(self) -> None:
        while (call := self._calls.get()) and self._is_wanted:
            call()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_wanted = False
        for _ in range(self._count):
            self._calls.put(None)

    def submit(self, work: Callable[..., Result], /, *given: Any, **named: Any) -> Future[Result]:
        future: Future[Result] = Future()

        def call() -> None:
            try:
                future.set_result(work(*given, **named))
            except BaseException as error:
                future.set_exception(error)

        self._calls.put(call)
        return future


def run_interruptibly(work: Callable[[], Result]) -> Result:
    """Waits here while a thread does the work, since compiled code does not notice Ctrl+C."""
    with _DaemonThreads(1) as pool:
        return pool.submit(work).result()


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], *, at_once: bool = True
) -> Iterator[Result]:
    """Gives the results in order. Without `at_once`, the items take turns."""
    if _work or current_thread().name == _POOL_THREAD:  # the other cores are at work already
        yield from map(work, items)
        return
    with _DaemonThreads(core_count() if at_once else 1) as pool:
        yield from _in_order(pool, work, items)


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
        with _interrupts_held():
            pool.submit(int)  # which starts the processes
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


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Holds Ctrl+C back. A new process inherits that, and so prints no traceback as it starts."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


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
    assert _work
    return _work(item)

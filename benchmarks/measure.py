"""Timing in fresh processes, and the rows of the report."""

import base64
import multiprocessing
import os
import random
import resource
import statistics
import sys
import sysconfig
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil

_DEFAULT = Path(__file__).resolve().parents[2] / "shared" / "data"
DATA = Path(os.environ.get("TOKVIZ_TEST_DATA") or _DEFAULT)
RANK_FILES = {
    "gpt2": "r50k_base.tiktoken",
    "cl100k": "cl100k_base.tiktoken",
    "llama3": "llama3/tokenizer.model",
}


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = 1.0  # the highest ratio that meets it
    unit: str = "ms"

    def __str__(self):
        scale, ratio = 1000 if self.unit == "ms" else 1, self.ours / self.theirs
        ours, theirs = (self._shown(value, scale) for value in (self.ours, self.theirs))
        verdict = (
            f"≤ {self.target:g}{'' if ratio <= self.target else ', missed'}" if self.target else ""
        )
        return f"| {self.work} | {ours} | {self.peer}: {theirs} | {ratio:.2f} | {verdict} |"

    def _shown(self, value, scale):
        figure = f"{value * scale:,.{int(value * scale < 100)}f} {self.unit}"
        return f"{figure} on {value.cores:.1f} cores" if hasattr(value, "cores") else figure


class Seconds(float):
    """A time by the clock. `cores` is the processor time of all threads and children over it."""

    def times(self, factor):
        scaled = Seconds(self * factor)
        scaled.cores = self.cores
        return scaled


def fresh(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def median_of_fresh(function, *arguments):
    return statistics.median(fresh(function, *arguments) for _ in range(3))


def best_in_turns(*calls):
    """The least of three runs of each. They take turns, so that a slow minute slows them all.

    For calls that give several times, it is the least of each of those.
    """
    runs = [[fresh(*call) for call in calls] for _ in range(3)]
    return [_least(own) for own in zip(*runs, strict=True)]


def _least(runs):
    return list(map(min, zip(*runs, strict=True))) if isinstance(runs[0], list) else min(runs)


def medians_of_fresh(function):
    """For a function that gives several figures."""
    runs = [fresh(function) for _ in range(3)]
    return list(map(statistics.median, zip(*runs, strict=True)))


def _processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(work):
    if tokviz := sys.modules.get("tokviz"):  # which imports late, and no peer's import is timed
        for name in tokviz.__all__:
            getattr(tokviz, name)
    start, used = time.perf_counter(), _processor_time()
    work()
    taken = Seconds(time.perf_counter() - start)
    taken.cores = (_processor_time() - used) / taken
    return taken


def load_kernel():
    from tokviz.engine.kernel import compiling

    compiling.load()


def megabytes():
    """Of this process and all its descendants. On Linux, pages that they share count once."""
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error):  # it has just ended
            total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return total / 1e6


def seconds_and_peak(work):
    """The peak is the most of `megabytes` while the work goes on, looked at every 50 ms."""
    samples, done = [], Event()

    def watch():
        while not done.wait(0.05):
            samples.append(megabytes())

    watcher = Thread(target=watch)
    watcher.start()
    try:
        taken = seconds(work)
    finally:
        done.set()
        watcher.join()
    # A peak between two looks still shows in this process's own record.
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    return taken, max([own, *samples])


def english_files():
    return sorted((DATA / "text").glob("en-*.txt"))


def english(size=None):
    return b"".join(path.read_bytes() for path in english_files())[:size].decode(errors="ignore")


def source_files(size):
    """So many bytes of the installed packages' Python files, each content once, in mixed order."""
    paths, seen = sorted(Path(sysconfig.get_path("purelib")).rglob("*.py")), set()
    random.Random(0).shuffle(paths)
    for path in paths:
        if size <= 0:
            return
        if (data := path.read_bytes()[:size]) not in seen:
            seen.add(data)
            size -= len(data)
            yield data.decode(errors="ignore")
    if size > 0:
        raise SystemExit("The environment has too little Python source. Install the extra dev.")


def tiktoken_encoding(name):
    import tiktoken
    from tiktoken_ext import openai_public

    rows = map(bytes.split, (DATA / "tiktoken" / RANK_FILES[name]).read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in rows}
    openai_public.load_tiktoken_bpe = lambda *_, **__: {}  # only its pattern is wanted
    pattern = (openai_public.r50k_base if name == "gpt2" else openai_public.cl100k_base)()[
        "pat_str"
    ]
    return tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})

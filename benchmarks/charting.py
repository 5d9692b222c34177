"""How soon Compression shows a curve, in the real window, while a large corpus is being read."""

import time

from benchmarks.measure import DATA, Row, median_of_fresh
from benchmarks.window import close, open_window, show_view

_COPIES = 100  # of the novels. Only the start is read before the curve, so repeats gain nothing


def _first_curve():
    """From opening the view, so that starting a worker and importing matplotlib both count."""
    from PySide6.QtWidgets import QApplication

    from tokviz.ui.app import wait_until

    window, files = open_window("hf/llama3"), sorted((DATA / "text").glob("*.txt")) * _COPIES
    start = time.perf_counter()
    view = show_view(window, "compression")
    view.corpus.choose_paths(files)
    chart = view.by_size.chart
    wait_until(lambda: chart.picture)
    QApplication.processEvents()
    taken = time.perf_counter() - start
    assert chart.plot.partial
    close(window)
    return taken


def first_curve():
    size = _COPIES * sum(path.stat().st_size for path in (DATA / "text").glob("*.txt"))
    work = f"First curve of {size / 1e9:.1f} GB, llama3"
    yield Row(work, median_of_fresh(_first_curve), "budget", 2)


BENCHMARKS = (first_curve,)

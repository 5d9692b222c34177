"""A page that holds GPT-2, in Chromium."""

import tempfile
from pathlib import Path

from benchmarks.measure import DATA, Row, english

_TYPED = "the quick brown fox jumps over the lazy dog"


def live_page():
    """A key's time is all that the page's thread does for it, with layout and painting."""
    from selenium.webdriver import ActionChains

    from tests.support.browser import Reader, open_chromium
    from tokviz.engine.sources import loading
    from tokviz.report.pages import live

    page = live.live_page([loading.load(DATA / "hf/gpt2")], english(60_000)[-2000:])
    with tempfile.TemporaryDirectory() as folder, open_chromium() as browser:

        def busy():
            metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        reader = Reader(browser, Path(folder))
        reader.open("<p>So that starting the browser does not count.")
        reader.open(page)
        ready = reader.run("return performance.getEntriesByType('navigation')[0].loadEventEnd")
        reader.run("text.focus(); text.setSelectionRange(1000, 1000)")
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        before, keys = busy(), ActionChains(browser)
        for key in _TYPED:
            keys.send_keys(key).pause(0.03)
        keys.perform()
        for_a_key = (busy() - before) / len(_TYPED)
    yield Row("A page with GPT-2 is ready", ready / 1000, "budget", 1)
    yield Row("A key in 2 kB of text on that page", for_a_key, "budget", 1 / 60)


BENCHMARKS = (live_page,)

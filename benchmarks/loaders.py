import shutil
import tempfile

from benchmarks.measure import DATA, Row, median_of_fresh, seconds
from benchmarks.window import close, open_window

FOLDER = DATA / "hf" / "llama3"


def _ours():
    import tokviz

    return seconds(lambda: tokviz.load(FOLDER, loader="transformers").encode("a"))


def _theirs():
    def load():
        from transformers import AutoTokenizer

        AutoTokenizer.from_pretrained(FOLDER)("a")

    return seconds(load)


def _opening(source):
    from tokviz.ui.app import wait_until

    window = open_window(None)
    workspace, starter = window.workspace, window.workspace.tokenizer

    def open_it():
        window.opening.open(source)
        wait_until(lambda: workspace.document.tokenizer is not starter and workspace.live.settled)

    taken = seconds(open_it)
    close(window)
    return taken


def opening_with_the_check():
    """transformers is not asked about a tokenizer.json that has no config beside it."""
    with tempfile.TemporaryDirectory() as folder:
        alone = median_of_fresh(_opening, shutil.copy(FOLDER / "tokenizer.json", folder))
    checked = median_of_fresh(_opening, FOLDER)
    yield Row("Open Llama 3's folder in the window", checked, "its file alone", alone, None)


def loading_with_transformers():
    times = median_of_fresh(_ours), "import and AutoTokenizer", median_of_fresh(_theirs)
    yield Row('Open Llama 3 with `loader="transformers"`', *times, None)


BENCHMARKS = (opening_with_the_check, loading_with_transformers)

from benchmarks.measure import DATA, Row, median_of_fresh, seconds

FOLDER = DATA / "hf" / "llama3"


def _ours():
    import tokviz

    return seconds(lambda: tokviz.load(FOLDER, loader="transformers").encode("a"))


def _theirs():
    def load():
        from transformers import AutoTokenizer

        AutoTokenizer.from_pretrained(FOLDER)("a")

    return seconds(load)


def loading_with_transformers():
    times = median_of_fresh(_ours), "import and AutoTokenizer", median_of_fresh(_theirs)
    yield Row('Open Llama 3 with `loader="transformers"`', *times, None)


BENCHMARKS = (loading_with_transformers,)

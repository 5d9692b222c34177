"""Ids in bulk, opening a tokenizer, and growth with the size of the text."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import (
    DATA,
    Row,
    english,
    fresh,
    median_of_fresh,
    seconds,
    seconds_and_peak,
    tiktoken_encoding,
)

SOURCES = {"cl100k": "tiktoken/cl100k_base.tiktoken"}
NOVELS = {"Russian": "ru-anna-karenina.txt", "Chinese": "zh-hongloumeng.txt"}


def _path(name):
    return DATA / SOURCES.get(name, f"hf/{name}/tokenizer.json")


def _text(language):
    return (
        english()
        if language == "English"
        else (DATA / "text" / NOVELS[language]).read_bytes().decode()
    )


def _ours(name, language):
    import tokviz

    tokenizer, text = tokviz.load(_path(name)), _text(language)
    return seconds(lambda: tokenizer.encode(text).ids)


def _tiktoken(name, language):
    encoding, text = tiktoken_encoding(name), _text(language)
    return seconds(lambda: encoding.encode_ordinary(text))


def _tokenizers(name, version):
    if version == 1:
        sys.path.insert(0, str(Path(sys.prefix, "tokenizers-1")))
    import tokenizers

    tokenizer, lines = tokenizers.Tokenizer.from_file(str(_path(name))), english().split("\n")
    tokenizer = tokenizer.compile() if version == 1 else tokenizer
    return seconds(lambda: tokenizer.encode_batch(lines))


def _gigatoken(name):
    import gigatoken

    tokenizer, text = gigatoken.Tokenizer(str(_path(name))), english()
    return seconds(lambda: tokenizer.encode(text))


def _open_ours():
    import tokviz

    return seconds(lambda: tokviz.load(_path("llama3")).count("Hello, world"))


def _open_theirs():
    from tokenizers import Tokenizer

    return seconds(lambda: Tokenizer.from_file(str(_path("llama3"))).encode("Hello, world"))


def _cost(size):
    import tokviz

    tokenizer, text = tokviz.load(_path("gpt2")), english(size)
    return seconds_and_peak(lambda: tokenizer.encode(text).offsets)


def _stream(copies):

    from tokviz.engine.compression.measuring import measure
    from tokviz.engine.sources.loading import load
    from tokviz.engine.text.corpus import Corpus

    with tempfile.TemporaryDirectory() as folder:
        path, content = Path(folder, "corpus.txt"), english(10**7).encode()
        with path.open("wb") as file:
            file.writelines([content] * copies)
        return seconds_and_peak(lambda: measure([load(_path("gpt2"))], Corpus([path])))


def bulk():
    for name, language, target in [
        *((name, "English", 1.1) for name in ("gpt2", "cl100k")),
        *((name, language, 4) for language in NOVELS for name in ("gpt2", "cl100k")),
    ]:
        times = (
            median_of_fresh(_ours, name, language),
            "tiktoken",
            median_of_fresh(_tiktoken, name, language),
        )
        yield Row(f"Ids of the {language} text, {name}", *times, target)
    ours = median_of_fresh(_ours, "gpt2", "English")
    yield Row(
        "Ids of the English text, gpt2",
        ours,
        "tokenizers 1.0, lines",
        fresh(_tokenizers, "gpt2", 1),
        None,
    )
    yield Row("Ids of the English text, gpt2", ours, "gigatoken", fresh(_gigatoken, "gpt2"), None)
    for name in ("llama2", "bert-base-cased", "t5-small"):
        times = fresh(_ours, name, "English"), "tokenizers 0.23, lines", fresh(_tokenizers, name, 0)
        yield Row(f"Ids of the English text, {name}", *times)


def opening():
    times = median_of_fresh(_open_ours), "tokenizers 0.23", median_of_fresh(_open_theirs)
    yield Row("Open Llama 3, to the first count", *times, 2.5)


def growth():
    (small, small_peak), (large, large_peak) = fresh(_cost, 10**6), fresh(_cost, 10**7)
    yield Row("Ids and offsets of 10 MB", large, "1 MB", small, 12)
    yield Row("Peak memory for that", large_peak, "1 MB", small_peak, 12, "MB")


def streaming():
    (small, _), (large, peak) = fresh(_stream, 10), fresh(_stream, 100)
    yield Row("Measure a corpus of 1 GB", large, "100 MB", small, 12, "s")
    yield Row("Peak memory for that", peak, "budget", 1000, unit="MB")


BENCHMARKS = (bulk, opening, growth, streaming)

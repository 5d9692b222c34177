"""Ids in bulk, opening a tokenizer, and growth with the size of the text."""

import sys
from pathlib import Path

from benchmarks.measure import (
    DATA,
    Row,
    best_in_turns,
    english,
    fresh,
    median_of_fresh,
    seconds,
    seconds_and_peak,
    source_files,
    tiktoken_encoding,
)

SOURCES = {"cl100k": "tiktoken/cl100k_base.tiktoken"}
NOVELS = {"Russian": "ru-anna-karenina.txt", "Chinese": "zh-hongloumeng.txt"}


def _path(name):
    return DATA / SOURCES.get(name, f"hf/{name}/tokenizer.json")


def _text(language):
    if language in NOVELS:
        return (DATA / "text" / NOVELS[language]).read_bytes().decode()
    return english() if language == "English" else "".join(source_files(10**7))


def _ours(name, language, insertion=""):
    import tokviz

    tokenizer, text = tokviz.load(_path(name)), _text(language)
    text = text[: len(text) // 2] + insertion + text[len(text) // 2 :]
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


def _beside_tiktoken(name, language, target):
    ours, theirs = best_in_turns((_ours, name, language), (_tiktoken, name, language))
    return Row(f"Ids of the {language} text, {name}", ours, "tiktoken", theirs, target)


def bulk():
    for name, language, target in [
        *((name, "English", 1.1) for name in ("gpt2", "cl100k")),
        *((name, language, 4) for language in NOVELS for name in ("gpt2", "cl100k")),
    ]:
        yield _beside_tiktoken(name, language, target)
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


def llama3():
    for language, target in [("code", 1.6), ("Russian", 2.5), ("English", None), ("Chinese", None)]:
        yield _beside_tiktoken("llama3", language, target)


def rare_character():
    for language in ("code", "Chinese"):
        times = (median_of_fresh(_ours, "llama3", language, each) for each in ("\U00016ebc", ""))
        work = f"Ids of the {language} text with one U+16EBC, llama3"
        yield Row(work, next(times), "without it", next(times), 1.5)


BENCHMARKS = (bulk, llama3, rare_character, opening, growth)

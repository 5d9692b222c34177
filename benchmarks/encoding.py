"""Ids in bulk, opening and saving a tokenizer, and growth with the size of the text."""

import io
import os
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.measure import (
    DATA,
    Row,
    best_in_turns,
    english,
    fresh,
    load_kernel,
    seconds,
    seconds_and_peak,
    source_files,
    tiktoken_encoding,
)

NOVELS = {"Russian": "ru-anna-karenina.txt", "Chinese": "zh-hongloumeng.txt"}
TARGETS = {"English": 0.3, "code": 0.3, "Russian": 0.5, "Chinese": 0.9}  # beside tiktoken


def _path(name):
    return DATA / "hf" / name / "tokenizer.json"


def _text(language):
    if language in NOVELS:
        return (DATA / "text" / NOVELS[language]).read_bytes().decode()
    return english() if language == "English" else "".join(source_files(10**7))


def _ready(tokenizer):
    """Gives a copy that has its tables for the kernel, and has not met any piece."""
    from tokviz.engine.encoding import tiers

    copy = type(tokenizer)(replace(tokenizer._inner))
    tiers.expect_work(copy._inner, tiers.LARGE_JOB)
    return copy


def _ours(name, languages):
    import tokviz

    tokenizer = tokviz.load(_path(name))
    return [seconds(partial(_ready(tokenizer).encode, _text(each))) for each in languages]


def _our_first_call():
    import tokviz

    return seconds(partial(tokviz.load(_path("llama3")).encode, english()))


def _tiktoken():
    encoding = tiktoken_encoding("llama3")
    return [seconds(partial(encoding.encode_ordinary, _text(each))) for each in TARGETS]


def _gigatoken():
    sys.path.append(str(Path(sys.prefix, "gigatoken")))
    import gigatoken

    load = partial(gigatoken.Tokenizer, str(_path("llama3")))  # anew, as it too remembers pieces
    return [seconds(partial(load().encode, _text(each))) for each in TARGETS]


def _tokenizers(name):
    from tokenizers import Tokenizer

    return seconds(
        partial(Tokenizer.from_file(str(_path(name))).encode_batch, english().split("\n"))
    )


def _open_ours():
    from tokviz import load

    return seconds(lambda: load(_path("llama3")).count("Hello, world"))


def _open_theirs():
    from tokenizers import Tokenizer

    return seconds(lambda: Tokenizer.from_file(str(_path("llama3"))).encode("Hello, world"))


def _save():
    import tokviz

    # With no edit, saving only copies the files.
    tokenizer = tokviz.load(_path("llama3").parent).with_special_tokens(["<|tool|>"])
    with tempfile.TemporaryDirectory() as folder:
        return seconds(lambda: tokenizer.save(folder, format="folder"))


def _diff():
    from tokviz.cli import main

    words = ["diff", str(_path("llama3")), str(DATA / "tiktoken/llama3/tokenizer.model")]
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        return seconds(lambda: main(words))


def _cost(size):
    import tokviz

    tokenizer, text = _ready(tokviz.load(_path("gpt2"))), english(size)
    return seconds_and_peak(lambda: tokenizer.encode(text).offsets)


def _compile():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOKVIZ_KERNEL_CACHE"] = folder
        return seconds(load_kernel)


def llama3_ids():
    calls = (_ours, "llama3", list(TARGETS)), [_tiktoken], [_gigatoken], [_our_first_call]
    ours, tiktoken, gigatoken, first = best_in_turns(*calls)
    for place, (language, target) in enumerate(TARGETS.items()):
        yield Row(f"Ids of the {language} text", ours[place], "tiktoken", tiktoken[place], target)
    for place, language in enumerate(TARGETS):
        yield Row(f"Ids of the {language} text", ours[place], "gigatoken", gigatoken[place], 2)
    work = "Ids of the English text, with the loading of the kernel"
    yield Row(work, first, "tiktoken", tiktoken[0], None)


def other_ids():
    for name in ("llama2", "bert-base-cased", "t5-small"):
        ours = min(fresh(_ours, name, ["English"])[0] for _ in range(2))
        work = f"Ids of the English text, {name}"
        yield Row(work, ours, "tokenizers, in lines", fresh(_tokenizers, name), 0.2)


def open_and_save():
    ours, theirs, save, diff = best_in_turns([_open_ours], [_open_theirs], [_save], [_diff])
    yield Row("Open Llama 3 and encode a line", ours, "tokenizers", theirs, 1.1)
    yield Row(
        "Save it with a new token, as a checked folder", save, "tokenizers opening it", theirs, 6
    )
    yield Row("`diff` it with its rank file", diff, "tokenizers opening it", theirs, 6)


def compiling():
    yield Row("Compile the kernel, once", fresh(_compile), "budget", 30, unit="s")
    yield Row("Load it from the cache", fresh(seconds, load_kernel), "budget", 1, None)


def growth():
    (small, small_peak), (large, large_peak) = fresh(_cost, 10**6), fresh(_cost, 10**7)
    yield Row("Ids and offsets of 10 MB", large, "1 MB", small, 12)
    yield Row("Peak memory for that", large_peak, "1 MB", small_peak, 12, "MB")


BENCHMARKS = (llama3_ids, other_ids, open_and_save, compiling, growth)

"""`tokviz stats` and `tokviz count` with Llama 3, on source code and novels that do not repeat.

The commands are timed whole, with the loading of the tokenizer. That includes loading the
kernel. For tiktoken, only the encoding of text that is already in memory is timed.
"""

import io
import json
import string
import tempfile
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from benchmarks.measure import (
    DATA,
    Row,
    fresh,
    seconds,
    seconds_and_peak,
    source_files,
    tiktoken_encoding,
)

LLAMA3 = DATA / "hf" / "llama3" / "tokenizer.json"


def _texts(size):
    """The novels take up to a fifth."""
    paths = sorted((DATA / "text").glob("*.txt"))
    share = min(size / 5 / sum(path.stat().st_size for path in paths), 1)
    novels = [path.read_bytes()[: int(share * path.stat().st_size)] for path in paths]
    yield from source_files(size - sum(map(len, novels)))
    yield from (novel.decode(errors="ignore") for novel in novels)


def _write(folder, size, copies):
    """Each further copy has its ASCII letters moved on in the alphabet, so its words are new."""
    letters = string.ascii_lowercase
    for number, text in enumerate(_texts(size)):
        for copy in range(copies):
            moved = letters[copy:] + letters[:copy]
            table = bytes.maketrans(string.ascii_letters.encode(), (moved + moved.upper()).encode())
            Path(folder, f"{copy}-{number:05}.txt").write_bytes(text.encode().translate(table))


@contextmanager
def temporary_corpus(size, copies=1):
    with tempfile.TemporaryDirectory() as folder:
        fresh(_write, folder, size, copies)
        yield folder


def _command(name, folder):
    """Gives the number of tokens."""
    from tokviz.cli import main

    where = [folder] if name == "count" else ["--corpus", folder]
    with redirect_stdout(io.TextIOWrapper(output := io.BytesIO(), write_through=True)):
        main([name, str(LLAMA3), *where, "--raw", "--json"])
        result = json.loads(output.getvalue())
    return sum(row["tokens"] for row in result["files" if name == "count" else "rows"])


def _timed(function, *arguments):
    results = []
    return seconds(lambda: results.append(function(*arguments))), *results


def _peak(*arguments):
    return seconds_and_peak(lambda: _command(*arguments))[1]


def _read(folder):
    return [path.read_bytes().decode() for path in Path(folder).iterdir()]


def _tiktoken(folder):
    encoding, texts = tiktoken_encoding("llama3"), _read(folder)
    return _timed(lambda: sum(len(encoding.encode_ordinary(text)) for text in texts))


def _first_measure(folder):
    from tokviz.engine.corpus.corpus import Corpus
    from tokviz.engine.sources.loading import load
    from tokviz.engine.stats.measuring import measurements

    tokenizer = load(LLAMA3)
    return seconds(lambda: next(measurements(tokenizer, Corpus([Path(folder)]))))


def corpus_speed(size=10**8):
    with temporary_corpus(size) as folder:
        tiktoken, expected = fresh(_tiktoken, folder)
        for name, target in [("count", 0.4), ("stats", 0.8)]:
            taken, total = min(fresh(_timed, _command, name, folder) for _ in range(2))
            assert abs(total - expected) < expected / 10_000  # a few files spell special tokens
            yield Row(f"`{name}` on {size // 10**6} MB", taken, "tiktoken", tiktoken, target, "s")
        yield Row("First partial measure of that", fresh(_first_measure, folder), "budget", 2)


def corpus_memory(size=10**8, copies=10):
    with temporary_corpus(size, copies) as folder:
        work = f"Memory of all processes, `stats` on {size * copies // 10**6:,} MB"
        yield Row(work, fresh(_peak, "stats", folder), "budget", 800, unit="MB")


BENCHMARKS = (corpus_speed, corpus_memory)

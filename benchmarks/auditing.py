import json
import random
import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks.measure import DATA, Row, english, fresh, seconds, seconds_and_peak
from benchmarks.window import close, open_window

_QWEN = DATA / "hf" / "qwen2.5"


def write_chats(path, count):
    """Different chats of about 300 tokens, cut from the novels at random places."""
    words, chance = english().split(), random.Random(0)

    def message(role, least, most):
        start = chance.randrange(len(words) - most)
        text = " ".join(words[start : start + chance.randint(least, most)])
        return {"role": role, "content": text}

    with path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            turns = chance.choice((1, 1, 2))
            sizes = [("user", 20, 100), ("assistant", 50, 250)] * turns
            messages = [message(role, a // turns, b // turns) for role, a, b in sizes]
            file.write(json.dumps({"messages": messages}) + "\n")


def _ours(path):
    import tokviz

    tok, reports = tokviz.load(_QWEN), []
    taken = seconds(lambda: reports.append(tokviz.audit(tok, path, max_length=512)))
    return taken, reports[0].lengths


def _peak(path):
    return seconds_and_peak(lambda: _ours(path))[1]


def _transformers(path, count):
    from transformers import AutoTokenizer

    tok, sizes = AutoTokenizer.from_pretrained(_QWEN), []
    with path.open(encoding="utf-8") as file:
        chats = [json.loads(line)["messages"] for line in islice(file, count)]
    encoded = (tok.apply_chat_template(chat, return_dict=False) for chat in chats)
    return seconds(lambda: sizes.extend(map(len, encoded))), sizes


def _first_results(path):
    """From opening the file in a real window, until the first rows are shown."""
    from PySide6.QtWidgets import QApplication

    window = open_window("hf/qwen2.5", view="data")
    view = window.views["data"]
    start = time.perf_counter()
    view.open([path])
    while not view.live.audit.totals.count:
        QApplication.processEvents()
        time.sleep(0.002)
    taken = time.perf_counter() - start
    close(window)
    return taken


def audit_speed(count=100_000):
    with tempfile.TemporaryDirectory() as folder:
        fresh(write_chats, path := Path(folder, "chats.jsonl"), count)
        # The peer does one chat after another, so a fifth of them take a fifth of the time.
        ours, lengths = fresh(_ours, path)
        theirs, expected = fresh(_transformers, path, count // 5)
        assert lengths[: len(expected)].tolist() == expected
        work = f"Audit {count:,} chats of {lengths.mean():.0f} tokens"
        yield Row(work, ours, "apply_chat_template", theirs.times(5), 0.25, "s")
        yield Row("First results of that audit", fresh(_first_results, path), "budget", 2)


def audit_memory(count=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        fresh(write_chats, path := Path(folder, "chats.jsonl"), count)
        peak = fresh(_peak, path)
        yield Row(f"Peak memory, auditing {count:,} chats", peak, "budget", 1000, unit="MB")


BENCHMARKS = (audit_speed, audit_memory)

"""No output takes the place of an input, and a name never hides what a file holds."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tokviz
from tests.support import data, small
from tests.support.compare import both, bpe
from tokviz.cli import main


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def work(made, tmp_path, monkeypatch):
    """A model in `m`, with a second vocabulary that is not read, and a corpus in `corp`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(made / "bytes-files", "m")
    shutil.copy(made / "bytes.json", "m/tokenizer.json")
    Path("m/tokenizer_config.json").write_text("{}")
    Path("corp/deep").mkdir(parents=True)
    for name in ("a.txt", "deep/b.csv"):
        Path("corp", name).write_text(small.CORPUS[:300].replace(",", ""), "utf-8")
    Path("link.json").symlink_to("m/tokenizer.json")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "train corp --base m --vocab-size 910 -o m",
        "train corp --vocab-size 300 -o corp/a.txt",
        "train corp --vocab-size 300 -o t.json --plot corp/deep/b.csv",
        "convert m -o m",
        "convert m -o m --format folder",
        "convert m -o m --format vocab-merges",
        "convert m -o m/tokenizer_config.json",
        "convert m -o link.json",
        "convert m -o corp/../m/tokenizer.json",
        "stats m --corpus corp --plot corp/deep/b.csv",
        "m --file corp/a.txt --screenshot corp/a.txt",
        "convert m -o y.GGUF",
        "train corp --vocab-size 300 -o y.gguf",
    ],
)
def test_commands_refuse(work, line):
    before = contents(work)
    done = subprocess.run(
        [sys.executable, "-m", "tokviz", *line.split()],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert (done.returncode, contents(work) == before) == (2, True)
    assert ("tiktoken" if "gguf" in line.lower() else "an input") in done.stderr


def test_saving_refuses_whatever_the_tokenizer_came_from(work):
    before, base = contents(work), tokviz.load("m")
    extended = tokviz.train(iter([Path("corp")]), 905, base=base)
    for tokenizer in (base, base.with_special_tokens(["<x>"]), base.truncated(300), extended):
        with pytest.raises(tokviz.TokvizError, match="also an input"):
            tokenizer.save("m/tokenizer.json")
    with pytest.raises(tokviz.TokvizError, match="also an input"):
        extended.save("corp/a.txt")
    with pytest.raises(tokviz.TokvizError, match="also an input"):
        base.batch(["a"]).save("m/tokenizer_config.json")
    assert contents(work) == before


def test_harmless_saves_go_on_working(work, capsys):
    tokenizer = tokviz.load("m")
    for _ in range(2):
        tokenizer.save("m/export.json")
        assert tokviz.load("m/export.json").vocab_size == 900
    with pytest.warns(tokviz.TokvizWarning, match="SentencePiece"):
        tokenizer.save("y.model")
    assert json.loads(Path("y.model").read_bytes())["model"]["type"] == "BPE"
    assert main(["convert", "m", "-o", "new/"]) == 0
    assert Path("new/tokenizer.json").is_file()


def test_an_export_is_checked_on_entries_that_no_probe_holds(tmp_path):
    """Looked up whole, `QZJ` agrees. In a longer word, only a rank file joins `QZ` and `J`."""
    filler = [f"{a}{b}" for a in map(chr, range(0xA1, 0xAD)) for b in map(chr, range(0xAE, 0xFF))]
    tokens = [*small.gpt2_spelling().values(), *filler, "QZ", "QZJ"]
    merges = [*map(list, filler), ["Q", "Z"]]
    stages = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": True,
    }
    ours, _ = both(
        bpe(tokens, merges, ignore_merges=True) | {"pre_tokenizer": stages, "decoder": stages}
    )
    with pytest.raises(tokviz.TokvizError, match=r"other ids.*QZJ"):
        ours.save(tmp_path / "a.tiktoken", "tiktoken")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["explain", "doctor"])
def test_a_narrow_or_full_output_gives_no_traceback(command):
    words = [sys.executable, "-m", "tokviz", command, "starter", "--text", "語 <|im_end |>"]
    narrow = subprocess.run(
        words, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (narrow.returncode, narrow.stderr) == (0, b"")
    data.need("/dev/full", "a full device")
    with Path("/dev/full").open("w") as full:
        failed = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (failed.returncode, failed.stderr.count("\n"), "No space" in failed.stderr) == (
        2,
        1,
        True,
    )


def test_a_batch_is_refused_before_its_rows_are_made(monkeypatch):
    monkeypatch.setattr("tokviz.engine.prompts.batch._combinations", None)
    with pytest.raises(tokviz.TokvizError, match="too many"):
        tokviz.load().batch(["a " * 30000], max_length=15000, stride=14999, pad_token=0)

"""No output takes the place of an input, and a name never hides what a file holds."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tokviz
from tests.support import data, small
from tests.support.commands import run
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
        "convert m -o link.json",
        "convert m -o corp/../m/tokenizer.json",
        "stats m --corpus corp --plot corp/deep/b.csv",
        "explain m --file corp/a.txt --html corp/a.txt",
    ],
)
def test_commands_refuse(work, line):
    before = contents(work)
    status, _, message = run(*line.split(), "--overwrite")
    assert (status, contents(work) == before, "an input" in message) == (2, True, True)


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
    assert "·" in narrow.stdout.decode("utf-8")
    data.need("/dev/full", "a full device")
    with Path("/dev/full").open("w") as full:
        failed = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (failed.returncode, failed.stderr.count("\n"), "No space" in failed.stderr) == (
        2,
        1,
        True,
    )


def test_a_batch_is_refused_before_its_rows_are_made(monkeypatch):
    monkeypatch.setattr("tokviz.engine.model_input.batch._combinations", None)
    with pytest.raises(tokviz.TokvizError, match="too many"):
        tokviz.load().batch(["a " * 30000], max_length=15000, stride=14999, pad_token=0)


def test_a_batch_holds_just_its_arrays(tmp_path):
    tokviz.load().batch(["a"]).save(tmp_path / "a.npz", file=np.arange(2))
    with np.load(tmp_path / "a.npz") as arrays:
        names = {"input_ids", "attention_mask", "token_type_ids", "keep_mask", "lengths", "sources"}
        assert (set(arrays), arrays["file"].tolist()) == (names | {"file"}, [0, 1])


def test_a_command_wins_over_a_folder_of_its_name(work):
    Path("count").mkdir()
    status, output, _ = run("count", "m", "corp/a.txt")
    assert (status, output.split()[-1]) == (0, "total")


def test_wildcards_that_the_shell_left_are_expanded(work):
    Path("corp/[b].txt").write_text("more")
    files = json.loads(run("count", "m", "corp/*.txt", "--json")[1])["files"]
    assert [Path(each["path"]).name for each in files] == ["[b].txt", "a.txt"]

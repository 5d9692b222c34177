"""The commands read data files alike, and take the flags that overrule the reader."""

import gzip
import json

import pytest

import tokviz
from tests.support.containers import PACKERS, WRITERS, json_lines
from tokviz.cli import main

TEXTS = [f"Все люди рождаются свободными, {n} раз." for n in range(20)]
RECORDS = [{"id": n, "text": text} for n, text in enumerate(TEXTS)]


@pytest.fixture
def run(capfd):
    def run(*words):
        assert not main(list(map(str, words)))
        return capfd.readouterr()

    return run


def tokens(run, path, *flags):
    rows = json.loads(run("stats", "starter", "--json", "--corpus", path, *flags).out)["rows"]
    return [row["tokens"] for row in rows]


def test_the_same_figures_in_every_form(run, tmp_path):
    for form, write in WRITERS.items():
        (tmp_path / form).write_bytes(PACKERS["zstd"](write(RECORDS)))
    assert tokens(run, tmp_path) == [sum(map(tokviz.load().count, TEXTS))] * len(WRITERS)


def test_flags(run, tmp_path):
    count, content = tokviz.load().count, json_lines(RECORDS)
    (tmp_path / "a").write_bytes(gzip.compress(content))
    (tmp_path / "b").write_bytes("Да".encode("koi8-r"))
    (tmp_path / ".gitignore").write_text("b")
    assert tokens(run, tmp_path, "--raw", "--gitignore") == [count(content.decode())]
    assert tokens(run, tmp_path / "b", "--encoding", "koi8-r") == [count("Да")]
    output = run("encode", "starter", "--file", tmp_path / "b", "--encoding", "koi8-r")
    assert (output.out.split(), output.err) == (list(map(str, tokviz.load().encode("Да").ids)), "")


def test_names_cannot_act_on_the_terminal(run, tmp_path):
    (tmp_path / "a\x1b[2Jb").write_bytes(json_lines(RECORDS))
    output = run("stats", "starter", "--csv", "--corpus", tmp_path)
    assert "\x1b" not in output.out + output.err
    assert r"a\x1b[2Jb" in output.out


def test_decode_takes_the_ids_out_of_a_response(run):
    assert run("decode", "starter", '{"count":2,"max_model_len":99,"tokens":[104,105]}').out == "hi"

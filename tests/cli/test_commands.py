import json
import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

import tokviz
from tests.support import compare, small, warm_start
from tests.support.commands import run
from tokviz.ui import display
from tokviz.ui.views.registry import VIEWS


def run_as_program(*words, warm=False, **environment):
    command = [sys.executable, "-m", "tokviz", *map(str, words)]
    if warm:
        command = warm_start.command(command)
    done = subprocess.run(command, input=b"", capture_output=True, env=os.environ | environment)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_encode_and_decode(made, tmp_path):
    path, text = made / "bytes.json", "café\r\n😎 <|endoftext|>"
    expected = compare.theirs_from(path).encode(text)
    (tmp_path / "text").write_bytes(text.encode("utf-16"))
    output = json.loads(run("encode", path, "--json", "--file", tmp_path / "text")[1])
    assert output == {
        "ids": expected.ids,
        "tokens": expected.tokens,
        "offsets": list(map(list, expected.offsets)),
    }
    ids = run("encode", path, given=text.encode())[1].split()
    assert ids == list(map(str, expected.ids))
    assert run("decode", path, *ids) == (0, text, "")


def test_explain(made):
    path = made / "bytes.json"
    (piece,) = json.loads(run("explain", path, "--text", " the", "--json")[1])["pieces"]
    merges = json.loads(path.read_bytes())["model"]["merges"]
    assert (piece["text"], piece["ids"]) == (" the", compare.theirs_from(path).encode(" the").ids)
    assert all(merges[s["rank"]] == [s["left"], s["right"]] for s in piece["steps"])
    assert "pre-tokenizer: ByteLevel" in run("explain", path, "--text", " the")[1]


def test_train_and_convert(tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps({"body": small.CORPUS}))
    options = ("--split", "gpt2", "--special", "<e>", "--normalize", "lowercase", "--field", "body")
    limits = ("--vocab-size", 400, "--min-count", 2, "--max-token-length", 4)
    assert run("train", tmp_path / "in.jsonl", *options, *limits, "-o", tmp_path / "a.json")[0] == 0
    expected = tokviz.train(
        [small.CORPUS],
        400,
        "gpt2",
        None,
        ["<e>"],
        normalize=["lowercase"],
        min_count=2,
        max_token_length=4,
    )
    compare.assert_same(expected, compare.theirs_from(tmp_path / "a.json"), small.CORPUS)
    more = ("--base", tmp_path / "a.json", "--vocab-size", 410, "-o", tmp_path / "b.json")
    assert run("train", "-", *more, given=small.CORPUS.encode())[0] == 0
    assert tokviz.load(tmp_path / "b.json").vocab_size == 410
    status, _, message = run(
        "convert", tmp_path / "a.json", "--format", "minbpe", "-o", tmp_path / "m"
    )
    assert (status, "--force" in message, (tmp_path / "m").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["encode", "./missing.json", "--text", "a"], "missing.json"),
        (["encode", "starter", "--file", "missing.txt"], "missing.txt"),
        (["encode", "starter", "--text", "<|pad|>", "--specials", "raise"], "<|pad|>"),
        (["decode", "starter", "99999"], "no token with the id 99999"),
        (["decode", "starter", "x"], "not a token id"),
        (["train", "-", "--vocab-size", "3", "-o", "out.json"], "at least 256"),
        (["--view", "nowhere"], "invalid choice"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(words, message):
    status, output, error = run(*words)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_colour_and_no_escapes_from_the_text():
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "tokviz", "encode", "starter", "--text", "a\x1b]0;title\x07"]
    environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    subprocess.run(command, stdout=theirs, env=environment, check=True)
    output = os.read(ours, 65536).decode()
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert "48;" in output
    assert "U+001B" in output
    assert "\x1b]" not in output


@pytest.mark.parametrize("view", VIEWS)
def test_screenshot_needs_no_display(view, tmp_path):
    result = run_as_program(
        *("--view", view, "--screenshot", tmp_path / "a.png"),
        warm=view != "inspect",  # one of them starts as a user's does
        DISPLAY="",
        QT_QPA_PLATFORM="xcb",
    )
    assert result == (0, "", "")
    assert len(set(QImage(str(tmp_path / "a.png")).constBits().tobytes()[::4])) > 50


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_no_display_gives_advice_and_no_abort():
    status, _, error = run_as_program(DISPLAY="", WAYLAND_DISPLAY="", QT_QPA_PLATFORM="")
    assert (status, "--screenshot" in error) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="X11")
def test_missing_library_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(
        display, "_load", lambda path: "cursor" if "cursor" in path or "qxcb" in path else None
    )
    monkeypatch.setenv("DISPLAY", ":99")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    with pytest.raises(tokviz.TokvizError, match="sudo apt install libxcb-cursor0\n"):
        display.check_display()


def test_importing_loads_no_qt_charts_or_network_client():
    heavy = "{'PySide6', 'matplotlib', 'huggingface_hub', 'urllib.request'}"
    code = f"import sys, tokviz; tokviz.load().encode('a'); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_output_never_replaces_an_input(tmp_path):
    (path := tmp_path / "corpus.txt").write_text("some text")
    assert run("train", path, "--vocab-size", 300, "-o", path)[0] == 2
    assert path.read_text() == "some text"


def test_doctor(made, tmp_path):
    (tmp_path / "chat.json").write_text('[{"role": "user", "content": "<|im_end|>"}]')
    status, output, _ = run("doctor", "starter", "--messages", tmp_path / "chat.json", "--json")
    first = json.loads(output)["findings"][0]
    assert (status, first["rule"], first["severity"]) == (0, "special-in-text", "warning")
    status, output, _ = run("doctor", made / "wordpiece.json", "--text", "[CLS] a")
    assert (status, "double-bos" in output) == (1, True)


def test_stats(made, tmp_path):
    (tmp_path / "a.txt").write_bytes(small.CORPUS.encode())
    options = ("--corpus", tmp_path / "a.txt", "--sizes", "257,9999", "--plot", tmp_path / "a.svg")
    rows = json.loads(run("stats", made / "bytes.json", *options, "--json")[1])["rows"]
    whole = len(compare.theirs_from(made / "bytes.json").encode(small.CORPUS))
    unmerged = len(small.CORPUS.encode()) - 12 * small.CORPUS.count("<|endoftext|>")
    assert [(row["vocab_size"], row["tokens"]) for row in rows] == [(257, unmerged), (900, whole)]
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_diff(made):
    status, output, _ = run("diff", made / "bytes.json", made / "bytes-files", "--json")
    assert (status, json.loads(output)["same"]) == (0, True)
    status, output, _ = run("diff", made / "bytes.json", "starter", "--json")
    assert (status, len(json.loads(output)["example"])) == (1, 1)


def test_the_window_never_imports_matplotlib():
    code = (
        "import sys, tokviz; from tokviz.ui import app\n"
        "window = tokviz.show(view='compression', block=False)\n"
        "app.wait_until(lambda: window.views['compression'].by_size.chart.picture)\n"
        "window.close(); print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_explain_gives_the_causes_of_boundaries(made):
    path, text = made / "bytes.json", "xq the<|endoftext|>"
    found = json.loads(run("explain", path, "--text", text, "--json")[1])["boundaries"]
    assert [each["offset"] for each in found] == [
        start for start, _ in compare.theirs_from(path).encode(text).offsets
    ]
    assert [each["cause"] for each in found] == [
        "start",
        "no merge",
        "pre-tokenizer",
        "special token",
    ]
    assert "No merge joins [x] and [q]." in run("explain", path, "--text", text)[1]


def test_vocab(made):
    path = made / "unigram.json"
    entries = json.loads(path.read_bytes())["model"]["vocab"]
    expected = [(n, token, score) for n, (token, score) in enumerate(entries) if "th" in token]
    found = json.loads(run("vocab", path, "--search", "th", "--json")[1])["tokens"]
    assert [(each["id"], each["token"], each["rank_or_score"]) for each in found] == expected
    assert tokviz.load(path).search("th") == [n for n, *_ in expected]
    assert tokviz.load(path).search("3-5", by="id") == [3, 4, 5]
    assert run("vocab", path, "--csv")[1].startswith("id,token,")
    assert len(run("vocab", path, "--search", "^ t", "--by", "regex")[1].splitlines()) == 1 + sum(
        token.startswith("▁t") for token, _ in entries
    )
    assert run("vocab", path, "--search", "(", "--by", "regex")[0] == 2


def test_the_held_out_curve(tmp_path):
    held_out = "the other words, unseen"
    (tmp_path / "a.txt").write_text(small.CORPUS, "utf-8")
    (tmp_path / "b.txt").write_text(held_out)
    options = ("--held-out", tmp_path / "b.txt", "--plot", tmp_path / "curve.csv")
    assert (
        run("train", tmp_path / "a.txt", "--vocab-size", 300, "-o", tmp_path / "t.json", *options)[
            0
        ]
        == 0
    )
    expected = len(held_out) / len(compare.theirs_from(tmp_path / "t.json").encode(held_out))
    assert (tmp_path / "curve.csv").read_text().splitlines()[-1] == f"held out,300,{expected}"
    curve = tokviz.train([small.CORPUS], 300, held_out=[held_out]).curve
    assert (curve.vocab_sizes[-1], curve.held_out[0], curve.held_out[-1]) == (300, 1, expected)

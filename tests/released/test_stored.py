"""Files that 0.1.0 wrote must go on opening whole. Never write them again with later code."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import tokviz
from tests.released import naive
from tests.support import compare, data

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the XDG folders are Linux's")

SAVED = data.REPOSITORY / "tests/saved/0.1.0"
TEXT = "The otter at the water's edge eats the other café's 12 otters,\nthen naps. 😎"
EXPORTS = {
    "tokenizer.json": "tokenizer.json",
    "tiktoken": "ranks.tiktoken",
    "vocab-merges": "vocab-merges",
    "minbpe": "minbpe.model",
    "pairs": "pairs.json",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports(name):
    path = SAVED / "exports" / EXPORTS[name]
    tok = tokviz.load(path, pattern="gpt2" if name == "tiktoken" else None)
    expected = naive.ids_of_export(path, name, TEXT)
    assert max(expected) > 255
    assert (tok.encode(TEXT).ids.tolist(), tok.decode(expected)) == (expected, TEXT)
    assert tok.vocab_size == (276 if name in ("tiktoken", "pairs") else 277)
    if name in ("tokenizer.json", "minbpe"):
        assert tok.encode("<|end|>").ids.tolist() == [276]


def test_model_folder():
    tok, theirs = tokviz.load(SAVED / "model"), compare.theirs_from(SAVED / "model/tokenizer.json")
    compare.assert_same(tok, theirs, f"{TEXT}<|end|><|pad|>")
    assert tok.vocab_size == theirs.get_vocab_size()
    assert tok.roles["eos"] == theirs.token_to_id("<|end|>")
    chat = [{"role": "user", "content": "Hi"}]
    assert tok.render_chat(chat, add_generation_prompt=True) == "user: Hi<|end|>assistant: "


def launch(home, stored=None, counts=None):
    """What a plain launch shows, with this stored file in its place."""
    if stored:
        (home / "tokviz").mkdir(parents=True)
        shutil.copy(SAVED / stored, home / "tokviz")
    folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(home))
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("look_at_window.py"), json.dumps(counts or {})],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | folders | {"PYTHONPATH": str(data.REPOSITORY)},
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def is_dark(colour):
    return max(bytes.fromhex(colour[1:])) < 128


@on_linux
def test_settings(tmp_path):
    plain, stored = launch(tmp_path / "plain"), launch(tmp_path / "stored", "tokviz.conf")
    assert (is_dark(plain["colours"][0]), is_dark(stored["colours"][0])) == (False, True)
    safe = [any("blind" in text for text in seen["checked"]) for seen in (plain, stored)]
    assert safe == [False, True]
    assert stored["line_height"] / plain["line_height"] == pytest.approx(1.3, abs=0.12)
    assert stored["recent"][:2] == ["starter", "gpt2"]
    assert stored["height"] == 700 != plain["height"]
    # Both splitters were dragged: the editor became narrower and taller.
    assert stored["editor_share"][0] < 0.9 * plain["editor_share"][0]
    assert stored["editor_share"][1] > 1.2 * plain["editor_share"][1]


@on_linux
def test_last_session(tmp_path):
    session = json.loads((SAVED / "last.tokviz").read_bytes())
    theirs = {"starter": compare.theirs_from(data.REPOSITORY / "resources/starter/tokenizer.json")}
    for entry in session["tokenizers"][1:]:
        theirs[entry["name"]] = Tokenizer.from_str(json.dumps(entry["embedded"]))
    counts = {name: str(len(each.encode(session["text"]))) for name, each in theirs.items()}
    assert len(set(counts.values())) == 3  # or one could pass for another
    seen = launch(tmp_path, "last.tokviz", counts)
    assert (seen["text"], seen["counts"]) == (session["text"], counts)
    assert any(text.startswith(session["current"]) for text in seen["checked"])
    for name in ("trained", "otter-edited"):
        assert any(text.startswith(name) and "saved" in text for text in seen["entries"])

"""Files that a release wrote must go on opening whole. Never write them again with later code."""

import json
import os
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import tokviz
from tests.released import naive
from tests.support import compare, data

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the XDG folders are Linux's")

SAVED = data.REPOSITORY / "tests/saved/0.1.0"
LATER = data.REPOSITORY / "tests/saved/e6c87d4"  # named after the commit that was released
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


@pytest.mark.parametrize("folder", [SAVED / "model", LATER / "model"], ids=["0.1.0", "e6c87d4"])
def test_model_folder(folder):
    tok, theirs = tokviz.load(folder), compare.theirs_from(folder / "tokenizer.json")
    compare.assert_same(tok, theirs, f"{TEXT}<|end|><|pad|>")
    assert tok.vocab_size == theirs.get_vocab_size()
    assert tok.roles["eos"] == theirs.token_to_id("<|end|>")
    chat = [{"role": "user", "content": "Hi"}]
    assert tok.render_chat(chat, add_generation_prompt=True) == "user: Hi<|end|>assistant: "


def launch(home, *stored, counts=None, place="tokviz"):
    """What a plain launch shows, with these stored files in their place."""
    (home / place).mkdir(parents=True)
    for each in stored:
        shutil.copy(each, home / place)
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


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return launch(tmp_path_factory.mktemp("plain"))


def is_dark(colour):
    return max(bytes.fromhex(colour[1:])) < 128


@on_linux
@pytest.mark.parametrize("release", [SAVED, LATER], ids=["0.1.0", "e6c87d4"])
def test_settings(release, plain, tmp_path):
    stored = launch(tmp_path, release / "tokviz.conf")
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
@pytest.mark.parametrize(
    ("path", "place", "unsaved"),
    [
        (SAVED / "last.tokviz", "tokviz", ["trained", "otter-edited"]),
        (LATER / "sessions/typed.tokviz", "tokviz/sessions", ["trained", "otter"]),
        (LATER / "sessions/opened.tokviz", "tokviz/sessions", []),
    ],
    ids=["0.1.0", "typed", "opened"],
)
def test_last_session(path, place, unsaved, tmp_path):
    session = json.loads(path.read_bytes())
    theirs = {"starter": compare.theirs_from(data.REPOSITORY / "resources/starter/tokenizer.json")}
    for entry in session["tokenizers"][1:]:
        theirs[entry["name"]] = Tokenizer.from_str(json.dumps(entry["embedded"]))
    counts = {name: str(len(each.encode(session["text"]))) for name, each in theirs.items()}
    assert all(a != b for a, b in pairwise(counts.values()))  # or one could pass for the next
    seen = launch(tmp_path, *path.parent.glob(f"{path.stem}.*"), counts=counts, place=place)
    assert (seen["text"], seen["counts"]) == (session["text"], counts)
    names = {entry.get("handle"): entry["name"] for entry in session["tokenizers"]}
    current = names.get(session["current"], session["current"])  # 0.1.0 had no handles
    assert any(text.startswith(current) for text in seen["checked"])
    for name in unsaved:
        assert any(text.startswith(name) and "saved" in text for text in seen["entries"])

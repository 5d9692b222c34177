import json

import pytest

import tokviz
from tests.support import compare, small, weights
from tokviz.cli import main


@pytest.fixture
def run(capsys):
    def command(*words):
        return main(list(map(str, words))), *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("output", "file", "id_map"),
    [
        ("out", "out/tokenizer.json", "out/ids_in_base.json"),
        ("out.json", "out.json", "out.ids_in_base.json"),
    ],
)
def test_prune_writes_the_old_ids(run, made, tmp_path, output, file, id_map):
    (corpus := tmp_path / "corpus.txt").write_text(small.CORPUS, "utf-8")
    source = made / "bytes.json"
    status, _, said = run(
        "prune", source, "--corpus", corpus, "--vocab-size", 400, "-o", tmp_path / output
    )
    old, new = compare.theirs_from(source), compare.theirs_from(tmp_path / file)
    expected = [[old.token_to_id(new.id_to_token(i))] for i in range(400)]
    assert (status, json.loads((tmp_path / id_map).read_text())) == (0, expected)
    before, after = (len(each.encode(small.CORPUS)) for each in (old, new))
    assert f"takes {after:,} tokens, in place of {before:,}" in said


def test_prune_replaces_no_input(run, made, tmp_path):
    weights.model_folder(made, model := tmp_path / "model")
    (corpus := tmp_path / "corpus.json").write_text('[{"text": "some text"}]')
    before = {path: path.read_bytes() for path in (corpus, *model.iterdir())}
    for output in (model, model / "tokenizer.json", corpus):
        status, _, said = run("prune", model, "--corpus", corpus, "--vocab-size", 400, "-o", output)
        assert (status, "input" in said) == (2, True)
    assert {path: path.read_bytes() for path in (corpus, *model.iterdir())} == before


def test_convert_sets_a_model_up(run, made, tmp_path):
    edits = ("--chat-template", "chatml", "--role", "pad=<pad>", "--ends", "eos")
    tokens = ("--add-token", "New York", "--remove-token", "Ġthe")
    status, _, said = run(
        "convert", made / "bytes.json", *edits, *tokens, "-o", tmp_path, "--format", "folder"
    )
    tok = tokviz.load(tmp_path)
    assert (status, "The chat template was added." in said) == (0, True)
    assert tok.encode("New York").tokens == ["New York", "<|im_end|>"]
    assert (tok.id_to_token(tok.roles["pad"]), tok.token_to_id("Ġthe")) == ("<pad>", None)
    chat = tok.render_chat([{"role": "user", "content": "Hi"}], add_generation_prompt=True)
    assert chat == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    for bad in (("--role", "end=x"), ("--chat-template", "nope"), ("--remove-token", "nope")):
        assert run("convert", made / "bytes.json", *bad, "-o", tmp_path / "x/")[0] == 2


def test_vocab_lists_candidates(run, made, tmp_path):
    the = tokviz.load(made / "bytes.json").token_to_id("Ġthe")
    weights.model_folder(made, tmp_path, [the])
    listed = json.loads(run("vocab", tmp_path, "--undertrained", "--json")[1])["tokens"]
    assert (listed[0]["id"], listed[0]["score"] < 0.01 < listed[1]["score"]) == (the, True)
    assert "·the" in run("vocab", tmp_path, "--undertrained")[1].split("\n")[1]
    lines = run("vocab", made / "bytes.json", "--weights", tmp_path, "--csv")[1].splitlines()
    assert lines[0].endswith(",score")
    assert "no safetensors weights" in run("vocab", made / "bytes.json", "--undertrained")[2]

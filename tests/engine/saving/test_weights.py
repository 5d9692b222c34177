"""Saving with weights, against the same surgery done whole in numpy."""

import json
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import tokviz
from tests.support import compare, small
from tests.support.commands import run

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")

NEW_TEXT = "quartz zebras vex jumpy dwarves " * 9
TABLES = ("model.embed_tokens.weight", "lm_head.weight", "lm_head.bias")


def make_model(made, folder, *, rows=900, dtype=ml_dtypes.bfloat16, shards=1, nested=False, **more):
    """Writes a model around the vocabulary of 900 tokens, and returns its tensors."""
    folder.mkdir()
    shutil.copy(made / "bytes.json", folder / "tokenizer.json")
    config = {"vocab_size": rows, "eos_token_id": 899, "hidden_size": 4}
    (folder / "config.json").write_text(json.dumps({"text_config": config} if nested else config))
    shapes = {TABLES[0]: (rows, 4), "model.layers.0.mlp.weight": (4, 4), TABLES[1]: (rows, 4)}
    random = np.random.default_rng(0)
    tensors = {
        name: random.normal(size=shape).astype(dtype)
        for name, shape in (shapes | {TABLES[2]: (rows,)}).items()
    } | more
    places = {name: f"part{at % shards}.safetensors" for at, name in enumerate(tensors)}
    for file in set(places.values()):
        part = {name: tensors[name] for name in tensors if places[name] == file}
        save_file(part, folder / file, {"format": "pt"})
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    return tensors


def tensors_in(folder):
    files = {path.name: load_file(path) for path in Path(folder).glob("*.safetensors")}
    if len(files) > 1:
        index = json.loads(Path(folder, "model.safetensors.index.json").read_text())
        assert index["weight_map"] == {name: file for file in files for name in files[file]}
    return {name: tensor for each in files.values() for name, tensor in each.items()}


def expected_pieces(saved, base):
    """For each id, the base's own id of that token, or else what its model makes of it."""
    new, old = (compare.theirs_from(Path(each, "tokenizer.json")) for each in (saved, base))
    tokens = map(new.id_to_token, range(new.get_vocab_size()))
    return [
        [each.id for each in old.model.tokenize(token)] if known is None else [known]
        for token in tokens
        for known in [old.token_to_id(token)]
    ]


def assert_rebuilt(saved, base, old):
    new, pieces = tensors_in(saved), expected_pieces(saved, base)
    assert new.keys() == old.keys()
    for name, table in old.items():
        expected = table
        if name in TABLES:
            rows = [table[ids].astype(np.float64).mean(axis=0) for ids in pieces]
            expected = np.array(rows).astype(table.dtype)
        assert (new[name].dtype, new[name].tobytes()) == (table.dtype, expected.tobytes()), name


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.txt").write_text(small.CORPUS[:900], "utf-8")
    Path("new.txt").write_text(NEW_TEXT + small.CORPUS[900:], "utf-8")
    return tmp_path


@pytest.mark.parametrize(
    "options",
    [{}, {"dtype": np.float16, "shards": 2}, {"dtype": np.float32, "rows": 960, "nested": True}],
)
def test_rows_follow_their_tokens(options, made, work):
    old = make_model(made, work / "base", **options)
    cut = tokviz.load("base").pruned([Path("old.txt")], 500)
    tokviz.train([NEW_TEXT], base=cut, add=12).save("out", weights="base")
    assert_rebuilt("out", "base", old)
    config = json.loads(Path("out/config.json").read_text())
    end = compare.theirs_from("base/tokenizer.json").id_to_token(899)
    end_id = compare.theirs_from("out/tokenizer.json").token_to_id(end)
    expected = {"vocab_size": 512, "eos_token_id": end_id, "hidden_size": 4}
    assert config.get("text_config", config) == expected


def test_new_tokens_fill_the_padding_first(made, work):
    old = make_model(made, work / "base", rows=960)
    tokviz.load("base").with_tokens(["thethe"]).save("out", weights="base")
    table, before = tensors_in("out")[TABLES[0]], old[TABLES[0]]
    assert np.flatnonzero((table != before).any(axis=1)).tolist() == [900]
    assert json.loads(Path("out/config.json").read_text())["vocab_size"] == 960


@pytest.mark.parametrize("step", ["pruned/", "pruned.json"])
def test_the_map_leads_past_a_step_without_weights(step, made, work):
    old = make_model(made, work / "base")
    assert run("prune", "base", "--corpus", "old.txt", "--vocab-size", 500, "-o", step)[0] == 0
    extend = ("train", "new.txt", "--base", step, "--add", 40)
    for _ in range(2):
        assert run(*extend, "--weights", "base", "-o", "whole")[0] == 0
    assert_rebuilt("whole", "base", old)
    Path("base").rename("moved")  # so that only what the first step recorded can tell
    assert run(*extend, "-o", "bare/")[0] == 0
    assert run("convert", "bare", "-o", "again/")[0] == 0
    new, base = (compare.theirs_from(f"{each}/tokenizer.json") for each in ("again", "moved"))
    for token_id, ids in enumerate(json.loads(Path("again/ids_in_base.json").read_text())):
        assert "".join(map(base.id_to_token, ids)) == new.id_to_token(token_id)
        assert len(ids) == 1 or token_id >= 500
    manifest = Path("again/tokviz.json").read_text()
    assert str(work) not in manifest
    if step == "pruned/":
        assert json.loads(manifest)["base"]["name"] == "base"


def test_a_step_with_weights_is_the_base(made, work):
    make_model(made, work / "base")
    tokviz.load("base").truncated(500).save("cut", weights="base")
    tokviz.load("cut").with_tokens(["thethe"]).save("out", "folder")
    assert json.loads(Path("out/tokviz.json").read_text())["base"]["name"] == "cut"
    assert json.loads(Path("out/ids_in_base.json").read_text())[:500] == [[i] for i in range(500)]


def test_a_renamed_token_keeps_its_row_through_a_save(made, work):
    old = make_model(made, work / "base")
    tokviz.load("base").renamed({"<|endoftext|>": "<|de|>"}).save("step", "folder")
    cut = tokviz.load("step").truncated(400)
    cut.save("out", weights="base")
    row = tensors_in("out")[TABLES[0]][cut.token_to_id("<|de|>")]
    end = compare.theirs_from("base/tokenizer.json").token_to_id("<|endoftext|>")
    assert row.tobytes() == old[TABLES[0]][end].tobytes()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"model.layers.0.mlp.qweight": np.zeros((4, 4), np.int32)}, "quantized"),
        ({"model.layers.0.up.weight": np.zeros((4, 4), np.int8)}, "quantized"),
        ({"medusa.0.weight": np.zeros((900, 4), np.float32)}, "medusa.0.weight"),
        ({"scores": np.zeros((4, 900), np.float32)}, "scores has the shape"),
        ({"rows": 300}, "300 rows"),
    ],
)
def test_weights_that_cannot_be_rebuilt_are_refused(more, cause, made, work):
    make_model(made, work / "base", **more)
    with pytest.raises(tokviz.TokvizError, match=cause):
        tokviz.load("base").truncated(400).save("out", weights="base")
    assert not Path("out").exists()


def test_pickles_the_source_and_a_single_file_are_refused(made, work):
    make_model(made, work / "base")
    Path("pickled").mkdir()
    Path("pickled/pytorch_model.bin").write_bytes(b"\x80\x02")
    cut = tokviz.load(made / "bytes.json").truncated(400)
    for path, weights, cause in (("out", "pickled", "pickled"), ("base", "base", "an input")):
        with pytest.raises(tokviz.TokvizError, match=cause):
            cut.save(path, weights=weights, overwrite=True)
    with pytest.raises(tokviz.TokvizError, match="Only a model folder"):
        cut.save("out.json", "tokenizer.json", weights="base")


def test_saved_weights_are_replaced_only_with_overwrite_and_as_a_set(made, work):
    make_model(made, work / "sharded", shards=2)
    old = make_model(made, work / "base")
    tok = tokviz.load("base")
    tok.truncated(500).save("out", weights="sharded")
    with pytest.raises(tokviz.TokvizError, match="overwrite"):
        tok.truncated(400).save("out", weights="base")
    tok.truncated(400).save("out", weights="base", overwrite=True)
    assert [path.name for path in Path("out").glob("model*")] == ["model.safetensors"]
    assert_rebuilt("out", "base", old)


def test_the_doctor_goes_by_the_real_table(made, work):
    make_model(made, work / "base", rows=899)
    Path("base/config.json").write_text('{"vocab_size": 900}')
    make_model(made, work / "long")
    tok = tokviz.load("base")
    rules = [{each.rule for each in tokviz.diagnose(tok, weights=w)} for w in (None, "long")]
    assert ["id-beyond-embeddings" in each for each in rules] == [True, False]


def test_a_rename_is_followed_past_a_step_with_weights_of_its_own(made, work):
    old = make_model(made, Path("base"))
    tokviz.load("base").renamed({"<|endoftext|>": "<|de|>"}).save("step", weights="base")
    tokviz.load("step").with_special_tokens(["<z>"]).save("new", weights="base")
    assert tensors_in("new")[TABLES[0]][:900].tobytes() == old[TABLES[0]].tobytes()


def test_a_rename_that_would_break_the_template_is_refused():
    with pytest.raises(tokviz.TokvizError, match="the chat template spells it"):
        tokviz.load().renamed({"<|im_end|>": "<it's>"})

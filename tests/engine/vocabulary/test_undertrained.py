import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import tokviz
from tests.support import weights
from tokviz.engine.doctor.rules.weight_rules import untrained_tokens

PLANTED = ("Ġthe", "Ġand", "ing")


def planted(made):
    return list(map(tokviz.load(made / "bytes.json").token_to_id, PLANTED))


def cosine_distances(table, unused):
    table = table.astype(np.float64)
    mean = table[unused].mean(axis=0)
    return 1 - table @ mean / np.linalg.norm(table, axis=1) / np.linalg.norm(mean)


def test_tied_scores_are_cosine_distances(made, tmp_path):
    tok, table = weights.model_folder(made, tmp_path, planted(made))
    expected = cosine_distances(table, weights.unused_bytes(tok))
    for given in (None, tmp_path, str(tmp_path / "model.safetensors")):
        found = tokviz.undertrained(tok, given)
        assert found.scores == pytest.approx(expected, abs=1e-9)
        assert found.ids[:3] == sorted(planted(made), key=expected.__getitem__)
    assert 3 < len(found.ids) <= 0.02 * tok.vocab_size
    assert all(len(tok.decode_bytes([i])) > 1 for i in found.ids)
    assert np.isnan(tokviz.undertrained(tok.with_tokens(["<new>"])).scores[-1])


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16])
def test_untied_shards_give_lengths_and_only_one_shard_is_needed(made, tmp_path, dtype):
    tok = tokviz.load(made / "bytes.json")
    table = np.random.default_rng(1).normal(size=(tok.vocab_size + 24, 16))
    table[planted(made)] *= 0.01
    save_file({"model.embed_tokens.weight": table.astype(dtype)}, tmp_path / "1.safetensors")
    files = {"model.embed_tokens.weight": "1.safetensors", "lm_head.weight": "absent.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    (tmp_path / "config.json").write_text('{"text_config": {"tie_word_embeddings": false}}')
    found = tokviz.undertrained(tok, tmp_path)
    lengths = np.linalg.norm(table.astype(dtype).astype(np.float64), axis=1)
    assert found.scores == pytest.approx(lengths[: tok.vocab_size])
    assert set(found.ids[:3]) == set(planted(made))


@pytest.mark.parametrize("tied", [True, False])
def test_without_a_config_the_head_tells_whether_they_are_tied(made, tmp_path, tied):
    tok = tokviz.load(made / "bytes.json")
    table = weights.tied_table(tok.vocab_size, weights.unused_bytes(tok))
    tensors = {"embed_in.weight": table, "embed_out.weight": table * (1 if tied else 2)}
    save_file(tensors, tmp_path / "model.safetensors")
    distances = cosine_distances(table, weights.unused_bytes(tok))
    expected = distances if tied else np.linalg.norm(table, axis=1)
    assert tokviz.undertrained(tok, tmp_path).scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("pytorch_model.bin", b"\x80\x02", "only pickled weights"),
        ("notes.txt", b"", "downloads none"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("model.safetensors.index.json", b"{", "model.safetensors.index.json"),
        ("model.safetensors", {"wte.weight": np.ones((50, 4), np.float32)}, "belong together"),
        ("model.safetensors", {"wte.weight": np.ones((900, 4), np.int8)}, "quantized"),
        ("adapter.safetensors", {"lora_A.weight": np.ones((900, 4))}, "not of an adapter"),
    ],
)
def test_unfit_weights_are_refused(made, tmp_path, name, content, words):
    if isinstance(content, dict):
        save_file(content, tmp_path / name)
    else:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.undertrained(tokviz.load(made / "bytes.json"), tmp_path)


@pytest.mark.parametrize(
    ("weights_file", "leftovers"),
    [
        ("model.safetensors", ["hidden"]),
        ("model.safetensors", ["index"]),
        ("model.safetensors", ["index", "shard"]),
        ("model.safetensors", ["shard"]),
        ("model-00001-of-00001.safetensors", ["hidden", "index"]),
    ],
)
def test_leftovers_beside_the_weights_are_passed_over(made, tmp_path, weights_file, leftovers):
    tok, table = weights.model_folder(made, tmp_path, planted(made))
    (tmp_path / "model.safetensors").rename(tmp_path / weights_file)
    old_shard, index = "model_old-00001-of-00002.safetensors", "model.safetensors.index.json"
    if "hidden" in leftovers:
        for name in (weights_file, index):
            (tmp_path / f"._{name}").write_bytes(b"\0\5\x16\7Mac OS X")
    if "index" in leftovers:
        (tmp_path / index).write_text(json.dumps({"weight_map": {"wte.weight": old_shard}}))
    if "shard" in leftovers:
        save_file({"wte.weight": table[::-1].copy()}, tmp_path / old_shard)
    expected = cosine_distances(table, weights.unused_bytes(tok))
    assert tokviz.undertrained(tok).scores == pytest.approx(expected, abs=1e-9)


def warned(tok, folder, ids=()):
    return [(each.where, each.message) for each in untrained_tokens(tok._inner, folder, ids)]


def test_the_doctor_names_untrained_tokens_that_are_used(made, tmp_path):
    tok = tokviz.load(made / "bytes.json").with_special_tokens(["<a>", "<b>", "<c>", "<pad>"])
    a, b, c, pad = range(tok.vocab_size - 4, tok.vocab_size)
    the = tok.token_to_id("Ġthe")
    table = weights.tied_table(tok.vocab_size, [*weights.unused_bytes(tok), a, the, pad])
    table[c] = table[a] + 0.1 * table[c]  # near the unused rows, and yet trained
    table[b] = 0
    save_file({"wte.weight": table}, tmp_path / "model.safetensors")
    sound = tok.with_chat_template("<c>").with_roles(pad="<pad>", eos="<c>")
    assert warned(sound, tmp_path, [c, pad]) == []
    found = warned(
        tok.with_chat_template("{{ '<' + 'a>' }}<c>").with_roles(eos="<b>"), tmp_path, [a, the]
    )
    places = ["the chat template", "tokenizer_config.json: eos_token", "the input"]
    assert [where for where, _ in found] == places
    assert all(f"({i})," in message for i, (_, message) in zip((a, b, the), found, strict=True))


def test_the_doctor_is_silent_where_unused_rows_look_like_all_others(made, tmp_path):
    tok = tokviz.load(made / "bytes.json").with_roles(eos="<|endoftext|>")
    table = weights.tied_table(tok.vocab_size, [])
    save_file({"wte.weight": table, "lm_head.weight": -table}, tmp_path / "model.safetensors")
    assert warned(tok, tmp_path, range(tok.vocab_size)) == []

"""Model folders: the configs beside a vocabulary, and the roles that follow from them."""

import json
import shutil

import pytest
import tokenizers

import tokviz
from tests.support import compare, data, small
from tests.support.compare import assert_same, ids, load_quietly
from tests.support.texts import AWKWARD
from tokviz.engine.tokenizer.metadata import GUESS


@pytest.fixture
def folder(made, tmp_path):
    shutil.copy(made / "unigram.json", tmp_path / "tokenizer.json")
    return tmp_path


def write(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def test_roles_are_guessed_and_labelled_without_configs(folder):
    roles = tokviz.load(folder)._inner.meta.roles
    assert {name: role.id for name, role in roles.items()} == {"unk": 0, "bos": 1, "eos": 2}
    assert {role.source for role in roles.values()} == {GUESS}


@pytest.mark.parametrize("chosen", ["", "tokenizer.json", "config.json"])
def test_any_file_of_the_folder_picks_up_its_neighbours(chosen, folder):
    write(
        folder,
        tokenizer_config={
            "eos_token": {"content": "<s>"},
            "chat_template": "old",
            "added_tokens_decoder": {},
        },
        special_tokens_map={"eos_token": "</s>", "pad_token": "<unk>"},
        config={"bos_token_id": 2},
        generation_config={"eos_token_id": [1, 2]},
    )
    (folder / "chat_template.jinja").write_text("new")
    (folder / "additional_chat_templates").mkdir()
    (folder / "additional_chat_templates" / "tools.jinja").write_text("tools")
    meta = tokviz.load(folder / chosen)._inner.meta
    assert {name: (role.id, role.source) for name, role in meta.roles.items()} == {
        "eos": (1, "tokenizer_config.json"),
        "pad": (0, "special_tokens_map.json"),
        "bos": (2, "config.json"),
    }
    assert meta.stop_ids == (1, 2)
    assert meta.chat_templates == {"default": "new", "tools": "tools"}


def test_configs_add_tokens_to_a_sentencepiece_model(made, tmp_path):
    shutil.copy(made / "llama.model", tmp_path / "tokenizer.model")
    size = tokviz.load(tmp_path).vocab_size
    write(
        tmp_path,
        added_tokens={"<tool>": size},
        tokenizer_config={"add_bos_token": True, "bos_token": "<s>"},
    )
    assert tokviz.load(tmp_path).encode("<tool>").ids.tolist() == [1, size]


def test_damaged_config_is_named(folder):
    (folder / "tokenizer_config.json").write_text("{")
    with pytest.raises(tokviz.TokvizError, match=r"tokenizer_config\.json.*cut off"):
        tokviz.load(folder)


@pytest.mark.parametrize("name", ["vocab.json", "merges.txt"])
def test_vocab_and_merges(name, made):
    files = (str(made / "bytes-files" / each) for each in ("vocab.json", "merges.txt"))
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE.from_file(*files))
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    theirs.decoder = tokenizers.decoders.ByteLevel()
    theirs.add_special_tokens(["<|endoftext|>"])
    ours = load_quietly(made / "bytes-files" / name)
    for text in [*AWKWARD, small.CORPUS]:
        assert_same(ours, theirs, text)


def test_half_of_a_pair_asks_for_the_other(made, tmp_path):
    shutil.copy(made / "bytes-files" / "vocab.json", tmp_path)
    with pytest.raises(tokviz.TokvizError, match=r"Put its merges\.txt"):
        tokviz.load(tmp_path / "vocab.json")


@pytest.mark.parametrize("lowercase", [False, True])
def test_vocab_txt_infers_case_folding(lowercase, made, tmp_path):
    lines = (made / "wordpiece-files" / "vocab.txt").read_bytes().decode().split("\n")
    kept = [line for line in lines if not lowercase or line == line.lower() or line[0] == "["]
    (tmp_path / "vocab.txt").write_bytes("\n".join(kept).encode())
    with pytest.warns(tokviz.TokvizWarning, match="fold case.*guess"):
        ours = tokviz.load(tmp_path)
    theirs = tokenizers.BertWordPieceTokenizer(str(tmp_path / "vocab.txt"), lowercase=lowercase)
    for text in [*AWKWARD, small.CORPUS]:
        assert_same(ours, theirs._tokenizer, text)
    write(tmp_path, tokenizer_config={"do_lower_case": not lowercase})
    assert ids(tokviz.load(tmp_path), "The Text") != ids(ours, "The Text")


def test_published_roles(real, tmp_path):
    assert [data.load("hf/gpt2").roles[role] for role in ("eos", "pad")] == [50256, 50256]
    shutil.copy(real / "hf/qwen2.5/tokenizer.json", tmp_path)
    for qwen in (
        data.load("hf/qwen2.5"),
        tokviz.load(tmp_path),
        data.load("tiktoken/qwen.tiktoken"),
    ):
        spelled = [qwen.id_to_token(qwen.roles[role]) for role in ("pad", "eos", "turn_start")]
        assert spelled == ["<|endoftext|>", "<|im_end|>", "<|im_start|>"]


@pytest.mark.parametrize("name", data.HF)
def test_published_configs_change_no_ids(name, real):
    ours = load_quietly(real / "hf" / name)
    theirs = compare.theirs_from(real / "hf" / name / "tokenizer.json")
    for text in AWKWARD:
        assert_same(ours, theirs, text)

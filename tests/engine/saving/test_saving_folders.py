"""Saved model folders, held against transformers' own AutoTokenizer."""

import json
import shutil

import pytest
from transformers import AutoTokenizer

import tokviz
from tests.support import compare, small
from tokviz.engine.editing.chat_setup import TEMPLATES
from tokviz.engine.tokenizer.metadata import GUESS

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")

TEXTS = ["", "Hello  world, 2024!\n", " café 😎 in New York", "<s>a</s><pad> <|im_end|>"]
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
SOURCES = (
    *(f"{kind}.json" for kind in small.KINDS),
    *("llama.model", "unigram.model", "small.tiktoken", "bytes-files", "wordpiece-files"),
)
ROLES = ("bos", "eos", "pad", "unk", "mask", "cls", "sep")


def set_up(tok):
    tok = tok.with_special_tokens(TEMPLATES["chatml"].markers).with_tokens(["New York"])
    tok = tok.with_roles(bos="<s>", eos="<|im_end|>", pad="<pad>").with_ends(bos=True, eos=False)
    return tok.with_chat_template(TEMPLATES["chatml"].source)


def assert_loads_the_same(tok, folder, texts=TEXTS):
    tok.save(folder, format="folder")
    theirs, again = AutoTokenizer.from_pretrained(folder), tokviz.load(folder)
    assert len(theirs) == tok.vocab_size
    for text in texts:
        assert (
            theirs(text).input_ids
            == tok.encode(text).ids.tolist()
            == again.encode(text).ids.tolist()
        )
    for role in ROLES:
        written = getattr(theirs, f"{role}_token_id")
        is_guess = role in tok._inner.meta.roles and tok._inner.meta.roles[role].source == GUESS
        assert (is_guess and written is None) or written == tok.roles[role] == again.roles[role]
    if theirs.pad_token_id is not None:
        padded = tok.batch(texts).input_ids
        assert theirs(texts, padding=True).input_ids == padded.tolist()
    if theirs.chat_template or tok._inner.meta.chat_templates:
        assert theirs.apply_chat_template(CHAT, tokenize=False) == tok.render_chat(CHAT)
    return theirs


@pytest.mark.parametrize("source", SOURCES)
def test_every_kind_and_format(made, tmp_path, source):
    tok = compare.load_quietly(made / source)
    assert_loads_the_same(tok, tmp_path / "plain", TEXTS[:3])
    assert_loads_the_same(set_up(tok), tmp_path / "edited")
    assert_loads_the_same(set_up(tok).pruned(["the end"], tok.vocab_size - 40), tmp_path / "pruned")


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_trained(tmp_path, model):
    tok = tokviz.train([small.CORPUS], 900, model=model)
    assert_loads_the_same(tok, tmp_path / "plain")
    assert_loads_the_same(set_up(tok), tmp_path / "edited")


@pytest.fixture
def base(made, tmp_path):
    """A model whose own class would build other stages than the file's."""
    folder = tmp_path / "base"
    set_up(tokviz.load(made / "bytes.json")).save(folder, format="folder")
    own = json.loads((folder / "tokenizer_config.json").read_text("utf-8"))
    own |= {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "model_max_length": 77}
    own["vocab_size"] = 905
    eos, pad = (tokviz.load(folder).roles[name] for name in ("eos", "pad"))
    documents = {
        "tokenizer_config.json": own | {"extra_special_tokens": ["<|im_start|>", "<absent>"]},
        "special_tokens_map.json": {"pad_token": {"content": "<pad>"}},
        "config.json": {"model_type": "llama", "vocab_size": 905, "pad_token_id": pad},
        "generation_config.json": {"eos_token_id": [eos, 0], "suppress_tokens": [pad, 899]},
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    return tokviz.load(folder)


def config(folder, name="config"):
    return json.loads((folder / f"{name}.json").read_text("utf-8"))


@pytest.mark.parametrize("way", ["pruned", "truncated"])
def test_configs_come_along_with_new_ids(base, tmp_path, way):
    cut = base.pruned(["the end"], 400) if way == "pruned" else base.truncated(400)
    theirs = assert_loads_the_same(cut, folder := tmp_path / "cut")
    pad, eos, end = theirs.convert_tokens_to_ids(["<pad>", "<|im_end|>", "<|endoftext|>"])
    assert config(folder) == {"model_type": "llama", "vocab_size": 400, "pad_token_id": pad}
    expected = {"eos_token_id": [eos, end], "suppress_tokens": [pad]}
    assert config(folder, "generation_config") == expected
    source = AutoTokenizer.from_pretrained(tmp_path / "base")
    assert (theirs.model_max_length, theirs.padding_side) == (77, source.padding_side)


def test_an_extended_base_brings_its_configs(base, tmp_path):
    grown = tokviz.train(["quartz zebras vex jumpy dwarves " * 9], 915, base=base)
    with pytest.warns(tokviz.TokvizWarning, match="Resize the model's embeddings"):
        assert_loads_the_same(grown, tmp_path / "grown", [*TEXTS, " quartz zebras"])
    assert config(tmp_path / "grown")["vocab_size"] == 915
    assert config(tmp_path / "grown", "tokenizer_config")["vocab_size"] == 915


def test_what_is_taken_away_stays_away(base, tmp_path):
    bare = base.with_roles(pad=None).with_ends(bos=False).with_chat_template(None)
    assert assert_loads_the_same(bare, tmp_path / "bare").chat_template is None
    assert config(tmp_path / "bare")["pad_token_id"] is None


def test_other_files_in_the_folder(base, tmp_path):
    with pytest.raises(tokviz.TokvizError, match="input"):
        base.pruned(["a"], 400).save(tmp_path / "base", format="folder")
    shutil.copytree(tmp_path / "base", folder := tmp_path / "model")
    (folder / "model.safetensors").write_bytes(b"")
    (folder / "config.json").write_text('{"vocab_size": 1024}')
    grown = base.with_tokens(["<new>"]).with_chat_template(None)
    grown.save(folder, format="folder", overwrite=True)
    assert assert_loads_the_same(grown, folder).chat_template is None
    assert config(folder) == {"vocab_size": 1024}


def test_the_unknown_token_becomes_special_for_every_reader(made, tmp_path):
    tok = tokviz.load(made / "llama.model")
    with pytest.warns(tokviz.TokvizWarning, match="spells '<unk>'"):
        tok.save(tmp_path, format="folder")
    expected = AutoTokenizer.from_pretrained(tmp_path)("a<unk>").input_ids
    assert expected[-1] == tok.roles["unk"]
    assert tokviz.load(tmp_path).encode("a<unk>").ids.tolist() == expected

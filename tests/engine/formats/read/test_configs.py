"""Which of a folder's configs wins, and what becomes of a broken one."""

import json
import shutil

import pytest
import transformers

from tokviz import TokvizError
from tokviz.engine.sources.locating import locate

CLASS = {"tokenizer_class": "PreTrainedTokenizerFast"}


@pytest.fixture
def folder(made, tmp_path):
    shutil.copy(made / "unigram.json", tmp_path / "tokenizer.json")
    return tmp_path


def write(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


@pytest.mark.parametrize("listing", [{}, {"added_tokens_decoder": {}}])
def test_the_config_that_names_a_role_is_the_one_that_transformers_takes(listing, folder):
    write(
        folder,
        tokenizer_config=CLASS | {"eos_token": "<s>", "pad_token": "<unk>"} | listing,
        special_tokens_map={"eos_token": "</s>"},
    )
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    roles = locate(folder).open().meta.roles
    assert (roles["eos"].id, roles["pad"].id) == (theirs.eos_token_id, theirs.pad_token_id)


def test_the_winning_map_changes_no_ids(made, tmp_path):
    shutil.copy(made / "llama.model", tmp_path / "tokenizer.model")
    write(tmp_path, tokenizer_config={"add_bos_token": True, "bos_token": "<s>"})
    before = list(locate(tmp_path).open().encode("a").ids)
    write(tmp_path, special_tokens_map={"bos_token": "</s>"})
    assert list(locate(tmp_path).open().encode("a").ids) == before


@pytest.mark.parametrize("jinja", [None, b"first\r\nsecond\rthird"])
def test_the_templates_are_those_that_transformers_takes(jinja, folder):
    named = [{"name": name, "template": name} for name in ("default", "tool_use")]
    write(
        folder,
        tokenizer_config=CLASS | {"chat_template": named},
        chat_template={"chat_template": "the processor's"},
    )
    if jinja:
        (folder / "chat_template.jinja").write_bytes(jinja)
    theirs = transformers.AutoTokenizer.from_pretrained(folder).chat_template
    meta = locate(folder).open().meta
    assert meta.chat_templates == ({"default": theirs} if jinja else theirs)
    assert not meta.notes


def test_a_template_that_only_the_processor_has_is_labelled(folder):
    write(folder, tokenizer_config=CLASS, chat_template={"chat_template": "text"})
    assert transformers.AutoTokenizer.from_pretrained(folder).chat_template is None
    meta = locate(folder).open().meta
    assert meta.chat_templates == {"default": "text"}
    assert "AutoTokenizer does not" in meta.notes[0]


@pytest.mark.parametrize("content", [b"", b'{"eos_token_id": 1,}', b"[1]", b"\xff\0\1"])
@pytest.mark.parametrize("name", ["config.json", "generation_config.json", "chat_template.json"])
def test_a_broken_config_that_holds_no_tokens_is_left_out_and_named(name, content, folder):
    expected = list(locate(folder).open().encode("the text").ids)
    (folder / name).write_bytes(content)
    tokenizer = locate(folder).open()
    assert list(tokenizer.encode("the text").ids) == expected
    assert tokenizer.meta.notes[0].startswith(f"{name} cannot be read, and was left out")


def test_a_class_without_a_tokenizer_json_warns(made, tmp_path):
    shutil.copy(made / "llama.model", tmp_path / "sentencepiece.bpe.model")
    assert not locate(tmp_path).open().meta.notes
    write(tmp_path, tokenizer_config={"tokenizer_class": "XLMRobertaTokenizer"})
    assert "'XLMRobertaTokenizer' may give other ids" in locate(tmp_path).open().meta.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("generation_config.json", '{"eos_token_id": ["2"]}', "eos_token_id should be a whole"),
        ("tokenizer_config.json", '{"add_bos_token": "true"}', "should be true or false"),
        ("tokenizer_config.JSON", "{}", "Rename it to tokenizer_config.json"),
        ("chat_template.jinja", "", "'default' is empty"),
    ],
)
def test_what_has_no_effect_is_named(name, content, words, folder):
    (folder / name).write_text(content)
    assert words in locate(folder).open().meta.notes[0]


ALPHABET = {"<pad>": 0, "<unk>": 1, "|": 2, "E": 3}


@pytest.mark.parametrize(
    ("files", "family"),
    [
        ({"vocab.json": json.dumps(ALPHABET)}, "wav2vec2"),
        ({"vocab.json": json.dumps({"eng": ALPHABET, "fra": ALPHABET})}, "wav2vec2"),
        ({"vocab.json": '{"aɪ": 0}', "config.json": '{"model_type": "wav2vec2"}'}, "wav2vec2"),
        ({"vocab.json": '{"</s>": 0, "▁the": 1}', "source.spm": ""}, "Marian"),
        ({"rwkv_vocab_v20230424.txt": "1 '\\x00' 1\n33 ' ' 1\n129 b'\\x80' 1\n"}, "RWKV"),
        ({"vocab.txt": "b'\\x00'\nb' a'\n"}, "RWKV"),
    ],
)
def test_other_families_are_refused_by_name(files, family, tmp_path):
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(TokvizError, match=f"it is .*{family}.*not supported"):
        locate(tmp_path).open()

"""Saved folders of published tokenizers, against transformers and llama.cpp.

scripts/record_saved_folders.py recorded what transformers 4.57 and llama.cpp gave.
"""

import json

import pytest
from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer

import tokviz
from tests.support import data, saved_cases
from tests.support.saved_cases import TEXTS

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
RECORDED = json.loads((data.REPOSITORY / "tests/recorded/saved_folders.json").read_bytes())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "tokviz.json"}


@pytest.mark.parametrize("name", saved_cases.SOURCES)
def test_with_no_edit_the_files_are_the_sources(name, real, tmp_path):
    source = saved_cases.source_folder(real, name, tmp_path)
    (source / "preprocessor_config.json").write_text("{}")
    tokviz.load(source).save(tmp_path / "copy", "folder")
    assert contents(tmp_path / "copy") == contents(source)


@pytest.mark.parametrize(("name", "edit"), saved_cases.EDITS)
def test_after_an_edit_every_reader_gives_the_ids_shown(name, edit, real, tmp_path):
    source, saved = saved_cases.source_folder(real, name, tmp_path), tmp_path / "saved"
    tok = saved_cases.edited(tokviz.load(source), edit, real)
    tok.save(saved, "folder")
    shown, recorded = [tok.encode(text).ids.tolist() for text in TEXTS], RECORDED[f"{name}-{edit}"]
    theirs = AutoTokenizer.from_pretrained(saved)
    assert shown == theirs(TEXTS).input_ids == recorded["transformers 4.57"]["ids"]
    config = json.loads((saved / "tokenizer_config.json").read_bytes())
    was_generic = recorded["transformers 4.57"]["class"] == "PreTrainedTokenizerFast"
    assert (config.get("tokenizer_class") == "PreTrainedTokenizerFast") == was_generic
    if "llama.cpp" in recorded:
        model = SentencePieceProcessor(model_file=str(saved / "tokenizer.model"))
        assert shown == model.encode(TEXTS, add_bos=True) == recorded["llama.cpp"]
    if edit == "pad":
        assert theirs.pad_token == "<new-pad>"
        assert theirs.padding_side == AutoTokenizer.from_pretrained(source).padding_side


def test_a_guessed_role_is_written_only_once_it_is_set(real, tmp_path):
    tok = tokviz.load(real / "hf/gpt2")
    with pytest.warns(tokviz.TokvizWarning, match="only guessed"):
        tok.save(tmp_path / "plain", "folder")
    tok.with_roles(eos="<|endoftext|>").save(tmp_path / "set", "folder")
    plain, chosen = (AutoTokenizer.from_pretrained(tmp_path / each) for each in ("plain", "set"))
    assert (plain.special_tokens_map, chosen.special_tokens_map) == (
        {},
        {"eos_token": "<|endoftext|>"},
    )


def test_a_changed_byte_level_vocabulary_names_the_way_to_llama_cpp(real, tmp_path):
    with pytest.warns(tokviz.TokvizWarning, match='get_vocab_base_pre return "gpt-2"'):
        tokviz.load(real / "hf/gpt2").truncated(1000).save(tmp_path, "folder")

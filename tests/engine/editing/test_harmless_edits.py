"""Edits whose results work in tokenizers as they do here."""

import json

import pytest

import tokviz
from tests.support import compare, small
from tests.support.commands import run

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")


def as_theirs(tok, tmp_path):
    tok.save(tmp_path / "saved.json")
    return compare.theirs_from(tmp_path / "saved.json")


@pytest.mark.parametrize(
    ("name", "token"),
    [
        *(("gpt2", token) for token in ("Müller", "<é.>", "ሰው")),
        *(("llama2", token) for token in ("<tool>", "Müller")),
        *(("bert-base-cased", token) for token in ("ሰው", "你好")),
    ],
)
def test_an_added_token_is_found_and_decodes_to_itself(name, token, real, tmp_path):
    tok = tokviz.load(real / "hf" / name).with_tokens([token])
    theirs, anywhere = as_theirs(tok, tmp_path), [f"é{token}é"] * (token[0] == "<")
    for text in (token, f"café {token} café", *anywhere):
        ids = theirs.encode(text, add_special_tokens=False).ids
        assert tok.token_to_id(token) in ids
        assert theirs.decode(ids) == tok.decode(ids) == text


@pytest.mark.parametrize(("name", "token"), [("llama2", "ization"), ("gpt2", "é")])
def test_a_token_that_would_garble_others_is_refused(name, token, real):
    with pytest.raises(tokviz.TokvizError, match="train --base"):
        tokviz.load(real / "hf" / name).with_tokens([token])


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("llama3", "<|reserved_special_token_0|>"),
        ("bert-base-cased", "[unused1]"),
        ("bert-base-cased", "[SEP]"),
        ("mistral-v3", "[control_8]"),
    ],
)
def test_renaming_moves_no_id(name, old, real, tmp_path):
    before = compare.theirs_from(real / "hf" / name / "tokenizer.json")
    base = tokviz.load(real / "hf" / name)
    tok = base.renamed({old: "<|lang_de|>"})
    after, expected = as_theirs(tok, tmp_path), before.get_vocab()
    expected["<|lang_de|>"] = token_id = expected.pop(old)
    assert after.get_vocab() == expected
    assert after.encode("Hi").ids == before.encode("Hi").ids
    assert token_id in after.encode("a<|lang_de|>", add_special_tokens=False).ids


def test_the_template_and_the_roles_follow_a_renaming(tmp_path):
    base, chat = tokviz.load(), [{"role": "user", "content": "Hi"}]
    assert (
        run("convert", "starter", "--rename", "<|im_end|>=<|stop|>", "-o", tmp_path / "m")[0] == 0
    )
    tok = tokviz.load(tmp_path / "m")
    assert tok.render_chat(chat) == base.render_chat(chat).replace("<|im_end|>", "<|stop|>")
    assert (tok.roles, tok.vocab_size) == (base.roles, base.vocab_size)
    assert "im_end" not in (tmp_path / "m/tokenizer_config.json").read_text()
    assert not (tmp_path / "m/ids_in_base.json").exists()


@pytest.mark.parametrize(
    "names", [{"Ġcat": "<x>"}, {"a": "<x>"}, {"<nowhere>": "<x>"}, {"<|im_end|>": "Ġcat"}]
)
def test_a_renaming_that_would_change_text_is_refused(names):
    with pytest.raises(tokviz.TokvizError, match="Cannot rename"):
        tokviz.load().renamed(names)


def test_several_tokens_are_removed_at_once(made, tmp_path):
    before = compare.theirs_from(made / "bytes.json").get_vocab()
    last_two = sorted(before, key=before.get)[-2:]
    tok = tokviz.load(made / "bytes.json").with_tokens(["<a>", "<b>", "<c>"])
    after = as_theirs(tok.without_tokens([last_two[0], before[last_two[1]], "<b>"]), tmp_path)
    kept = [*sorted(before, key=before.get)[:-2], "<a>", "<c>"]
    assert after.get_vocab() == {token: token_id for token_id, token in enumerate(kept)}


def test_pruning_keeps_the_tokens_of_the_templates_own_text():
    base, chat = tokviz.load(), [{"role": "system", "content": ""}, {"role": "user", "content": ""}]
    text = base.render_chat(chat, add_generation_prompt=True)
    assert base.pruned(["zzz"], 340).encode(text).tokens == base.encode(text).tokens


def test_a_role_follows_into_a_nested_config(made, tmp_path):
    tokviz.load(made / "bytes.json").save(tmp_path / "base", "folder")
    (tmp_path / "base/config.json").write_text('{"text_config": {"eos_token_id": 0}}')
    run("convert", tmp_path / "base", "--role", "eos=<end>", "-o", tmp_path / "out")
    end = compare.theirs_from(tmp_path / "out/tokenizer.json").token_to_id("<end>")
    config = json.loads((tmp_path / "out/config.json").read_text())
    assert config == {"text_config": {"eos_token_id": end}}


def test_a_vocabulary_without_its_alphabet_is_named(made, tmp_path):
    document = json.loads((made / "bytes.json").read_bytes())
    sound = tokviz.load(made / "bytes.json")
    document["model"] |= {"vocab": {"a": 0, small.gpt2_spelling()[32]: 1}, "merges": []}
    variants = {"bytes": document, "fallback": document | {"pre_tokenizer": None, "decoder": None}}
    for name, each in variants.items():
        each = each | {"model": each["model"] | {"byte_fallback": name == "fallback"}}
        (tmp_path / name).write_text(json.dumps(each | {"added_tokens": []}))
        assert "missing-tokens" in {f.rule for f in tokviz.diagnose(tokviz.load(tmp_path / name))}
    assert "missing-tokens" not in {each.rule for each in tokviz.diagnose(sound)}

"""Fixes do no harm, and the files that they name are enough."""

import json
import shutil

import pytest

import tokviz
from tests.engine.doctor.test_doctor import NAMES, SIZE, opened, specials, wrap
from tests.support import compare
from tokviz.cli import main
from tokviz.engine.doctor.diagnosis import quick_findings
from tokviz.engine.doctor.fixes import offered
from tokviz.engine.doctor.rules import loader_rules

PAD_IS_EOS = {"tokenizer_config": {"pad_token": "</s>"}}


@pytest.fixture(autouse=True)
def without_transformers(monkeypatch):
    monkeypatch.setattr(loader_rules, "loaders_disagree", lambda tokenizer: [])


def doctor(capsys, *words):
    status = main(["doctor", "--json", *map(str, words)])
    return status, json.loads(capsys.readouterr().out)


def test_padding_takes_an_unused_token_before_a_new_one(tmp_path):
    fixed = tokviz.repair(opened(tmp_path, **PAD_IS_EOS), "pad-is-eos")
    assert (fixed.roles["pad"], fixed.vocab_size) == (SIZE + 2, SIZE + len(NAMES))


def test_a_fix_that_outgrows_the_embeddings_is_refused(tmp_path):
    full = {"tokenizer": {"added_tokens": specials()[:2]}, "config": {"vocab_size": SIZE + 2}}
    tok = opened(tmp_path, **PAD_IS_EOS, **full)
    with pytest.raises(tokviz.TokvizError, match="id-beyond-embeddings"):
        tokviz.repair(tok, "pad-is-eos")
    findings = offered(tok._inner, None, quick_findings(tok._inner, []))
    assert [each.remedy for each in findings if each.rule == "pad-is-eos"] == [None]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("pad-is-eso", "closest is pad-is-eos"),
        ("no-pad", "has no no-pad"),
        ("id-clash", "cannot fix"),
    ],
)
def test_what_cannot_be_repaired(rule, words, tmp_path):
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.repair(opened(tmp_path, added_tokens={"<x>": SIZE}), rule)


@pytest.mark.parametrize(
    ("rule", "changes", "files"),
    [
        (
            "turn-end-not-stop",
            {"generation_config": {"eos_token_id": SIZE + 2}},
            ["generation_config.json"],
        ),
        ("pad-is-eos", PAD_IS_EOS, ["tokenizer_config.json", "chat_template.jinja"]),
        (
            "config-id-mismatch",
            {"config": {"bos_token_id": 5}, "generation_config": {"bos_token_id": 6}},
            ["generation_config.json", "config.json"],
        ),
        ("flag-ignored", {"tokenizer_config": {"add_eos_token": False}}, ["tokenizer.json"]),
        (
            "stale-processor-id",
            {"tokenizer": {"post_processor": wrap({"<s>": 7}, {})}},
            ["tokenizer.json"],
        ),
        ("baked-in-length", {"tokenizer": {"truncation": {"max_length": 8}}}, ["tokenizer.json"]),
        ("format-too-new", {"tokenizer": {"version": "2.0"}}, ["tokenizer.json"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_copying_the_named_files_back_cures_the_model(rule, changes, files, tmp_path, capsys):
    (model := tmp_path / "model").mkdir()
    template = opened(model, **changes)._inner.meta.chat_templates
    status, output = doctor(capsys, model, "--fix", rule, "-o", tmp_path / "fixed")
    assert (status, output["copy_back"]) == (0, files)
    assert output["diff"].startswith(f"--- a/{files[0]}\n")
    for name in files:
        shutil.copy(tmp_path / "fixed" / name, model)
    cured = compare.load_quietly(model)
    assert [each.rule for each in tokviz.diagnose(cured) if each.severity != "note"] == []
    assert cured._inner.meta.chat_templates == template


def test_which_findings_fail_a_run(tmp_path, capsys):
    opened(tmp_path, **PAD_IS_EOS)
    assert doctor(capsys, tmp_path)[0] == 0
    assert doctor(capsys, tmp_path, "--fail-on", "warning")[0] == 1
    ignoring = doctor(capsys, tmp_path, "--fail-on", "note", "--ignore", "pad-is-eos")
    assert ignoring == (0, {"findings": []})


def test_variables_in_the_file_of_messages(tmp_path, capsys):
    opened(tmp_path, tokenizer_config={"chat_template": "{{ messages[0].content if keep }}"})
    for keep in (True, False):
        chat = {"messages": [{"role": "user", "content": "a"}], "keep": keep}
        (tmp_path / "chat").write_text(json.dumps(chat))
        assert doctor(capsys, tmp_path, "--messages", tmp_path / "chat")[0] == (not keep)


def test_a_fixed_copy_says_what_it_was_not_checked_for(tmp_path, capsys):
    opened(tmp_path, **PAD_IS_EOS)
    assert main(["doctor", str(tmp_path), "--fix", "pad-is-eos"]) == 0
    assert "not compared with transformers" in capsys.readouterr().err


def test_a_place_says_what_its_characters_are_counted_in():
    tok, text = tokviz.load(), "See <|im_end|>"
    messages = [{"role": "user", "content": text}]
    alone, in_chat = (
        next(each.where for each in tokviz.diagnose(tok, **given) if each.rule == "special-in-text")
        for given in ({"text": text}, {"messages": messages})
    )
    assert alone.endswith(", character 4")
    start = tok.render_chat(messages).index(text) + 4
    assert in_chat == f"message 1, character {start} of the whole input"

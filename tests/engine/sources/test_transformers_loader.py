"""`loader="transformers"`, and the check against it. Expected ids are AutoTokenizer's."""

import json
import sys

import pytest
from transformers import AutoTokenizer

import tokviz
from tests.support import compare, data, folders, small
from tokviz.engine.doctor.rules.loader_rules import loaders_disagree
from tokviz.engine.equivalence.probes import AWKWARD
from tokviz.engine.sources import interpreters
from tokviz.engine.sources.cross_check import cross_check
from tokviz.engine.sources.transformers_check import rebuilt_by_transformers
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS

CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
TEXTS = [*AWKWARD, *small.LINES[::6], "Steps:\n\n1. a", "<s>[INST] Hi", "<|user|>\nHi", "b <mask>"]


def assert_as_auto_tokenizer(folder, *more_texts):
    ours, theirs = tokviz.load(folder, loader="transformers"), AutoTokenizer.from_pretrained(folder)
    for text in (*TEXTS, *more_texts):
        assert ours.encode(text).ids.tolist() == theirs(text)["input_ids"], text
    assert ours.encode("a b", "c").ids.tolist() == theirs("a b", "c")["input_ids"]
    for role in ours.roles.keys() - {"turn_start"}:
        assert ours.roles[role] == getattr(theirs, f"{role}_token_id"), role
    if theirs.chat_template:
        assert ours.render_chat(CHAT) == theirs.apply_chat_template(CHAT, tokenize=False)
    return theirs


def verdict_on(tokenizer, text):
    inner = tokenizer._inner
    built = rebuilt_by_transformers(inner, None).applied_to(inner)
    return cross_check(inner, text, DEFAULT_OPTIONS, None, built)


@pytest.mark.parametrize("name", data.HF)
def test_published_folders(name, real):
    assert_as_auto_tokenizer(real / "hf" / name)


@pytest.mark.parametrize("case", folders.DISAGREEING)
def test_what_the_config_changes_is_read_back_and_reported(case, made, tmp_path):
    folder, text = folders.disagreeing(case, made, tmp_path)
    theirs, file = assert_as_auto_tokenizer(folder, text), compare.load_quietly(folder)
    assert file.encode(text).ids.tolist() != theirs(text)["input_ids"]
    verdict = verdict_on(file, text)
    assert (verdict.same, verdict.by_transformers) == (False, True)
    (found,) = loaders_disagree(file._inner)
    assert (found.severity, "transformers 5." in found.message) == ("warning", True)


def test_the_finding_gives_a_smallest_example_and_is_kept(made, tmp_path, monkeypatch):
    folder, _ = folders.disagreeing("lower-case", made, tmp_path)
    file = tokviz.load(folder)
    (found,) = (each for each in tokviz.diagnose(file) if each.rule == "loaders-disagree")
    example = found.message.split("`")[1]
    ours = compare.theirs_from(folder / "tokenizer.json").encode(example, add_special_tokens=False)
    theirs = AutoTokenizer.from_pretrained(folder).encode(example, add_special_tokens=False)
    assert len(example) == 1
    assert f"gives {theirs} and tokenizer.json gives {ours.ids}" in found.message
    assert "the normalizer" in found.message
    monkeypatch.setattr(interpreters, "ask", None)
    assert found in tokviz.diagnose(file)


def test_agreement_names_both_libraries_and_shares_the_model(made, tmp_path):
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|endoftext|>"}
    file = tokviz.load(folders.model_folder(tmp_path, made / "bytes.json", config))
    verdict = verdict_on(file, small.CORPUS)
    assert (verdict.same, "and transformers 5." in verdict.message) == (True, True)
    assert loaders_disagree(file._inner) == []
    assert "model" not in rebuilt_by_transformers(file._inner, None).changes


def test_a_hub_id_is_given_to_transformers_as_an_id(made, tmp_path, monkeypatch):
    """transformers keeps the file's pipeline for this id, and not for a copy of the folder."""
    repository, commit = tmp_path / "models--naver-clova-ix--donut-base", "a" * 40
    (repository / "snapshots").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    config = {"tokenizer_class": "BertTokenizer"}
    folder = folders.model_folder(
        repository / "snapshots" / commit, made / "wordpiece.json", config
    )
    (folder / "config.json").write_text('{"model_type": "bert"}')
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    by_id = tokviz.load("naver-clova-ix/donut-base", loader="transformers").encode("The").ids
    assert by_id.tolist() == compare.theirs_from(made / "wordpiece.json").encode("The").ids
    assert by_id.tolist() != AutoTokenizer.from_pretrained(folder)("The")["input_ids"]


@pytest.mark.parametrize("model_type", ["own", "gpt2"])
def test_a_repository_s_own_code_is_never_run(model_type, made, tmp_path):
    config = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
    folders.model_folder(tmp_path, made / "bytes.json", config)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    if model_type == "own":
        with pytest.raises(tokviz.TokvizError, match="code of its own, which tokviz never runs"):
            tokviz.load(tmp_path, loader="transformers")
    else:
        with pytest.warns(tokviz.TokvizWarning, match="class of its own, which was not run"):
            tokviz.load(tmp_path, loader="transformers")
        assert verdict_on(tokviz.load(tmp_path), "a").same is None
    assert not (tmp_path / "ran").exists()


def test_what_has_no_pipeline_is_refused_by_name(made, tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "ByT5Tokenizer"}')
    with pytest.raises(tokviz.TokvizError, match=r"ByT5Tokenizer .* no pipeline to read"):
        tokviz.load(tmp_path, loader="transformers")
    with pytest.raises(tokviz.TokvizError, match="is a single file"):
        tokviz.load(made / "bytes.json", loader="transformers")
    with pytest.raises(tokviz.TokvizError, match="loader must be"):
        tokviz.load(tmp_path, loader="auto")


def test_another_interpreter_gets_none_of_our_modules(made, tmp_path, monkeypatch):
    folder, text = folders.disagreeing("lower-case", made, tmp_path)
    script = f'echo hello; test -z "$PYTHONPATH" && exec "{sys.executable}" "$@"'
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    ours = tokviz.load(folder, "transformers", folders.interpreter(tmp_path / "python", script))
    assert ours.encode(text).ids.tolist() == AutoTokenizer.from_pretrained(folder).encode(text)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "There is no Python interpreter at"),
        ("echo 'ImportError: broken' >&2; exit 1", "ended with no answer: 'ImportError: broken'"),
        ("exec sleep 60", "gave no answer in 0.2 seconds"),
        (f'exec "{sys.executable}" -S "$@"', "transformers is not installed in"),
    ],
    ids=["missing", "failing", "hanging", "bare"],
)
def test_an_interpreter_that_cannot_answer(script, message, made, tmp_path, monkeypatch):
    folder, python = folders.disagreeing("lower-case", made, tmp_path)[0], tmp_path / "python"
    if script:
        folders.interpreter(python, script)
    if "seconds" in message:
        monkeypatch.setattr(interpreters, "SECONDS", 0.2)
    with pytest.raises(tokviz.TokvizError, match=message) as caught:
        tokviz.load(folder, loader="transformers", python=python)
    assert str(python) in str(caught.value)


@pytest.mark.parametrize(("case", "severity"), [("lower-case", "note"), ("shifted", "warning")])
def test_without_transformers_nothing_counts_as_checked(case, severity, made, tmp_path):
    python = folders.interpreter(tmp_path / "python", f'exec "{sys.executable}" -S "$@"')
    file = compare.load_quietly(folders.disagreeing(case, made, tmp_path)[0], python=python)
    (found,) = loaders_disagree(file._inner)
    assert (found.severity, "not checked" in found.message) == (severity, True)

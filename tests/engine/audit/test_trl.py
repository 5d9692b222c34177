"""`trainer="trl"`, against what its real trainers gave scripts/record_trl.py."""

import json
import random
from functools import cache

import pytest

import tokviz
from tests.support import data, trl_cases
from tests.support.chat_rows import chat
from tokviz.engine.audit.trl import tokenizer_changes

RECORD = json.loads((data.REPOSITORY / "tests/recorded/trl.json").read_bytes())["cases"]


@cache
def as_trl_loads(model):
    return tokviz.load(data.ROOT / "hf" / model, loader="transformers")


@pytest.fixture
def report_of(real, tmp_path):
    def run(name):
        case = trl_cases.CASES[name]
        settings = case.settings_in(tmp_path)
        return tokviz.audit(as_trl_loads(case.model), case.rows, trainer="trl", settings=settings)

    return run


@pytest.mark.parametrize("name", trl_cases.CASES)
def test_ids_and_labels_are_those_of_the_real_trainer(report_of, name):
    report = report_of(name)
    assert trl_cases.audited(report) == RECORD[name]
    if RECORD[name] != "error" and not name.startswith("pairs"):
        rows = report.packed or list(map(report.row, range(len(report.lengths))))
        assert report.trained.sum() == sum((row.labels[1:] != -100).sum() for row in rows)


@pytest.mark.parametrize(
    ("name", "rule", "words"),
    [
        ("ShareGPT", "trainer-misreads", "`human`"),
        ("a system column", "trainer-misreads", "`system`"),
        ("a weight", "trainer-misreads", "not to be learned"),
        ("a mask that is ignored", "trainer-misreads", "prompt is trained on"),
        ("a text among chats", "trainer-misreads", "appends none"),
        ("completions beside text", "trainer-misreads", "appends it to `text`"),
        ("texts", "truncation-drops-eos", "end token"),
        ("texts with markers", "double-bos", "Row 1"),
        ("texts with markers", "double-eos", "Row 3"),
        ("chat completions", "nothing-trained", "trl drops"),
        ("pairs that are the same", "pair-same", "same ids"),
        ("Alpaca", "trainer-fails", "`text`"),
    ],
)
def test_what_trl_would_ruin_is_an_error(report_of, name, rule, words):
    (found,) = [each for each in report_of(name).findings if each.rule == rule]
    assert (found.severity, words in found.message, bool(found.fix)) == ("error", True, True)


@pytest.mark.parametrize("name", ["chats", "tools", "bfd_split", "pairs of whole chats"])
def test_sound_sets_have_nothing_but_notes(report_of, name):
    assert [each for each in report_of(name).findings if each.severity != "note"] == []


def test_the_training_template_comes_from_an_installed_trl(tmp_path, monkeypatch):
    tok, rows = tokviz.load(), [{"messages": chat("Hi", "Hello")}]
    own = tok._inner.meta.chat_templates["default"].replace("generation %}", "if true %}")
    tok = tok.with_chat_template(own.replace("endif true", "endif"))

    def audited():
        return tokviz.audit(tok, rows, trainer="trl", settings={"assistant_only_loss": True})

    monkeypatch.setattr(tokenizer_changes, "find_spec", lambda name: None)
    tokenizer_changes.template_folder.cache_clear()
    assert "tokviz's own mask" in repr(audited())
    monkeypatch.undo()
    (folder := tmp_path / "trl/chat_templates").mkdir(parents=True)
    (tmp_path / "trl/__init__.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    tokenizer_changes.template_folder.cache_clear()
    try:
        assert [each.rule for each in audited().findings] == ["trainer-fails"]
        (folder / "mine.jinja").write_text(tok._inner.meta.chat_templates["default"] + "\n")
        marked = trl_cases.MARKED_TEMPLATE.replace("{% endgeneration %}", "!{% endgeneration %}")
        (folder / "mine_training.jinja").write_text(marked)
        assert tok.decode(audited().row(0).labels).startswith("Hello<|im_end|>!")
    finally:
        tokenizer_changes.template_folder.cache_clear()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"settings": {"max_seq_length": 8}}, "only max_length"),
        ({"settings": {"packing": True, "max_length": None}}, "cannot pack"),
        ({"settings": {"packing_strategy": "ffd"}}, "bfd or bfd_split or wrapped"),
        ({"settings": {"eos_token": "<nothing>"}}, "no token"),
        ({"settings": {"dataset_kwargs": {"skip_prepare_dataset": True}}}, "trainer itself"),
        ({"train_on": "last"}, "assistant_only_loss"),
        ({"trainer": "axolotl"}, "trainer itself"),
        ({"trainer": None, "settings": {}}, "Add trainer"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.audit(tokviz.load(), ["a"], **{"trainer": "trl", **options})


@pytest.mark.parametrize("settings", [None, {}, {"packing": True, "max_length": 9}])
def test_no_value_ends_the_run_or_goes_unexplained(settings):
    values = [None, 7, 1.5, "", "a b", "[{", [], {}, [None], [[]], [{}], [70, 71], [0, 1]]
    values += [chat("A"), chat("A", "B"), [{"from": "gpt"}], [{"role": "user", "parts": [7]}]]
    keys = ["messages", "conversations", "prompt", "completion", "chosen", "rejected", "text"]
    keys += ["input_ids", "labels", "position_ids", "seq_lengths", "cu_seqlens", "attention_mask"]
    keys += ["chosen_ids", "rejected_ids", "rejected_response", "tools", "system", "images"]
    chance, tok = random.Random(0), tokviz.load()
    for _ in range(60):
        names = chance.sample(keys, 5)
        rows = [{name: chance.choice(values) for name in names} for _ in range(12)]
        if settings and {"chosen", "rejected"} <= set(names):
            continue
        trainer = None if settings is None else "trl"
        report = tokviz.audit(tok, rows, 9, trainer=trainer, settings=settings)
        assert "cannot be checked" not in report._repr_html_(), rows
        assert all(len(row) <= 9 for row in report.packed or ())


@pytest.mark.parametrize("blank", ["", " \n"])
@pytest.mark.parametrize("column", ["completion", "chosen", "rejected"])
def test_an_empty_answer_in_a_text(column, blank):
    sound = {"completion": " b"} if column == "completion" else {"chosen": " b", "rejected": " c"}
    rows = [{"prompt": "Q: a", **sound}, {"prompt": "Q: a", **sound, column: blank}]
    (found,) = tokviz.audit(tokviz.load(), rows, trainer="trl").findings
    assert (found.severity, found.rows, "empty answer" in found.message) == ("warning", [1], True)


def test_no_first_token_of_a_wrapped_row_counts_as_trained():
    rows = [{"prompt": "a " * (n % 5) + "b", "completion": " c" * (n % 7 + 1)} for n in range(1100)]
    settings = {"packing": True, "packing_strategy": "wrapped", "shuffle_dataset": True}
    report = tokviz.audit(tokviz.load(), rows, 11, trainer="trl", settings=settings)
    assert report.trained.sum() == sum((row.labels[1:] != -100).sum() for row in report.packed)

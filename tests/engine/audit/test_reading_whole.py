"""An audit reads all of a row or says what it did not, and shows what the model gets."""

import json

import pytest

import tokviz
from tests.support import data
from tests.support.chat_rows import MARKUP, chat, write_lines

CHAT = chat("When is the ferry?", "At nine.")
PARTS_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.content is string %}{{ m.content }}"
    "{% else %}{% for p in m.content %}{{ p.text }}{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
)
PRINTING_TEMPLATE = (
    "{% for d in documents or [] %}{{ d.text }}{% endfor %}{% for m in messages %}<|im_start|>"
    "{{ m.role }}\n{{ m.content }}{{ m.tool_calls | tojson if m.tool_calls }}<|im_end|>{% endfor %}"
)


def found_in(rows, tok=None, **options):
    report = tokviz.audit(tok or tokviz.load(), rows, **options)
    return {each.rule: each.rows for each in report.findings if each.rows}


@pytest.mark.parametrize(
    ("row", "named", "is_warned_of"),
    [
        ({"messages": CHAT, "source": "the web", "prompt": "When is the ferry?"}, "source", False),
        ({"messages": CHAT, "context": "The pier is closed."}, "context", True),
        ({"messages": CHAT, "other": chat("A", "B")}, "other", True),
        ({"messages": CHAT, "sample_weight": 0.5}, "sample_weight", True),
        ({"messages": [{"role": "system", "content": "A"}, *CHAT], "system": "B"}, "system", True),
        ({"messages": [CHAT[0] | {"sent": "today"}, CHAT[1]]}, "sent", False),
        ({"messages": [CHAT[0], CHAT[1] | {"weight": 0.5}]}, "weight", True),
        ({"messages": [CHAT[0] | {"train": True}, CHAT[1]]}, "train", True),
        ({"input_ids": [70, 71], "my_mask": [0, 1], "prompt": "A"}, "my_mask", True),
    ],
)
def test_what_is_not_read_is_named(row, named, is_warned_of):
    report = tokviz.audit(tokviz.load(), [row])
    assert f"`{named}`" in next(line for line in repr(report).split("\n") if "Not read" in line)
    assert [each.rule for each in report.findings if each.rows] == ["not-read"] * is_warned_of


@pytest.mark.parametrize(
    "flag", [{"weight": 0}, {"loss": False}, {"loss_weight": 0.0}, {"train": False}, {"masked": 1}]
)
def test_a_masked_turn_is_not_trained_on(flag):
    tok, messages = tokviz.load(), [CHAT[0], {"role": "assistant", "content": "No", **flag}, *CHAT]
    names = {"user": "human", "assistant": "gpt"}
    turns = [{**m, "from": names[m["role"]], "value": m["content"]} for m in messages]
    turns = [{k: v for k, v in turn.items() if k not in ("role", "content")} for turn in turns]
    report = tokviz.audit(tok, [{"messages": messages}, {"conversations": turns}])
    assert [tok.decode(report.row(n).labels) for n in (0, 1)] == ["At nine.<|im_end|>"] * 2
    assert (report.findings, "Not read" in repr(report)) == ([], False)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "text", "value": "When?"},
        {"type": "tool_use", "id": "t1", "name": "times", "input": {"pier": "north"}},
        {"type": "tool_result", "tool_use_id": "t1", "content": "09:00"},
    ],
)
def test_a_part_that_is_lost_or_printed_as_python(part):
    for template, rule in ((PARTS_TEMPLATE, "dropped"), (PRINTING_TEMPLATE, "garbled")):
        tok = tokviz.load().with_chat_template(template)
        assert found_in([chat([part], "At nine.")], tok) == {f"content-{rule}": [0]}


def test_roles_questions_documents_and_the_nulls_of_a_table():
    tok = tokviz.load().with_chat_template(PRINTING_TEMPLATE)
    call = {"function": {"name": "times", "arguments": {"pier": "north", "town": None}}}
    tool = {"function": {"name": "times", "parameters": {"properties": {"town": {"type": "null"}}}}}
    calling = [CHAT[0], {"role": "assistant", "content": "", "tool_calls": [call]}]
    rows = [[{"role": "narrator", "content": "Once"}, *CHAT], chat("", "Yes"), calling]
    assert found_in(rows, tok) == {"turn-order": [0, 1], "content-garbled": [2]}
    assert "content-garbled" not in found_in([{"messages": calling, "tools": [tool]}], tok)
    report = tokviz.audit(tok, [{"messages": CHAT, "documents": [{"text": "Times"}]}])
    assert tok.decode(report.row(0).ids).startswith("Times<|im_start|>")


def test_a_row_that_is_json_twice_and_a_lone_nested_row(tmp_path):
    tok, nested = tokviz.load(), {"input": {"messages": CHAT[:1]}, "preferred_output": CHAT[1:]}
    nested["non_preferred_output"] = [{"role": "assistant", "content": "No"}]
    twice = json.dumps(json.dumps({"messages": CHAT}))
    for row, expected in ((twice, ["content-garbled"]), (nested, [])):
        report = tokviz.audit(tok, write_lines(tmp_path / "set.jsonl", [row]))
        assert report.lengths.tolist() == [len(tok.encode_chat(CHAT))]
        assert [each.rule for each in report.findings] == expected


def test_pairs_are_compared():
    tok = tokviz.load()
    rows = [
        {"prompt": "a", "chosen": " b", "rejected": " b"},
        {"chosen": CHAT, "rejected": chat("What is a pier?", "No idea.")},
        {"prompt": "a", "chosen": " b c d", "rejected": " b c e"},
        {"chosen": "a b c d", "rejected": "a b e"},
    ]
    assert found_in(rows) == {"pair-same": [0], "pair-prompts-differ": [1]}
    assert found_in(rows[2:], max_length=3)["pair-same"] == [0]
    row = tokviz.audit(tok, rows).row(3)
    assert (tok.decode(row.labels), tok.decode(row.rejected.labels)) == (" c d", " e")


@pytest.mark.parametrize("trainer", [None, "trl"])
def test_prompts_alone_are_measured_but_not_among_answered_rows(trainer):
    tok = tokviz.load()
    rows = [{"prompt": CHAT[:1], "answer": "9"}, {"prompt": CHAT[:1]}, {"messages": CHAT[:1]}]
    report = tokviz.audit(tok, rows, trainer=trainer)
    size = len(tok.encode_chat(CHAT[:1], add_generation_prompt=True))
    assert (report.lengths.tolist(), report.findings) == ([size] * 3, [])
    assert found_in([*rows * 10, {"messages": CHAT}]) == {"nothing-trained": list(range(30))}


def test_duplicates_and_rows_that_splits_share_are_counted(tmp_path):
    write_lines(tmp_path / "test.jsonl", [{"text": each} for each in "ab"])
    write_lines(tmp_path / "train.jsonl", [{"text": each, "id": 1} for each in "cbc"])
    report = tokviz.audit(tokviz.load(), tmp_path)
    (found,) = [each for each in report.findings if each.rows]
    assert (report.duplicates.tolist(), found.rule, found.rows) == (
        [3, 4],
        "splits-overlap",
        [1, 3],
    )
    assert "2 of test is the same as row 2 of train" in found.message


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_cut_is_on_the_tokenizers_own_side(real, side):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(real / "hf/bert-base-cased", truncation_side=side)
    rows = [{"prompt": "a b c d", "completion": " e f"}, {"prompt": "a", "completion": " b"}]
    for limit in (3, 5, 7, 8):
        report = tokviz.audit(theirs, rows, limit)
        for number, row in enumerate(rows):
            whole = row["prompt"] + row["completion"]
            expected = theirs(whole, truncation=True, max_length=limit)["input_ids"]
            assert report.row(number).ids.tolist() == expected
            words = theirs.decode(expected, skip_special_tokens=True).split()
            learned = len(set(words) & set(row["completion"].split()))
            assert report.trained[number] == (learned and learned + 1)


def test_a_tokenizer_from_files_is_told_that_transformers_builds_another(real):
    tok = data.load("hf/phi-3-mini")
    report = tokviz.audit(tok, [CHAT])
    assert report.row(0).ids.tolist() == tok.encode_chat(CHAT).ids.tolist()
    assert [each.rows for each in report.findings if each.rule == "loaders-disagree"] == [[]]
    assert report.passing("note") == [0]


def test_a_report_outlives_its_rows_and_its_directory(tmp_path, monkeypatch):
    tok, rows = tokviz.load(), [{"text": "the cat"}]
    report = tokviz.audit(tok, iter(rows))
    rows[0]["text"] = "changed"
    assert tok.decode(report.row(-1).ids) == "the cat"
    with pytest.raises(tokviz.TokvizError, match="no row 1"):
        report.row(1)
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "set.json").write_text(json.dumps(rows * 2))
    report = tokviz.audit(tok, "set.json")
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(tokviz.TokvizError, match="also an input"):
        report.save(path, overwrite=True)
    assert tok.decode(report.row(1).ids) == "changed"


def test_pictures_for_notebooks_mark_what_is_trained_and_keep_text_as_text():
    tok, messages = tokviz.load(), chat(MARKUP, "At nine.")
    report, batch = tokviz.audit(tok, [messages], 40), tok.batch(["the cat", "a b c"])
    pictures = {tok.encode_chat(messages): None, report.row(0): None, batch: batch.labels()}
    for shown, given in pictures.items():
        labels, html = shown.labels if given is None else given, shown._repr_html_()
        assert html.count(', trained on"') == (labels != -100).sum()
        assert html.count(', not trained on"') == (labels == -100).sum()
    html = tokviz.audit(tok, [messages], 20)._repr_html_()
    assert ("cut at 20" in html, "<img" in html, "<script" in html) == (True, False, False)

"""`tokviz.audit`, against transformers, `diagnose`, and faults that were planted."""

import json
import random
import subprocess
import sys

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

import tokviz
from tests.support import data, weights
from tests.support.chat_rows import FAULTS, chat, clean_rows, planted, write_lines
from tests.support.compare import auto_tokenizer
from tokviz.engine.audit import run
from tokviz.engine.common import parallel
from tokviz.engine.doctor import diagnosis
from tokviz.engine.doctor.rules import loader_rules


@pytest.fixture
def qwen(real):
    return data.load("hf/qwen2.5")


def ids_of(messages, **options):
    return auto_tokenizer().apply_chat_template(messages, return_dict=False, **options)


def rows_by_rule(report):
    return {each.rule: each.rows for each in report.findings if each.rows}


def demo(name):
    path = data.ROOT / "datasets" / f"{name}_en_demo.json"
    return path, json.loads(path.read_bytes())


def from_sharegpt(turn):
    if turn["from"] == "function_call":
        call = {"type": "function", "function": json.loads(turn["value"])}
        return {"role": "assistant", "content": "", "tool_calls": [call]}
    roles = {"human": "user", "gpt": "assistant", "observation": "tool", "system": "system"}
    return {"role": roles[turn["from"]], "content": turn["value"]}


def expected_length(row):
    if "messages" in row:
        return len(ids_of(row["messages"]))
    if "instruction" in row:
        question = row["instruction"] + (f"\n{row['input']}" if row["input"] else "")
        return len(ids_of(chat(question, row["output"])))
    turns = list(map(from_sharegpt, row["conversations"]))
    if "chosen" in row:
        return max(len(ids_of([*turns, from_sharegpt(row[key])])) for key in ("chosen", "rejected"))
    tools = [{"type": "function", "function": each} for each in json.loads(row["tools"])]
    return len(ids_of(turns, tools=tools or None))


@pytest.mark.parametrize("name", ["kto", "alpaca", "dpo", "glaive_toolcall"])
@pytest.mark.slow
def test_lengths_equal_those_of_transformers(qwen, name):
    path, rows = demo(name)
    report = tokviz.audit(qwen, path)
    assert report.lengths.tolist() == list(map(expected_length, rows))
    assert not [each for each in report.findings if each.severity == "error"]


def test_the_cut_of_a_published_set(qwen):
    path, rows = demo("kto")
    report = tokviz.audit(qwen, str(path), max_length=512)
    found = rows_by_rule(report)
    assert (len(report.lengths), report.lengths.sum()) == (300, 193_871)
    assert (len(found["row-truncated"]), len(found["nothing-trained"])) == (144, 16)
    assert np.flatnonzero(report.trained == 0).tolist() == found["nothing-trained"]
    header, end = auto_tokenizer().encode("<|im_start|>assistant\n"), auto_tokenizer().eos_token_id
    for row, trained in zip(rows[:60], report.trained, strict=False):
        ids, inside, count = ids_of(row["messages"])[:512], False, 0
        for at, token in enumerate(ids):
            count += inside
            inside = token != end if inside else ids[at - 2 : at + 1] == header
        assert trained == count


def test_planted_faults_are_found_in_their_rows_and_a_clean_set_has_none(qwen, tmp_path):
    assert rows_by_rule(tokviz.audit(qwen, clean_rows(60), max_length=200)) == {}
    rows, expected = planted()
    report = tokviz.audit(qwen, write_lines(tmp_path / "set.jsonl", rows), max_length=200)
    assert rows_by_rule(report) == expected
    assert len({each.rule for each in report.findings}) == len(report.findings)
    unreadable = sorted(expected["bad-row"] + expected["template-error"])
    assert np.flatnonzero(report.lengths == -1).tolist() == unreadable
    assert np.flatnonzero(report.trained == -1).tolist() == unreadable
    failing = {n for each in report.findings if each.severity == "error" for n in each.rows}
    assert report.passing() == sorted(set(range(len(rows))) - failing)


@pytest.mark.parametrize("name", ["qwen2.5", "llama3", "phi-3-mini", "t5-small"])
def test_each_row_has_the_findings_of_diagnose(real, name, monkeypatch):
    monkeypatch.setattr(diagnosis, "slow_findings", lambda _: [])  # these are about no row
    monkeypatch.setattr(loader_rules, "loaders_disagree", lambda _: [])
    tok, chance = data.load(f"hf/{name}"), random.Random(name)
    words = [
        "Hi",
        " there ",
        "\n",
        "<|im_end|>",
        "</s>",
        "<s>",
        "<|eot_id|>",
        "<|IM_END|>",
        "𒀀",
        "",
    ]
    words += ["[INST]", "a few more words", "<think>Hm.</think>", "<|begin_of_text|>"]

    def text():
        return "".join(chance.choices(words, k=chance.randrange(4)))

    def row():
        if name == "t5-small" or chance.random() < 0.3:
            return {"prompt": text() + "Q", "completion": text()}
        roles = chance.choices(["user", "assistant", "system", "narrator"], [5, 5, 1, 1], k=4)
        return {"messages": [{"role": r, "content": text()} for r in roles[chance.randrange(4) :]]}

    of_files = {each.rule for each in tokviz.diagnose(tok)}
    of_files |= {"split-character", "space-after-special", "whitespace-swallowed"}
    for limit in (None, 2, 4, 12, 45):
        rows = [row() for _ in range(25)]
        found = rows_by_rule(tokviz.audit(tok, rows, limit))
        for number, each in enumerate(rows):
            given = (each.get("prompt"), each.get("messages"), each.get("completion"), limit)
            variables = {"add_generation_prompt": False}
            diagnosed = tokviz.diagnose(tok, *given, variables=variables)
            expected = {one.rule for one in diagnosed if "have it once" not in one.message}
            ours = {rule for rule in found if number in found[rule]} - {"row-truncated"}
            assert ours - of_files == expected - of_files, (each, limit)


def test_a_rule_is_given_once_with_its_gravest_severity(qwen):
    unplaced = {"messages": chat("Hi", "Hello"), "images": ["a.png"]}
    rows = [unplaced, {"messages": chat("<image>Hi", "Hello"), "images": ["a.png", "b.png"]}]
    report = tokviz.audit(qwen, rows)
    (found,) = [each for each in report.findings if each.rule == "media-mismatch"]
    assert (found.severity, found.rows, report.passing()) == ("error", [0, 1], [0])
    assert found.message.startswith("Row 2: It has 2 images, and 1 placeholder")
    assert "lengths leave out" in next(f.message for f in report.findings if f.rule == "not-read")


def test_two_kinds_of_one_rule_are_both_described(qwen):
    (found,) = tokviz.audit(qwen, [chat("Hi", ""), chat("Hi") + chat("Hi", "Hello")]).findings
    assert (found.rule, found.rows) == ("turn-order", [0, 1])
    assert all(each in found.message for each in ("empty answer", "Row 2: Messages 1 and 2"))


def test_untrained_tokens_are_found_in_their_rows(made, tmp_path):
    (token,) = tokviz.load(made / "bytes.json").encode("~").ids.tolist()
    tok, _ = weights.model_folder(made, tmp_path, [token])
    report = tokviz.audit(tok, ["Hello", "~", {"input_ids": [token]}, "There"])
    assert rows_by_rule(report) == {"untrained-token": [1, 2]}


QUESTION, ANSWER = chat("Add 1 and 2.", "It is 3.")
SHORT = {"role": "assistant", "content": "3"}
NESTED = {
    "input": {"messages": [QUESTION]},
    "preferred_output": [ANSWER],
    "non_preferred_output": [SHORT],
}
GEMINI = [("user", QUESTION), ("model", ANSWER)]
TURNS = [{"from": "human", "value": "Add 1 and 2."}, {"from": "gpt", "value": "It is 3."}]


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ([QUESTION, ANSWER], None),
        ({"messages": json.dumps([QUESTION, ANSWER]), "text": "other"}, None),
        ({"conversations": TURNS, "tools": "[]", "system": ""}, None),
        ({"instruction": "Add 1 and 2.", "input": None, "output": "It is 3.", "text": "x"}, None),
        ({"Question": "Add 1 and 2.", " Answer": "It is 3."}, None),
        ({"messages": repr([QUESTION, ANSWER])}, None),
        ({"input": "Add 1 and 2.", "output": "It is 3."}, None),
        ({"prompt": [QUESTION], "completion": [ANSWER]}, None),
        ({"prompt": "Add 1 and 2.", "chosen": TURNS, "rejected": [QUESTION, SHORT]}, None),
        ({"messages": json.dumps(json.dumps([QUESTION, ANSWER]))}, None),
        ({"messages": [QUESTION, SHORT], "rejected_response": "It is 3."}, None),
        ({"messages": [QUESTION, ANSWER], "rejected_response": None}, None),
        ({"chosen_messages": [QUESTION, ANSWER], "rejected_messages": [QUESTION, SHORT]}, None),
        (NESTED, None),
        ({"x": NESTED["input"], "a": [ANSWER]}, {"prompt": "x.messages", "completion": "a"}),
        ({"contents": [{"role": r, "parts": [{"text": m["content"]}]} for r, m in GEMINI]}, None),
        ({"prompt": [QUESTION], "response": "It is 3."}, None),
        ({"question": "Add 1 and 2.", "chosen": "3", "rejected": "It is 3."}, None),
        ({"talk": TURNS, "messages": []}, {"messages": "talk"}),
        ({"q": "Add 1 and 2.", "a": "It is 3."}, {"instruction": "q", "output": "a"}),
    ],
)
def test_forms_of_one_chat(qwen, row, columns):
    report = tokviz.audit(qwen, [row], columns=columns)
    assert report.lengths.tolist() == [len(ids_of([QUESTION, ANSWER]))]
    assert report.trained.tolist() == [len(auto_tokenizer().encode("It is 3.<|im_end|>"))]
    assert rows_by_rule(report) == {}


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"input": "", "output": "It is 3."}, "has no instruction"),
        ({"messages": [QUESTION], "chosen": ANSWER, "rejected": None}, "has null in 'rejected'"),
        ({"conversations": [{"from": "function_call", "value": "f(1)"}]}, "is not JSON"),
    ],
)
def test_rows_that_lack_a_part(qwen, row, words):
    (found,) = tokviz.audit(qwen, [row]).findings
    assert (found.rule, words in found.message) == ("bad-row", True)


def test_what_is_trained_on(qwen):
    twice, each = [QUESTION, ANSWER] * 2, len(auto_tokenizer().encode("It is 3.<|im_end|>"))
    rows = [twice, {"prompt": twice[:3], "chosen": ANSWER, "rejected": ANSWER}]
    for train_on, expected in {"assistant": [2 * each, each], "last": [each, each]}.items():
        assert tokviz.audit(qwen, rows, train_on=train_on).trained.tolist() == expected
    assert tokviz.audit(qwen, rows, 40, train_on="all").trained.tolist() == [40, 40]
    report = tokviz.audit(qwen, iter(["One two three", {"text": ""}]), 2)
    assert (report.lengths.tolist(), report.trained.tolist()) == ([3, 0], [2, 0])
    assert rows_by_rule(report) == {"nothing-trained": [1], "row-truncated": [0]}


END, PAD, X = 151645, 151643, -100


@pytest.mark.parametrize(
    ("ids", "labels", "mask", "rule", "words"),
    [
        ([5, 6, 7, END], [X, 6, 7, END], None, None, ""),
        ([5, 6, END, END, END], [X, 6, END, X, X], None, None, ""),
        ([5, 6, END, 198, PAD], [X, 6, END, 198, X], None, None, ""),
        ([5, END, 6, END], [X, X, 6, END], None, None, ""),
        ([5, 6, END], None, [1, 1, 0], None, ""),
        ([5, 6, 7, END], [X, 6, 9, END], None, "labels-wrong", "has the label"),
        ([5, 6, 7, END], [6, 7, END, X], None, "labels-wrong", "shifted"),
        ([5, 6, 7, END], [X, 5, 6, 7], None, "labels-wrong", "shifted"),
        ([5, 6, END, END], [X, 6, X, X], [1, 1, 1, 0], "labels-wrong", "learn to stop"),
        ([5, END, PAD], [5, END, PAD], [1, 1, 0], "labels-wrong", "Padding"),
        ([5, 6, 7], [6, 7], None, "labels-wrong", "2 labels for 3 ids"),
        ([5, 6], [X, X], None, "nothing-trained", ""),
        ([5, 10**6], None, None, "bad-row", "1000000"),
        ([5, 10**30], None, None, "bad-row", "whole numbers"),
        ([[5, 6]], None, None, "bad-row", "whole numbers"),
    ],
)
def test_rows_of_ids(qwen, ids, labels, mask, rule, words):
    row = {"input_ids": np.array(ids), "labels": labels, "attention_mask": mask}
    report = tokviz.audit(qwen, [row])
    found = [each for each in report.findings if each.rows]
    assert [each.rule for each in found] == [rule] * bool(rule)
    assert all(words in each.message for each in found)
    if not rule and labels:
        assert report.trained.tolist() == [len(labels) - labels.count(X)]


def test_no_value_ends_the_run(qwen):
    values = [None, 7, 1.5, True, "", "[{", "\ud800", [], {}, [None], [[]], [{}], {"role": 1}]
    values += [[{"role": "user", "content": each, "tool_calls": each}] for each in values]
    values += [[{"from": "function_call", "value": "{"}], object()]
    keys = ["messages", "tools", "system", "input_ids", "labels", "chosen", "rejected", "prompt"]
    keys += ["completion", "instruction", "output", "history", "text", "chat_template_kwargs"]
    chance = random.Random(0)
    rows = [{k: chance.choice(values) for k in chance.sample(keys, 4)} for _ in range(400)]
    with pytest.warns(tokviz.TokvizWarning, match="Lone surrogates"):
        report = tokviz.audit(qwen, [*rows, *values, [QUESTION, ANSWER]])
    found = rows_by_rule(report)
    assert report.lengths[-1] == len(ids_of([QUESTION, ANSWER]))
    assert set(np.flatnonzero(report.lengths < 0)) == {*found["bad-row"], *found["template-error"]}


def test_rows_are_numbered_over_all_the_files_of_a_folder(qwen, tmp_path):
    rows = clean_rows(6)
    parquet.write_table(pyarrow.Table.from_pylist(rows[:3]), tmp_path / "a.parquet")
    write_lines(tmp_path / "b.jsonl", [rows[3], "{broken", *rows[4:]])
    report = tokviz.audit(qwen, tmp_path)
    expected = list(map(expected_length, rows))
    assert report.lengths.tolist() == [*expected[:4], -1, *expected[4:]]
    assert report.findings[0].message == "Row 5: b.jsonl line 2 is not JSON."


def test_several_processes_give_the_same(qwen, monkeypatch):
    rows = [row for row, _ in FAULTS if not isinstance(row, str)] * 3 + clean_rows(200)
    alone = tokviz.audit(qwen, rows, 50)
    monkeypatch.setattr(run, "_ALONE", 1)
    monkeypatch.setattr(run, "_FIRST_BATCH", 2000)
    monkeypatch.setattr(parallel, "core_count", lambda: 2)
    shared = tokviz.audit(qwen, rows, 50)
    assert shared.findings == alone.findings
    assert (shared.lengths == alone.lengths).all()
    assert (shared.trained == alone.trained).all()


def test_a_script_with_no_guard_runs_once(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import tokviz\nfrom tokviz.engine.audit import run\nrun._ALONE = 1\nprint('start')\n"
        "print(len(tokviz.audit(tokviz.load(), ['Some words'] * 3000).lengths))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("start\n3000\n", "")


@pytest.mark.parametrize(
    ("given", "options", "words"),
    [
        ("missing.jsonl", {}, "missing.jsonl"),
        (["missing.jsonl"], {}, "missing.jsonl"),
        ([], {}, "no rows"),
        ({"train": []}, {}, "splits"),
        (["a"], {"max_length": 0}, "max_length"),
        (["a"], {"train_on": "user"}, "train_on"),
        (["a"], {"columns": {"words": "a"}}, "no part 'words'"),
        (["a"], {"columns": {"text": "a", "chosen": "b"}}, "No form"),
    ],
)
def test_refusals(given, options, words):
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.audit(tokviz.load(), given, **options)


def test_chats_without_a_template_say_so(made):
    (found, *_) = tokviz.audit(tokviz.load(made / "bytes.json"), clean_rows(3)).findings
    assert (found.rule, found.rows) == ("template-error", [0, 1, 2])
    assert "no default chat template" in found.message


def test_sharegpt_keeps_reasoning_and_calls():
    template = (
        "{% for m in messages %}<|im_start|>{{ m.role }}: {{ m.reasoning_content }}{{ m.content }}"
        "{{ (m.tool_calls or []) | tojson }}<|im_end|>{% endfor %}"
    )
    tok, call = tokviz.load().with_chat_template(template), {"name": "f", "arguments": {}}
    calls, thought = [{"type": "function", "function": call}], "<think>Let me see.</think>"
    twins = [
        ({"from": "gpt", "value": "Yes", "reasoning_content": "Because."},
         {"content": "Yes", "reasoning_content": "Because."}),
        ({"from": "gpt", "value": None, "tool_calls": calls}, {"content": "", "tool_calls": calls}),
        ({"from": "function_call", "value": f"{thought}\n\n{json.dumps(call)}"},
         {"content": thought, "tool_calls": calls}),
    ]  # fmt: skip
    for turn, message in twins:
        messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", **message}]
        report = tokviz.audit(tok, [{"conversations": [{"from": "human", "value": "Hi"}, turn]}])
        assert report.lengths.tolist() == [len(tok.encode_chat(messages).ids)]


def test_masks_say_what_is_trained_on_unless_there_are_labels():
    ids, mask = [70, 71, 72, 73], [0, 0, 1, 1]
    rows = [
        {"input_ids": ids, "assistant_masks": mask},
        {"input_ids": ids, "assistant_masks": mask, "completion_mask": [0, 1, 1, 0]},
        {"input_ids": ids, "completion_mask": [False] * 4},
        {"input_ids": ids, "completion_mask": mask, "labels": ids},
        {"input_ids": ids, "assistant_masks": [1]},
    ]
    report = tokviz.audit(tokviz.load(), rows)
    assert report.trained.tolist() == [2, 1, 0, 4, -1]
    assert rows_by_rule(report) == {"nothing-trained": [2], "bad-row": [4]}
    assert any(each.message.startswith("Row 5: It has 4 ids") for each in report.findings)


def test_labelled_padding_is_found_with_no_attention_mask():
    tok = tokviz.load().with_roles(pad="<|im_end|>", eos="<|im_end|>")
    end = tok.token_to_id("<|im_end|>")
    rows = [
        {"input_ids": [70, end, end, end], "labels": [70, end, end, end]},
        {"input_ids": [end, end, 70, end], "labels": [end, end, 70, end]},
        {"input_ids": [70, end, end, end], "labels": [70, end, -100, -100]},
        {"input_ids": [end, 70, end], "labels": [end, 70, end]},
        {"input_ids": [70, end, end, end]},
    ]
    assert rows_by_rule(tokviz.audit(tok, rows)) == {"labels-wrong": [0, 1, 4]}


def test_a_completion_of_several_answers_leaves_the_prompts_answers_untrained():
    tok, question = tokviz.load(), chat("Hi", "")[:1]
    completion = [{"role": role, "content": "Yes"} for role in ("assistant", "tool", "assistant")]
    prompts = [question, [*chat("Hello", "An earlier answer."), *question]]
    report = tokviz.audit(tok, [{"prompt": each, "completion": completion} for each in prompts])
    assert report.trained.tolist() == [2 * (len(tok.encode("Yes").ids) + 1)] * 2


def test_a_text_may_be_a_rendered_chat_or_close_with_an_end_token():
    tok = tokviz.load()
    texts = [tok.render_chat(chat("Hi", "Yes")), "The end.<|im_end|>", "Stop<|im_end|> here."]
    assert rows_by_rule(tokviz.audit(tok, texts)) == {"special-in-text": [2]}

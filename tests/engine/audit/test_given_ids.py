"""Rows that are ids already: from files, shards, a collator's batch and a live trainer."""

import json
import sys
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest

import tokviz
from tests.support import data
from tests.support.chat_rows import chat

X = -100
TURNS = ("When is the ferry?", "At nine in the morning.", "Which bus goes there?", "Number four.")


def rules(report):
    return [each.rule for each in report.findings if each.rows or each.severity != "note"]


@pytest.fixture(params=["qwen2.5", "llama3", "phi-3-mini", "deepseek-coder"])
def model(request, real):
    return data.load(f"hf/{request.param}")


def labelled(tok, *texts):
    """Gives a row whose labels are on the answers, and the positions of each text in it."""
    encoding = tok.encode_chat(chat(*texts))
    starts, ends = encoding.offsets.T
    spans = [(at := encoding.text.index(text), at + len(text)) for text in texts]
    places = [np.flatnonzero((starts < end) & (ends > start)) for start, end in spans]
    return encoding.ids.copy(), encoding.labels.copy(), places


def test_labels_are_checked_against_the_turns(model):
    ids, labels, places = labelled(model, *TURNS)

    def with_labels(at, value):
        changed = labels.copy()
        changed[at] = value[at] if value is ids else value
        return {"input_ids": ids, "labels": changed}

    last_only = with_labels(slice(places[2][0]), X)
    sound = [with_labels([], X), with_labels(slice(None), ids), last_only]
    sound.append(with_labels(slice(places[3][0] - 2, None), ids))  # with a part of the header
    assert rules(tokviz.audit(model, sound)) == []
    wrong = [with_labels(places[2], ids), with_labels(places[0][-2:], ids)]
    wrong += [with_labels(places[3][:1], X), {"input_ids": ids, "loss_mask": labels == X}]
    for row in wrong:
        report = tokviz.audit(model, [row])
        assert (rules(report), report.passing()) == (["labels-wrong"], [])
    stop = places[3][-1]
    cut = tokviz.audit(model, [{"input_ids": ids[:stop], "labels": labels[:stop]}])
    assert (rules(cut), cut.passing()) == (["stop-not-trained"], [])


def test_a_chat_that_is_trained_whole_and_cut_in_the_users_turn():
    tok = tokviz.load()
    ids, labels, places = labelled(tok, *TURNS)
    stops = [places[0][-1], places[2][-1]]
    assert tokviz.audit(tok, [ids[:stop] for stop in stops]).passing() == []
    answers_only = {"input_ids": ids[: stops[1]], "labels": labels[: stops[1]]}
    assert tokviz.audit(tok, [answers_only, ids]).findings == []


def test_an_end_token_twice():
    tok = tokviz.load()
    ids, labels, _ = labelled(tok, "Hi", "Hello")
    end = tok.token_to_id("<|im_end|>")
    row = {"input_ids": [*ids, end], "labels": [*labels[:-1], ids[-1], end]}
    assert rules(tokviz.audit(tok, [row])) == ["double-eos"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"position_ids": [0, 1, 2, 0, 1, 2, 3]}, None),
        ({"seq_lengths": [3, 4], "cu_seqlens": [0, 3, 7]}, None),
        ({"attention_mask": [1, 1, 1, 2, 2, 2, 2]}, None),
        ({"position_ids": [0, 1, 2, 3, 4, 5, 6]}, "runs on"),
        ({"position_ids": [0, 1, 2, 3, 0, 1, 2]}, "none has ended"),
        ({"position_ids": [0, 1, 2, 0, 1, 5, 6]}, "jumps"),
        ({"position_ids": [0, 1, 2]}, "3 values for 7"),
        ({"seq_lengths": [3, 3]}, "counts 6"),
        ({"seq_lengths": [7], "position_ids": [0, 1, 2, 0, 1, 2, 3]}, "different places"),
        ({"position_ids": [0, 1, 2, 0, 1, 2, 3], "labels": None}, "first token"),
    ],
)
def test_packing_columns_are_checked_against_the_ids(columns, words):
    tok = tokviz.load()
    end = tok.token_to_id("<|endoftext|>")
    ids = [70, 71, end, 72, 73, 74, end]
    row = {"input_ids": ids, "labels": [X, 71, end, X, 73, 74, end], **columns}
    found = tokviz.audit(tok, [row | {"labels": row["labels"] or ids}]).findings
    expected = [("packing-wrong", True)] if words else []
    assert [(each.rule, words in each.message) for each in found] == expected


@pytest.mark.parametrize(("maker", "reader"), [("llama3", "qwen2.5"), ("llama2", "gpt2")])
def test_the_ids_of_another_tokenizer(real, maker, reader):
    texts = [line for text in data.udhr()[::4] for line in text.split("\n")[:3]]
    for name, expected in ((maker, ["foreign-ids"]), (reader, [])):
        rows = [data.load(f"hf/{name}").encode(text).ids for text in texts]
        assert rules(tokviz.audit(data.load(f"hf/{reader}"), rows)) == expected


def test_sound_labels_show_that_padding_with_the_end_token_does_no_harm():
    tok = tokviz.load().with_roles(pad="<|im_end|>", eos="<|im_end|>")
    ids, labels, _ = labelled(tok, "Hi", "Hello")
    assert tokviz.audit(tok, [{"input_ids": ids, "labels": labels}]).findings == []
    (found,) = tokviz.audit(tok, [chat("Hi", "Hello")]).findings
    assert (found.rule, found.severity, found.rows) == ("pad-is-eos", "note", [])


def test_floats_masks_and_pairs():
    rows = [
        {"input_ids": [70.0, 71.0], "labels": [-100.0, 71.0]},
        {"input_ids": [70, 71, 72], "loss_weights": [0, 0.5, 1]},
        {"prompt_input_ids": [70], "chosen_input_ids": [71, 72], "rejected_input_ids": [73]},
        {"chosen_input_ids": [70, 71, 72], "rejected_input_ids": [70, 73]},
        {"input_ids": [70.5]},
    ]
    report = tokviz.audit(tokviz.load(), rows)
    assert report.trained.tolist() == [1, 2, 2, 2, -1]
    for row in (report.row(2), report.row(3)):
        assert (row.labels.tolist(), row.rejected.labels.tolist()) == ([X, 71, 72], [X, 73])


@pytest.mark.parametrize("name", ["a.npy", "a.bin"])
def test_a_shard_is_cut_into_documents(tmp_path, name):
    tok = tokviz.load()
    end = tok.token_to_id("<|endoftext|>")
    ids = np.array([70, 71, end, 72, end, 73, 74, 75, 76], "uint16")
    if name == "a.npy":
        np.save(tmp_path / name, ids)
    else:
        ids.tofile(tmp_path / name)
        with pytest.raises(tokviz.TokvizError, match="State their type"):
            tokviz.audit(tok, tmp_path / name)
    (tmp_path / "meta.pkl").write_bytes(b"\x80\x04\0\0")
    for given in (tmp_path, tmp_path / name):
        report = tokviz.audit(tok, given, dtype="uint16")
        assert (report.lengths.tolist(), report.row(1).ids.tolist()) == ([3, 2, 4], [72, end])
    (tmp_path / name).write_bytes(b"odd")
    with pytest.raises(tokviz.TokvizError, match="no array of ids"):
        tokviz.audit(tok, tmp_path / name, dtype="uint16")


def test_a_collators_batch_and_a_trainer_with_that_collator(real):
    from transformers import AutoTokenizer, DataCollatorForLanguageModeling

    theirs = AutoTokenizer.from_pretrained(real / "hf/phi-3-mini")  # it pads with its end token
    rows = [theirs(text + theirs.eos_token) for text in ("One", "One two three")]
    collate = DataCollatorForLanguageModeling(theirs, mlm=False, return_tensors="np")
    trainer = SimpleNamespace(train_dataset=rows, data_collator=collate, processing_class=theirs)
    of_batch, of_trainer = tokviz.audit(theirs, collate(rows)), tokviz.audit(trainer)
    for report in (of_batch, of_trainer):
        assert [(each.rule, each.rows) for each in report.findings] == [("labels-wrong", [0, 1])]
    assert of_batch.row(0).ids.tolist() == collate(rows)["input_ids"][0].tolist()
    assert [of_trainer.row(n).ids.tolist() for n in (0, 1)] == [r["input_ids"] for r in rows]
    assert "25% padding" in repr(of_batch)
    assert "torch" not in sys.modules
    trainer.eval_dataset = rows
    assert "eval_dataset" not in repr(of_trainer)
    assert "Not read: the trainer's `eval_dataset`" in repr(tokviz.audit(trainer))
    trainer.data_collator = json.dumps
    with pytest.raises(tokviz.TokvizError, match="fails on rows 1 to 2"):
        tokviz.audit(trainer)


def test_a_collator_that_joins_its_rows_is_asked_for_each():
    from transformers import DataCollatorWithFlattening

    rows = [{"input_ids": [70, 71, 72]}, {"input_ids": [73, 74]}]
    collate = DataCollatorWithFlattening(return_tensors="np", return_flash_attn_kwargs=True)
    report = tokviz.audit(tokviz.load(), SimpleNamespace(train_dataset=rows, data_collator=collate))
    assert [report.row(n).labels.tolist() for n in (0, 1)] == [[X, 71, 72], [X, 74]]
    joined = tokviz.audit(tokviz.load(), collate(rows))
    assert (joined.findings, "document 2" in joined.row(0)._repr_html_()) == ([], True)


@pytest.mark.parametrize("trainer", [None, "trl"])
def test_padding_is_trained_on_without_labels_too(model, trainer):
    ids = labelled(model, *TURNS)[0].tolist()
    roles = model._inner.meta.roles
    fillers = [role.id for name, role in roles.items() if name in ("pad", "eos")]
    for filler in (*fillers, 0):
        for row in (ids + [filler] * 50, [filler] * 50 + ids):
            report = tokviz.audit(model, [{"input_ids": row}], trainer=trainer)
            assert report.passing() == []
            assert "padding" in report.findings[0].message
    assert rules(tokviz.audit(model, [{"input_ids": ids}], trainer=trainer)) == []


def test_an_attention_mask_may_hide_only_padding(model):
    ids, labels, _ = labelled(model, *TURNS)
    row = {"input_ids": ids, "labels": labels, "attention_mask": labels != X}
    found = tokviz.audit(model, [row]).findings[0]
    assert (found.severity, "attention_mask is 0" in found.message) == ("error", True)
    for filler in (0, 500):
        row = {"input_ids": [filler] * 3 + [*ids], "labels": [X] * 3 + [*labels]}
        row["attention_mask"] = [0] * 3 + [1] * len(ids)
        assert rules(tokviz.audit(model, [row])) == []


def test_an_inverted_mask_is_called_so(model):
    ids, labels, _ = labelled(model, *TURNS)
    report = tokviz.audit(model, [{"input_ids": ids, "labels": np.where(labels == X, ids, X)}])
    assert "No answer has labels" in report.findings[0].message


def test_faults_of_a_whole_shard(real, tmp_path):
    gpt2, path = data.load("hf/gpt2"), tmp_path / "a.bin"
    text = gpt2.encode(" ".join(TURNS)).ids.tolist()
    sound = [*text, 50256] * 3

    def audited(ids, written="uint16", stated="uint16", tok=gpt2):
        np.array(ids, written).tofile(path)
        return tokviz.audit(tok, path, dtype=stated)

    for written, stated in permutations(("uint16", "uint32", "int64"), 2):
        assert rules(audited(sound, written, written)) == []
        with pytest.raises(tokviz.TokvizError, match=f"--dtype {written}"):
            audited(sound, written, stated)
    with pytest.raises(tokviz.TokvizError, match="wrapped round"):
        audited(sound, tok=data.load("hf/qwen2.5"))
    assert rules(audited([*sound, 7_000_000], "uint32", "uint32")) == ["bad-row"]
    assert rules(audited([50256, *text, 50256] * 3)) == []
    unended = audited(text)
    assert (rules(unended), unended.lengths.tolist()) == (["stop-not-trained"], [len(text)])
    for filler in (0, 50256):
        for rest in ([], sound):
            assert rules(audited([*sound, *text, *[filler] * 800, *rest])) == ["labels-wrong"]


def test_a_null_answer_that_renders_as_an_empty_one(real):
    rows = [[*chat("Hi"), {"role": "assistant", "content": each}] for each in ("", None)]
    report = tokviz.audit(data.load("hf/llama3"), rows)
    assert (report.trained.tolist(), rules(report)) == ([1, 1], ["turn-order"])

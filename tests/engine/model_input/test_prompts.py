"""Each token of a prompt knows its origin, and batches equal tokenizers'."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import compare, data
from tests.support.pipelines import flag, one
from tokviz.engine.chat.chat import Chat
from tokviz.engine.model_input.prompt import Prompt, encode_apart, encode_prompt
from tokviz.engine.tokenizer.tokenizer import EncodeOptions

USER = {"role": "user", "content": " <b>é & 'x'\n"}
ANSWER = {"role": "assistant", "content": "Yes. "}


def parts(tokenizer, received, wanted):
    return tokenizer.decode(token.id for token in received.tokens if wanted(token))


def test_each_token_knows_its_origin_and_whether_it_is_trained_on():
    starter, typed = tokviz.load(), {"role": "user", "content": "user<|im_end|>"}
    case = Prompt(chat=Chat((typed, ANSWER, USER)))
    received = encode_prompt(starter._inner, case)
    assert [t.origin for t in received.tokens if t.added][:3] == ["template", "text", "template"]
    assert parts(starter, received, lambda token: token.trained) == "Yes. <|im_end|>"
    plain = encode_prompt(starter._inner, replace(case, options=EncodeOptions(specials="plain")))
    assert [token.origin for token in plain.tokens if token.added] == ["template"] * 6
    tagged = "a {% generation %}b c{% endgeneration %}\nd"
    received = encode_prompt(starter._inner, Prompt(chat=Chat((USER,), template=tagged + " e")))
    assert parts(starter, received, lambda token: token.trained).strip().startswith("b c")


def test_a_token_that_crosses_the_join_is_marked():
    starter, case = tokviz.load(), Prompt("a th", completion="e end")
    assert (
        parts(starter, encode_prompt(starter._inner, case), lambda token: token.crosses) == " the"
    )
    apart = compare.ids(starter, "a th") + compare.ids(starter, "e end")
    assert encode_apart(starter._inner, case).ids.tolist() == apart


@given(draws=st.data())
def test_batches_equal_tokenizers(made, draws):
    draw, row = draws.draw, st.text("abc", min_size=1, max_size=9).map(" ".join)
    ours = tokviz.load(made / "wordpiece.json")
    theirs = compare.theirs_from(made / "wordpiece.json")
    texts = draw(st.lists(row, min_size=1, max_size=3))
    pairs = draw(st.none() | st.lists(row, min_size=len(texts), max_size=len(texts)))
    length, stride, fixed = draw(st.integers(7, 12)), draw(one(None, 0, 1)), draw(flag)
    sides, add = [draw(one("left", "right")) for _ in range(2)], draw(flag)
    strategy = draw(one("longest_first", "only_first", "only_second")) if pairs else "longest_first"
    theirs.enable_truncation(length, stride=stride or 0, strategy=strategy, direction=sides[0])
    options = {"truncation": strategy, "truncation_side": sides[0], "padding_side": sides[1]}
    arguments = (texts, pairs, length, "max_length" if fixed else "longest", "[MASK]", stride)
    try:
        rows = [
            theirs.encode(t, pairs and pairs[n], add_special_tokens=add)
            for n, t in enumerate(texts)
        ]
    except BaseException:
        with pytest.raises(tokviz.TokvizError):
            ours.batch(*arguments, add_special_tokens=add, **options)
        return
    batch = ours.batch(*arguments, add_special_tokens=add, **options)
    rows = [each for first in rows for each in [first, *first.overflowing * (stride is not None)]]
    assert batch.lengths.tolist() == list(map(len, rows))
    width = length if fixed else max(map(len, rows))
    for each in rows:
        each.pad(width, direction=sides[1], pad_id=4)
    assert batch.input_ids.tolist() == [each.ids for each in rows]
    assert batch.attention_mask.tolist() == [each.attention_mask for each in rows]
    assert batch.token_type_ids.tolist() == [each.type_ids for each in rows]


@pytest.mark.usefixtures("real")
def test_wrapping_adds_the_end_that_llama_3_lacks():
    assert data.load("hf/llama3").batch(["a"], wrap=True).input_ids.tolist() == [
        [128000, 64, 128009]
    ]


def test_batch_refusals(made):
    bert = tokviz.load(made / "wordpiece.json")
    with pytest.raises(tokviz.TokvizError, match="minimum is 3"):
        bert.batch(["a"], max_length=2)
    with pytest.raises(tokviz.TokvizError, match="minimum is 5"):
        bert.batch(["a"], ["b"], max_length=4)
    with pytest.raises(tokviz.TokvizError, match="no pad token"):
        tokviz.load(made / "unigram.json").batch(["a", "a b c"])


def test_wrapping_labels_skipping_and_saving(made, tmp_path):
    ours = tokviz.load(made / "bytes.json")  # like GPT-2, it ends and pads with one token
    end, (a, comma, b) = ours.roles["eos"], map(ours.token_to_id, "a,b")
    batch = ours.batch(["a", "a,b,"], max_length=5, wrap=True, skip=",.")
    assert batch.input_ids.tolist() == [[end, a, end, end, end], [end, a, comma, b, end]]
    assert (batch.cut, batch.keep_mask.tolist()) == (
        [[], [comma]],
        [[1, 1, 1, 0, 0], [1, 1, 0, 1, 1]],
    )
    inputs, targets = batch.shifted()
    assert (inputs[1].tolist(), targets[0].tolist()) == ([end, a, comma, b], [a, end, -100, -100])
    assert batch.shifted("id")[1][0].tolist() == [a, -100, -100, -100]
    for name in ("b.npz", "b.json"):
        batch.save(tmp_path / name, labels=batch.labels())
    saved = np.load(tmp_path / "b.npz")
    assert {key: saved[key].tolist() for key in saved} == json.loads(
        (tmp_path / "b.json").read_bytes()
    )
    assert saved["labels"][0].tolist() == [end, a, end, -100, -100]


def test_registering_a_token_keeps_its_id_and_a_new_one_follows_the_highest(tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK]\n[unused1]\n[\n]\n")
    ours = compare.load_quietly(tmp_path).with_special_tokens(["[unused1]", "<new>"])
    assert ours.encode("[unused1]<new>").ids.tolist() == [1, 4]

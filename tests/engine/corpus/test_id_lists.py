"""Pasted ids come from the key that holds ids, and from nothing else."""

import pytest
import tokenizers

import tokviz
from tokviz.engine.compare.id_review import review_ids
from tokviz.engine.corpus.id_lists import id_lists, only_list, parse_ids

VLLM = (
    "INFO 05-12 10:01:02 [logger.py:39] Received request cmpl-7f-0: prompt: 'Hi 3', params: "
    "SamplingParams(n=1, top_k=-1, stop=[], stop_token_ids=[2, 7], max_tokens=16), "
    "prompt_token_ids: [5, 6], lora_request: None."
)


@pytest.mark.parametrize(
    "pasted",
    [
        "5, 6",
        "(5, 6)",
        "(1, 2)\n5 6",
        "(2,) 5, 6",
        "5 6\n(1, 2)\n",
        "(1, 2) [[5 6]]",
        "x = [5, 6]",
        "[5]\n[6]",
        "```python\n[5, 6]\n```",
        '{"count":2,"max_model_len":4096,"tokens":[5,6]}',
        '"{\\"count\\":2,\\"tokens\\":[5,6]}"',
        '{"tokens": ["7", "a"], "ids": [5, 6], "offsets": [[0, 1], [1, 2]]}',
        '{"usage": {"prompt_tokens": 12}, "token_ids": [5, 6]}',
        "input_ids: 5 6\nattention_mask: 1 1",
        "attention_mask: 1 1\r\nInput IDs: 5 6\r\n",
        "Tokens: 2\nIds: [5, 6]",
        "Number of ids: 2\nids: [5, 6]",
        "input_ids tensor([[5, 6]])\nattention_mask tensor([[1, 1]])",
        "torch.Size([1, 2]) tensor([[5, 6]])",
        "shape: (1, 2)\nx: [5, 6]",
        "{'labels': [-100, 6], 'input_ids': [5, 6]}",
        "{'position_ids': [0, 1], 'token_type_ids': [0, 0], 'ids': [5, 6]}",
        "{'input_ids': [5, 6], 'decoder_input_ids': [0, 9]}",
        "labels: [5, 6]",
        "Out[12]: [5, 6]",
        "In [3]: ids\nOut[3]: [5, 6]",
        "[np.int64(5), np.int64(6)]",
        "[tensor(5), tensor(6)]",
        "tf.Tensor([[5 6]], shape=(1, 2), dtype=int32)",
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[5, 6]], dtype=int32)>",
        "{'input_ids': <tf.Tensor: shape=(1, 2), dtype=int32, numpy=\narray([[5, 6]])>}",
        "Array([5, 6], dtype=int32)",
        "batch['input_ids'] = \x1b[32m[5, 6]\x1b[0m",
        VLLM,
    ],
)
def test_only_the_ids_are_taken(pasted):
    assert parse_ids(pasted) == [5, 6]


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("prompt_token_ids=[5], output_token_ids=[6]", "prompt_token_ids, output_token_ids"),
        ('{"input_ids": [5]}\n{"input_ids": [6]}', "input_ids 1, input_ids 2"),
        ("tensor([[5, 6]]) tensor([[1, 1]])", "Several lists"),
        ("(1, 3) [[5 6]]", "Several lists"),
        ("(1, 3)\n5 6", "Several lists"),
        ("2 [5, 6]", "Several lists"),
        ("attention_mask: [1, 1]", "no ids here"),
        ('{"count": 2, "prompt_tokens": 2}', "no ids here"),
        ("torch.Size([1, 2])", "no ids here"),
        ("input_ids: [5, ..., 6]", "shortened"),
        ("input_ids: [..., 6], labels: [5, 6]", "shortened"),
        ("input_ids: 5 x 6", "'x' is not"),
        ("[0.5, 1.5]", "'0.5' is not"),
    ],
)
def test_what_is_unclear_is_refused(pasted, cause):
    with pytest.raises(tokviz.TokvizError, match=cause):
        parse_ids(pasted)


def test_labels_go_with_their_ids():
    assert only_list("{'labels': [-100, 6], 'input_ids': [5, 6]}").labels == [-100, 6]
    assert only_list("labels: [-100, 6]").labels is None
    rows = id_lists("input_ids: [5] labels: [-100]\ninput_ids: [6] labels: [6]")
    assert [(each.ids, each.labels) for each in rows] == [([5], [-100]), ([6], [6])]


def test_a_batch_is_joined_and_counted():
    assert only_list("tensor([[5, 6], [7, 8]])")[1:] == ([5, 6, 7, 8], None, 2)
    assert parse_ids(" \n") == parse_ids("[]") == []


@pytest.mark.parametrize("name", ["llama2", "mistral-v3", "phi-3-mini", "t5-small"])
def test_a_tokenizers_own_ids_raise_no_caution(name, real):
    path = real / "hf" / name / "tokenizer.json"
    reference, tokenizer = tokenizers.Tokenizer.from_file(str(path)), tokviz.load(path)._inner
    ids = reference.encode("Hello world").ids
    assert review_ids(tokenizer, ids).again == ids
    at = ids.index(reference.token_to_id("▁world"))
    ids[at : at + 1] = map(reference.token_to_id, "▁world")
    assert review_ids(tokenizer, ids).differing == set(range(at, at + 6))


@pytest.mark.parametrize("pasted", ["[15496, 995]\n[-100, 995]", "[1, 2]\n[[15496, 995]]"])
def test_bare_labels_and_shapes_are_not_joined_to_the_ids(pasted):
    with pytest.raises(tokviz.TokvizError, match="Several lists"):
        parse_ids(pasted)

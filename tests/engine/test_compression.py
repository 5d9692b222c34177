"""The size curve equals cutting the vocabulary down and encoding again with the reference."""

import json

import pytest
import tokenizers

from tests.support import compare, data, small
from tokviz.engine.analysis.compression import size_curves
from tokviz.engine.corpus import Corpus


def size_curve(tokenizer, texts):
    return size_curves([tokenizer], Corpus(texts))[0][0]


def count_when_cut(document, size, texts):
    """Keeps the tokens that the earliest merges make. Merges are not tokens, nor in id order."""
    model = document["model"]
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    learned = list(dict.fromkeys(map("".join, pairs)))
    whole = len(model["vocab"].keys() | {token["content"] for token in document["added_tokens"]})
    dropped = set(learned[len(learned) - (whole - size) :])
    vocab = {token: i for token, i in model["vocab"].items() if token not in dropped}
    merges = []
    for left, right in pairs:
        if left + right in dropped:
            break
        merges += [[left, right]] * (left in vocab and right in vocab)
    cut = document | {"model": model | {"vocab": vocab, "merges": merges}}
    theirs = tokenizers.Tokenizer.from_str(json.dumps(cut))
    return sum(len(theirs.encode(text, add_special_tokens=False)) for text in texts)


def check(path, texts, sizes):
    document = json.loads(path.read_bytes())
    curve = size_curve(compare.load_quietly(path)._inner, texts)
    assert curve.text_bytes == len("".join(texts).encode())
    counts = dict(zip(curve.sizes.tolist(), curve.tokens.tolist(), strict=True))
    for size in (min(counts), *sizes, max(counts)):
        assert counts[size] == count_when_cut(document, size, texts), size


@pytest.mark.parametrize("kind", ["bytes", "fallback"])
def test_small_vocabularies(kind, made):
    check(made / f"{kind}.json", [small.CORPUS], [750, 751, 850])


@pytest.mark.parametrize("name", ["gpt2", "roberta-base", "llama3"])
def test_published_vocabularies(name, real):
    check(real / "hf" / name / "tokenizer.json", data.udhr(), [2000, 30_000])


def test_other_models_are_one_point(made):
    path = made / "wordpiece.json"
    curve, theirs = (
        size_curve(compare.load_quietly(path)._inner, [small.CORPUS]),
        compare.theirs_from(path),
    )
    assert curve.sizes.tolist() == [theirs.get_vocab_size()]
    assert curve.tokens.tolist() == [len(theirs.encode(small.CORPUS, add_special_tokens=False))]

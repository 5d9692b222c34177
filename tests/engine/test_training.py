import json
from collections import Counter
from itertools import pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import compare, small
from tests.support.texts import AWKWARD, any_text
from tokviz.engine.pipeline import splits

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")


def naive_merges(pieces, count):
    """Counts everything again before each merge."""
    rows, merges = [list(piece.encode()) for piece in pieces], []
    for new_id in range(256, 256 + count):
        counts = Counter(pair for row in rows for pair in pairwise(row))
        if not counts:
            break
        merges.append(min(counts, key=lambda pair: (-counts[pair], pair)))
        rows = [compare.naive_bpe(row, {merges[-1]: (0, new_id)}) for row in rows]
    return merges


def merges_of(tokenizer):
    return [(left, right) for left, right, _ in tokenizer._inner.model.ranking.merges.tolist()]


@given(st.lists(st.text("ab c", min_size=1, max_size=40) | any_text.filter(bool), min_size=1))
def test_equals_a_naive_trainer_without_splitting(texts):
    assert merges_of(tokviz.train(texts, 296, None)) == naive_merges(texts, 40)


@pytest.mark.parametrize("split", ["gpt2", "gpt4"])
def test_equals_a_naive_trainer_on_pieces(split):
    pieces = regex.findall(splits.BY_NAME[split], small.CORPUS)
    assert merges_of(tokviz.train([small.CORPUS], 456, split)) == naive_merges(pieces, 200)


def test_overlaps_count_and_ties_go_to_the_lowest_ids():
    assert merges_of(tokviz.train(["zzz", "ab"], 257, None)) == [(122, 122)]
    assert merges_of(tokviz.train(["ba", "ac", "ab"], 257, None)) == [(97, 98)]


@pytest.mark.parametrize("split", ["gpt2", "gpt4", None, r"\p{L}++|\d{1,2}+|\s+$"])
def test_saved_file_gives_the_same_ids_in_tokenizers(split, tmp_path):
    ours = tokviz.train([small.CORPUS], 700, split, special_tokens=["<s>", "</s>"])
    ours.save(tmp_path / "out.json")
    vocab = json.loads((tmp_path / "out.json").read_bytes())["model"]["vocab"]
    assert all(vocab[char] == byte for byte, char in small.gpt2_spelling().items())
    assert (ours.vocab_size, ours.token_to_id("<s>"), ours.token_to_id("</s>")) == (700, 698, 699)
    theirs = compare.theirs_from(tmp_path / "out.json")
    for text in [*AWKWARD, small.CORPUS]:
        compare.assert_same(ours, theirs, text)
        assert ours.decode(ours.encode(text).ids) == text


def test_running_out_of_pairs_is_said():
    with pytest.warns(tokviz.TokvizWarning, match="ran out of pairs after 1 merge"):
        assert tokviz.train(["ab"], 300).vocab_size == 257


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vocab_size": 256, "special_tokens": ["<s>"]}, "at least 257"),
        ({"special_tokens": ["<s>", "<s>"]}, "twice"),
        ({"split": "gtp4"}, "no split pattern called"),
        ({"split": "(a"}, "Cannot split"),
        ({"texts": [""]}, "no text"),
        ({"texts": [b"bytes"]}, "must be a str"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.train(**{"texts": ["some text"], "vocab_size": 300} | options)

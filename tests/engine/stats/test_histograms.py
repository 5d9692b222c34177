"""What is worked out from the histogram of ids equals what a walk through the text finds."""

import json
from collections import Counter
from itertools import product

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.stats.test_compression import count_when_cut, curve, measured
from tests.support import compare, data
from tests.support.pipelines import draw_both, flag, one
from tests.support.texts import any_text
from tokviz.engine.corpus.corpus import NamedText
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.encoding import batches

SPELLINGS = ["".join(each) for size in (2, 3, 4) for each in product("ab", repeat=size)]
texts = st.lists(any_text | one(" the", "ing, a", ". <unk>", " мир,"), min_size=1, max_size=6).map(
    lambda parts: "".join(parts) + "."
)
fewer = settings(max_examples=settings().max_examples // 3)


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(batches, "_SEGMENT_LENGTH", 3)
    monkeypatch.setattr(batches, "_FIRST_LENGTH", 10)


@given(draws=st.data(), ignore_merges=flag, byte_fallback=flag)
def test_curve_with_merges_in_any_order(draws, ignore_merges, byte_fallback):
    """So that some tokens are out of the merges' reach, and some are made from later ones."""
    tokens = ["a", "b", *draws.draw(st.permutations(SPELLINGS))[:20]]
    pairs = [[left, right] for left, right in product(tokens, repeat=2) if left + right in tokens]
    merges = draws.draw(st.permutations(pairs))[:25]
    vocab = {token: place for place, token in enumerate([*tokens, "<0xC3>", "<0xA9>", "<unk>"])}
    options = {"ignore_merges": ignore_merges, "byte_fallback": byte_fallback, "unk_token": "<unk>"}
    model = {"type": "BPE", "vocab": vocab, "merges": merges, **options}
    document = {"added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}
    text = " ".join([*SPELLINGS, *draws.draw(st.lists(st.text("aabbé?", max_size=9)))])
    counts = curve(compare.both(document)[0], [text])
    assert counts == {size: count_when_cut(document, size, [text]) for size in counts}


def check_against_preview(ours, text):
    counts, truncation = curve(ours, [text]), Truncation(ours._inner)
    for size in [*list(counts)[::97], max(counts)]:
        assert counts[size] == len(truncation.preview(text, size))


@pytest.mark.parametrize("kind", ["bytes", "fallback", "suffix"])
@fewer
@given(draws=st.data(), text=texts)
def test_curve_of_any_pipeline(kind, made, draws, text):
    check_against_preview(draw_both(draws.draw, made, kind)[0], text)


@pytest.mark.parametrize("name", ["llama.model", "small.tiktoken"])
def test_curve_of_other_rankings(name, made):
    ours = compare.load_quietly(made / name)
    fewer(given(texts)(lambda text: check_against_preview(ours, text)))()


def test_a_token_that_is_looked_up_in_one_place_and_merged_in_another(real):
    ours, text = data.load("hf/llama3"), " глаз глаз глазща"
    token = ours.encode(" глаз", add_special_tokens=False).ids[0]
    assert ours.encode(text).ids.tolist().count(token) == 3
    counts, truncation = curve(ours, [text]), Truncation(ours._inner)
    steps = [size for size in list(counts)[1:] if counts[size] != counts[size - 1]]
    for size in [*steps, *(size - 1 for size in steps)]:
        assert counts[size] == len(truncation.preview(text, size))


@pytest.mark.usefixtures("short_stretches")
def test_each_file_equals_a_naive_count(made):
    ours, theirs = compare.both(json.loads((made / "bytes.json").read_bytes()))

    def is_whole(run):
        return sum(end > 1 for _, end in theirs.encode(f" {run}").offsets) == 1

    @given(st.lists(st.tuples(one("a", "b", "c"), texts), min_size=1, max_size=4))
    def check(named):
        found = measured(ours, *(NamedText(*each) for each in named))
        for name, tally in [*found.files.items(), (None, found.total)]:
            own = [text for file, text in named if name in (file, None)]
            ids = Counter(token for text in own for token in theirs.encode(text).ids)
            runs = regex.findall(r"[\p{L}\p{M}\p{N}]+", " ".join(own))
            assert dict(zip(tally.ids.values, tally.ids.counts, strict=True)) == ids
            assert tally.bytes == len("".join(own).encode())
            assert tally.words == len(regex.findall(r"\S+", " ".join(own)))
            assert (tally.runs, tally.whole_runs) == (len(runs), sum(map(is_whole, runs)))
            assert tally.split_characters == sum(split_characters(theirs, text) for text in own)

    check()


def split_characters(theirs, text):
    owners = Counter(at for start, end in theirs.encode(text).offsets for at in range(start, end))
    return sum(count > 1 for count in owners.values())


def test_a_character_that_is_cut_before_the_model_counts_once(real):
    """Falcon cuts at digits after spelling the bytes, some of which are spelled "²" or "¼"."""
    text, theirs = "นี่คือภาษาไทย", compare.theirs_from(real / "hf/falcon/tokenizer.json")
    found = measured(data.load("hf/falcon"), text)
    assert found.total.split_characters == split_characters(theirs, text)


@pytest.mark.usefixtures("short_stretches")
def test_a_typed_unknown_token_is_no_loss(made):
    total = measured(compare.load_quietly(made / "wordpiece.json"), "a [UNK] b ⚗ c [UNK]").total
    assert (total.unknown, total.ids.count_of(1)) == (1, 3)


@pytest.mark.usefixtures("short_stretches")
@pytest.mark.parametrize(("name", "lost"), [("wordpiece.json", 4), ("bytes.json", 0)])
def test_lost_whitespace(name, lost, made):
    text = "one two\nthree   four\tfive"
    assert measured(compare.load_quietly(made / name), text).total.lost_whitespace == lost

"""The merges that a look-up of the whole piece skips."""

import json
from dataclasses import asdict

from hypothesis import given
from hypothesis import strategies as st

from tests.support.compare import both, bpe
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.engine.tokenizer.labels import plain

MERGING = bpe(["a", "b", "c", "bc", "ab", "abc", "abab"], ["b c", "a b", "ab c", "ab ab"])
MERGING |= {"pre_tokenizer": {"type": "WhitespaceSplit"}}
LOOKING_UP = MERGING | {"model": MERGING["model"] | {"ignore_merges": True}}


def test_merges_anyway_equal_the_reference_without_its_look_up():
    (ours, with_look_up), (_, without) = both(LOOKING_UP), both(MERGING)

    @given(st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=4))
    def check(words):
        for word in words:
            walk = walk_through(ours._inner, word, merges_anyway=True)
            assert [each.id for each in walk.frame(len(walk)).symbols] == without.encode(word).ids
        text = " ".join(words)
        whole = TextWalkthrough(Encoder(ours._inner), text, merges_anyway=True)
        last, ids = whole.frame(len(whole)), with_look_up.encode(text).ids
        assert [each.id for each in last.symbols] == ids
        assert ("stop short" in plain(last.sentence)) == (ids != without.encode(text).ids)

    check()


def test_an_explanation_is_plain_data():
    ours, theirs = both(LOOKING_UP)
    written = json.dumps(asdict(ours.explain("abc ca")))
    assert json.loads(written)["ids"] == theirs.encode("abc ca").ids

"""The numpy paths equal the plain loop."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import compare, data, small
from tests.support.pipelines import draw_both, flag, one
from tests.support.texts import AWKWARD, any_text
from tokviz.engine.encoding import word_cuts, words
from tokviz.engine.encoding.spans import distinct_spans
from tokviz.engine.models import bulk
from tokviz.engine.tokenizer.tokenizer import EncodeOptions

WORDS = (
    " the",
    ", a",
    ". B",
    " it's\n",
    "!x ",
    "1 2",
    "? <s>a",
    " мир,",
    "é-한[",
    "a/b\\",
    "𝐀 ",
    "a_b1_",
)
wordy = st.lists(any_text | one(*WORDS), max_size=40)


@pytest.fixture(autouse=True)
def always_in_bulk(monkeypatch):
    monkeypatch.setattr(words, "SHORTEST_TEXT", 0)
    monkeypatch.setattr(word_cuts, "_LONGEST_MEAN_WORD", 10**6)
    monkeypatch.setattr(bulk, "FEWEST_PIECES", 0)


def check(tokenizer, text, add=True, specials="parse"):
    expected = tokenizer._inner.plain_ids(text, EncodeOptions(add, specials))
    assert tokenizer.encode(text, None, add, specials).ids.tolist() == expected, repr(text[:300])


@pytest.mark.parametrize("kind", small.KINDS)
@settings(max_examples=settings().max_examples * 2)
@given(draws=st.data())
def test_random_pipelines(kind, made, draws):
    ours, draw = draw_both(draws.draw, made, kind)[0], draws.draw
    check(ours, "".join(draw(wordy)) + small.LINES[0], draw(flag), draw(one("parse", "plain")))


@pytest.mark.parametrize(
    "name", ["bytes.json", "fallback.json", "unigram.json", "small.tiktoken", "llama.model"]
)
def test_spans_of_tokens(name, made):
    model = compare.load_quietly(made / name)._inner.model

    @given(st.lists(any_text | st.text("aet▁Ġh", max_size=30) | one("a<unk>", "<unk><unk>")))
    def same(pieces):
        *columns, counts = bulk.tokenize_all(model, pieces, locate=True)
        table = np.column_stack(columns)
        expected = [model.tokenize(piece) if piece else [(0, 0, 0)] for piece in pieces]
        assert counts.tolist() == list(map(len, expected))
        assert table.tolist() == [list(token) for tokens in expected for token in tokens]

    same()


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(
    "name", [*(f"hf/{name}" for name in data.HF), "tiktoken/o200k_base.tiktoken"]
)
def test_published_vocabularies(name):
    novel = data.read("text/en-moby-dick.txt")[:30_000]
    for text in (novel, novel + " x ".join(AWKWARD) + novel[:999] + data.read("udhr/vi.txt")):
        check(data.load(name), text)


@pytest.mark.parametrize("kind", small.KINDS)
@given(draws=st.data())
def test_many_texts_at_once(kind, made, draws):
    ours = draw_both(draws.draw, made, kind)[0]._inner
    texts = draws.draw(st.lists(wordy.map("".join), max_size=4))
    expected = [ours.split(text).ids(ours.model.ids) for text in texts]
    assert [ids.tolist() for ids in words.ids_of_texts(ours, texts)] == expected


@given(st.lists(st.tuples(st.binary(min_size=1, max_size=3) | one(b"a", b"a\0"), flag)))
def test_distinct_spans(spans):
    edges = np.cumsum([0, *(len(data) for data, _ in spans)])
    wanted = np.array([is_wanted for _, is_wanted in spans], bool)
    found = distinct_spans(b"".join(data for data, _ in spans), edges, wanted)
    contents = [found.data[start:end] for start, end in pairwise(found.edges)]
    expected = [data for data, is_wanted in spans if is_wanted]
    assert contents == list(dict.fromkeys(expected))
    assert [contents[place] for place in found.which[wanted]] == expected


def test_a_short_text_does_not_import_arrow():
    script = (
        "import sys, tokviz; tokviz.load().encode('a b ' * 999); exit('pyarrow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

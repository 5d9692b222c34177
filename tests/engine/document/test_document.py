"""Any series of edits gives the tokens of a fresh encode."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokviz
from tests.support import compare, data, small
from tests.support.pipelines import draw_both, flag, one
from tests.support.texts import AWKWARD, any_text
from tokviz.engine.document import losses
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import Document, whole_document
from tokviz.engine.document.find import find_id, find_text
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, EncodeOptions

wordy = st.lists(any_text | one("the text", " a b", "x, y", "e\n", "1 2", "好，"), max_size=6)
wordy = wordy.map("".join)
# Made once, since Hypothesis checks a new strategy for longer than it draws.
inserted, removed = one("", " ", "s", "'", "\u0301") | wordy, one(0, 0, 1, 2, 30)


def assert_fresh(document, *, offsets=True):
    encoder = document.encoder
    options = {
        "add_special_tokens": encoder.options.add_special_tokens,
        "specials": encoder.options.specials,
    }
    fresh = encoder.tokenizer.encode(document.text, locate=True, **options)
    assert document.complete
    assert document.ids.tolist() == fresh.ids.tolist(), repr(document.text)
    if offsets:
        spans = [list(document.reported_span(index)) for index in range(len(document))]
        assert spans == fresh.offsets.tolist(), repr(document.text)
    plain = encoder.tokenizer.encode(document.text, **options | {"add_special_tokens": False})
    decoded = encoder.tokenizer.decode(plain.ids.tolist(), lossless=True)
    return decoded == document.text


def edit_at_random(tokenizer, draw, **checks):
    encoder = Encoder(
        tokenizer._inner, EncodeOptions(draw(flag), draw(one("parse", "plain"))), draw(one(1, 4))
    )
    document = whole_document(encoder, draw(wordy))
    for _ in range(4):
        exact = assert_fresh(document, **checks)
        assert not checks.get("offsets", True) or losses.decodes_exactly(document) == exact
        start = draw(st.integers(0, len(document.text)))
        end = min(start + draw(removed), len(document.text))
        document = document.edited(start, end, draw(inserted))


@pytest.mark.parametrize("kind", small.KINDS)
@given(draws=st.data())
def test_edits_under_random_pipelines(kind, made, draws):
    edit_at_random(draw_both(draws.draw, made, kind)[0], draws.draw, offsets=False)


@pytest.mark.parametrize("name", ["bytes.json", "wordpiece.json", "llama.model", "unigram.model"])
def test_edits_under_small_vocabularies(name, made):
    tokenizer = compare.load_quietly(made / name)
    given(st.data())(lambda draws: edit_at_random(tokenizer, draws.draw))()


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(
    "name",
    [
        *(f"hf/{name}" for name in data.HF),
        *("tiktoken/o200k_base.tiktoken", "tiktoken/cl100k_base.tiktoken"),
        "sentencepiece/mistral-v3.model",
    ],
)
def test_edits_under_published_vocabularies(name):
    tokenizer = data.load(name)
    # tokenizers shifts all offsets after a deletion at the very start of T5's text.
    offsets = name not in ("hf/t5-small", "hf/xlnet-base-cased")
    edits = given(st.data())(lambda draws: edit_at_random(tokenizer, draws.draw, offsets=offsets))
    settings(max_examples=settings().max_examples // 2)(edits)()
    text = "".join([*AWKWARD, *(text[:300] for text in data.udhr())])
    document = whole_document(Encoder(tokenizer._inner, block_length=1), text)
    assert_fresh(document, offsets=False)
    assert len(document.blocks) > 500 or name in ("hf/clip", "hf/deepseek-coder")


def test_an_edit_encodes_only_its_own_block():
    before = whole_document(Encoder(tokviz.load()._inner), small.CORPUS * 10)
    after = before.edited(9000, 9001, "😎")
    assert len(before.blocks) > 10
    assert len(set(after.blocks) - set(before.blocks)) == 1


def test_a_long_text_grows_block_by_block_and_takes_edits_meanwhile():
    document = Document(Encoder(tokviz.load()._inner), small.CORPUS * 10).extended()
    assert len(document) > 0 and not document.complete
    for position in (3, document.encoded_length, len(document.text)):
        document = document.edited(position, position, "new").extended()
    while not document.complete:
        document = document.extended()
    assert_fresh(document, offsets=False)


def test_lines_start_where_the_text_has_them_even_if_the_tokens_lack_breaks(made):
    document = whole_document(Encoder(tokviz.load(made / "wordpiece.json")._inner), "a b\nc\n\nd")
    assert [token.start for token in document.tokens(0, 99) if token.starts_line] == [4, 7]


def test_covering_and_finding():
    starter, text = tokviz.load(), "the cat, the 😎 and the end"
    document = whole_document(Encoder(starter._inner, block_length=1), text)
    offsets = starter.encode(text).offsets.tolist()
    for start in range(len(text)):
        expected = [n for n, (a, b) in enumerate(offsets) if a < start + 2 and b > start]
        assert list(document.covering(start, start + 2)) == expected
    hit = find_text(document, "the", 1, backwards=False)
    assert (document.span(hit.tokens), hit.number, hit.total) == ((8, 12), 2, 3)
    hit = find_id(document, starter.token_to_id("Ġthe"), 0, backwards=True)
    assert (document.span(hit.tokens), hit.number, hit.total) == ((18, 22), 2, 2)


def test_losses_are_located(made):
    bert = Encoder(tokviz.load(made / "wordpiece.json")._inner)
    document = whole_document(bert, "the\u200b text")
    assert losses.dropped_characters(document, 0, 9) == [3]
    assert losses.differences(document) == [losses.DecodingDifference(3, "\u200b", "")]
    holed = compare.both(compare.bpe(["a", "b", "ab"], ["a b"]))[0]
    assert losses.dropped_characters(whole_document(Encoder(holed._inner), "axb"), 0, 3) == [1]


def test_differences_in_repetitive_text(made):
    document = whole_document(
        Encoder(tokviz.load(made / "wordpiece.json")._inner, NOTHING_ADDED), "1," * 1000
    )
    found = losses.differences(document)
    assert found == [losses.DecodingDifference(2 * n, "", " ") for n in range(1, 201)]

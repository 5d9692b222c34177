"""The kernel gives the plain loop's ids, offsets and pieces, in every tier."""

import json
import random
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokviz
from tests.support import compare, data, small
from tests.support.kernel import every_job_large
from tests.support.pipelines import draw_both, flag, one
from tests.support.texts import AWKWARD, any_text
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.encoding import many_texts, tiers, word_table
from tokviz.engine.encoding.compiled_models import tables_of
from tokviz.engine.encoding.many_texts import encode_ids, encode_located, encode_many, encode_pieces
from tokviz.engine.encoding.piece_counts import count_pieces
from tokviz.engine.encoding.safe_cuts import safe_cuts_of
from tokviz.engine.encoding.segments import segments_of
from tokviz.engine.pipeline.columns import ADDED, CONTINUES
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, EncodeOptions

WORDS = (
    *(" the", ", a", ". B", " it's\n", "!x ", "1 2", "? <s>a", " мир,", "é-한[", "a/b\\", "𝐀 "),
    *("a_b1_", " qzxqj~ ", " qzxqjz ", "<s>\x01 a", "\r\nb"),
)
wordy = st.lists(any_text | one(*WORDS), max_size=20).map("".join)
MODELS = (
    *(f"{kind}.json" for kind in small.KINDS),
    *(f"{name}.model" for name in small.SENTENCEPIECE),
    "small.tiktoken",
)
ALL_IN_THE_KERNEL = ("gpt2", "llama3", "qwen2.5", "falcon", "deepseek-coder", "llama2")
QUICK = (
    *(f"hf/{name}" for name in data.HF),
    *("tiktoken/r50k_base.tiktoken", "sentencepiece/llama2.model", "sentencepiece/japanese.model"),
)


@pytest.fixture(autouse=True)
def always_compiled():
    with (
        patch.object(many_texts, "_BATCH_LENGTH", 100),
        patch.object(word_table, "_MET_BEFORE_DECIDED", 1),
        every_job_large(),
    ):
        yield


def check(tokenizer, text, pair=None, options=DEFAULT_OPTIONS):
    switches = {"add_special_tokens": options.add_special_tokens, "specials": options.specials}
    expected = tokenizer.encode(text, pair, locate=True, **switches)
    ids, located = (each(tokenizer, text, pair, options) for each in (encode_ids, encode_located))
    for found in (ids, located):
        assert found.ids.tolist() == expected.ids.tolist(), repr(text[:300])
        assert found.type_ids.tolist() == expected.type_ids.tolist()
    assert located.offsets.tolist() == expected.offsets.tolist(), repr(text[:300])
    for kind in (ADDED, CONTINUES):
        assert np.array_equal(located.pieces == kind, expected.pieces == kind)


def check_counts(tokenizer, texts):
    segments = [each for text in texts for each in segments_of(tokenizer, [text], 30)]
    counts, split = count_pieces(tokenizer, segments), list(map(tokenizer.split, texts))
    expected = Counter(piece for each in split for piece in each.for_model)
    assert list(counts.pieces.items()) == list(expected.items())
    assert counts.added_tokens == sum(len(each.found) for each in split)
    assert counts.bytes == len("".join(texts).encode())


@pytest.mark.parametrize("kind", small.KINDS)
@settings(max_examples=settings().max_examples * 2 // 3)
@given(draws=st.data())
def test_random_pipelines(kind, made, draws):
    tokenizer, draw = draw_both(draws.draw, made, kind)[0]._inner, draws.draw
    options = EncodeOptions(draw(flag), draw(one("parse", "plain")))
    check(tokenizer, draw(wordy) + small.LINES[0], draw(st.none() | wordy), options)
    texts = draw(st.lists(wordy, max_size=3))
    expected = [tokenizer.split(text).ids(tokenizer.model.ids) for text in texts]
    assert [ids.tolist() for ids in encode_many(tokenizer, texts)] == expected
    check_counts(tokenizer, texts)


@pytest.mark.parametrize("name", MODELS)
def test_small_jobs_and_large_ones_agree(name, made):
    tokenizer = compare.load_quietly(made / name)._inner
    texts = [small.CORPUS[:3000], "", *AWKWARD, "".join(WORDS)]
    for least_work in (10**9, 0):
        tiers.LARGE_JOB = least_work  # which `always_compiled` puts back
        assert tiers.splitter_for(tokenizer, 1).is_compiled == (not least_work)
        check(tokenizer, texts[0], " x".join(texts[1:]))
        check_counts(tokenizer, texts)
        for text, found in zip(texts, encode_many(tokenizer, texts, locate=True), strict=True):
            expected = tokenizer.tokenize(tokenizer.split(text, locate=True))
            assert found.offsets.tolist() == expected.offsets.tolist()
            assert found.surfaces == expected.surfaces


def check_pieces(model, pieces):
    *columns, counts = encode_pieces(model, pieces)
    expected = [model.tokenize(piece) for piece in pieces]
    assert counts.tolist() == list(map(len, expected))
    assert np.column_stack(columns).tolist() == [list(each) for own in expected for each in own]


@pytest.mark.parametrize("name", MODELS)
def test_models_on_pieces_built_from_their_tokens(name, made):
    model = compare.load_quietly(made / name)._inner.model
    assert (tables_of(model) is None) == (name == "wordlevel.json")
    token = st.sampled_from(sorted(model.vocab.ids)).map(lambda each: each.removeprefix("##"))
    piece = st.lists(token | one("aaaa" * 40, "<unk>", "ing", "😎", "ǆ"), max_size=9).map("".join)

    @settings(max_examples=settings().max_examples // 2)
    @given(st.lists((piece | any_text).filter(bool)))
    def same(pieces):
        check_pieces(model, pieces)

    same()


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in data.EVERY_VOCABULARY],
)
def test_published_vocabularies(name, monkeypatch):
    monkeypatch.setattr(many_texts, "_BATCH_LENGTH", 5000)
    tokenizer, chance = compare.load_quietly(data.ROOT / name)._inner, random.Random(0)
    ids = list(tokenizer.spellings)
    entries = [tokenizer.decode(chance.choices(ids, k=4)) for _ in range(300)]
    prose = [data.read("text/en-moby-dick.txt")[30_000:33_000], *(t[:120] for t in data.udhr())]
    check(tokenizer, " ".join([*prose, *AWKWARD, *entries]))
    if name.removeprefix("hf/") in ALL_IN_THE_KERNEL:
        assert tiers.splitter_for(tokenizer, 0).frees_the_gil


@pytest.mark.parametrize(
    ("name", "char"), [("bytes.json", " "), ("bytes.json", "l"), ("unigram.json", "o")]
)
def test_a_million_of_one_character(name, char, made):
    """Quadratic work would take hours."""
    text = char * 10**6
    ids = tokviz.load(made / name).encode(text).ids
    assert ids.tolist() == compare.theirs_from(made / name).encode(text).ids


def test_sentencepiece_moves_its_totals_back_in_a_long_piece(made):
    model = compare.load_quietly(made / "unigram.model")._inner.model
    check_pieces(model, ["".join(random.Random(0).choices(["no", "o", "▁the", "😎"], k=30_000))])


def test_ids_up_to_the_highest_that_a_file_can_have(made):
    document = json.loads((made / "bytes.json").read_bytes())
    vocab = document["model"]["vocab"]
    document["model"]["vocab"] = {token: 2**31 - 1 - number for token, number in vocab.items()}
    tokenizer = compare.both(document)[0]._inner
    assert tables_of(tokenizer.model)
    check(tokenizer, small.CORPUS[:2000])
    check(tokenizer.with_special_tokens(["<new>"]), "one id <new> beyond them")


@pytest.mark.parametrize("name", ["wordpiece.json", "unigram.json"])
def test_text_with_no_token_is_refused_as_by_the_plain_loop(name, made):
    tokenizer = tokviz.load(made / name)._inner
    tokenizer = replace(tokenizer, model=replace(tokenizer.model, unk_token="absent"))
    with pytest.raises(TokvizError, match="no token for unknown text"):
        encode_many(tokenizer, ["a ☃ b"])
    check(tokenizer, "a b")


def test_a_thread_forgets_its_pieces_when_they_take_too_much_memory(made, monkeypatch):
    monkeypatch.setattr(tiers, "_MOST_KNOWN_BYTES", 300)
    tokenizer = tokviz.load(made / "wordpiece.json")._inner
    check(tokenizer, small.CORPUS[:4000])
    assert all(each.pieces.table.byte_count <= 300 for each in tiers._compiled[tokenizer]._idle)


def test_cuts_are_worked_out_only_for_characters_that_recur(made):
    tokenizer = tokviz.load(made / "wordpiece.json")._inner
    rare = [chr(code) for code in range(0x4E00, 0x5E00)]
    with patch.object(word_table, "_MET_BEFORE_DECIDED", 8):
        check(tokenizer, "".join(f"{char}, мир. " for char in rare))
    assert safe_cuts_of(tokenizer).holds.cache_info().currsize < len(rare)

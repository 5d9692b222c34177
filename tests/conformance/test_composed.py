"""Randomly composed pipelines over small vocabularies give tokenizers' results."""

import pytest
import sentencepiece
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import compare, small
from tests.support.compare import assert_same, ids
from tests.support.pipelines import draw_both, flag, one
from tests.support.texts import AWKWARD, any_text
from tokviz.engine.patterns import splits

text_or_none, policy = st.none() | any_text, one("parse", "plain")


def _reference_runs(theirs, *arguments, **options):
    try:
        theirs.decode(theirs.encode(*arguments, **options).ids, skip_special_tokens=False)
        theirs.decode(theirs.encode(*arguments, **options).ids, skip_special_tokens=True)
    except BaseException as error:
        assert type(error).__name__ in ("PanicException", "Exception")
        return False
    return True


@pytest.mark.parametrize("kind", small.KINDS)
@settings(max_examples=settings().max_examples * 2)
@given(draws=st.data())
def test_random_pipelines(kind, made, draws):
    draw = draws.draw
    ours, theirs = draw_both(draw, made, kind)
    for _ in range(4):
        text, pair, add = draw(any_text), draw(text_or_none), draw(flag)
        specials = draw(policy)
        theirs.encode_special_tokens = specials == "plain"
        if _reference_runs(theirs, text, pair, add_special_tokens=add):
            assert_same(ours, theirs, text, pair, add, specials)


@pytest.mark.parametrize("kind", small.KINDS)
def test_trained_by_tokenizers(kind, made):
    path = made / f"{kind}.json"
    ours, theirs = compare.load_quietly(path), compare.theirs_from(path)
    for text in [*AWKWARD, small.CORPUS]:
        assert_same(ours, theirs, text)


@pytest.mark.parametrize("name", small.SENTENCEPIECE)
def test_trained_by_sentencepiece(name, made):
    path = made / f"{name}.model"
    ours, theirs = compare.load_quietly(path), sentencepiece.SentencePieceProcessor(str(path))

    def check(text):
        assert ids(ours, text) == theirs.encode(text), repr(text)

    def check_decoding(some_ids):
        assert ours.decode(some_ids, skip_special_tokens=True) == theirs.decode(some_ids)

    for text in [*AWKWARD, small.CORPUS, "a<sep>b <ctl> singing ①"]:
        check(text)
        check_decoding(theirs.encode(text))
    given(any_text)(check)()
    given(st.lists(st.integers(6, theirs.vocab_size() - 1)))(check_decoding)()


@pytest.mark.parametrize("name", [*splits.BY_NAME, r"\p{L}++|\d{1,2}+|\s+$"])
def test_rank_file_with_a_chosen_pattern(name, made):
    ours = compare.load_quietly(made / "small.tiktoken", pattern=name)
    theirs = tiktoken.Encoding(
        "small",
        pat_str=splits.BY_NAME.get(name, name),
        mergeable_ranks=small.ranks(made),
        special_tokens={},
    )
    for text in [*AWKWARD, small.CORPUS, *compare.samples(any_text, 50)]:
        assert ids(ours, text) == theirs.encode_ordinary(text), repr(text)

from dataclasses import replace

import pytest

import tokviz
from tests.support import compare, data
from tests.support.compare import added, bpe
from tokviz.engine.compare.id_review import review_ids
from tokviz.engine.corpus.id_lists import parse_ids
from tokviz.engine.vocabulary.lineage import trace_lineage
from tokviz.engine.vocabulary.search import Query, index_vocabulary
from tokviz.report.tables import listed

TOKENS = ["a", "b", "c", "ab", "bc", "abc", " ab", "AB", "я", "<0xE2>"]


@pytest.fixture(scope="module")
def tokenizer():
    document = bpe(TOKENS, ["b c", "a b", "ab c"], byte_fallback=True)
    return compare.both(document | {"added_tokens": [added(10, "<s>", special=True)]})[0]._inner


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        (Query("ab"), [3, 5, 6]),
        (Query("0xE2"), [9]),
        (Query("^.b$", "regex"), [3]),
        (Query("^(a|b)+$", "regex"), [0, 1, 3]),
        (Query("1, 7-8", "id"), [1, 7, 8]),
        (Query("D1 8F", "bytes"), [8]),
        (Query(kind="special"), [10]),
        (Query(kind="byte"), [9]),
        (Query(script="Cyrillic"), [8]),
        (Query(shortest=3, longest=3, kind="ordinary"), [5, 6]),
        (Query(partial=True), [9]),
    ],
)
def test_queries(query, ids, tokenizer):
    index = index_vocabulary(tokenizer)
    assert index.ids[index.matching(query)].tolist() == ids


@pytest.mark.parametrize("query", [Query("(", "regex"), Query("x", "id"), Query("F", "bytes")])
def test_bad_queries_are_explained(query, tokenizer):
    with pytest.raises(tokviz.TokvizError):
        index_vocabulary(tokenizer).matching(query)


def test_relatives(tokenizer):
    lineage = trace_lineage(tokenizer)
    assert (lineage.parents(3), lineage.children(1)) == ([0, 1], [3, 4])
    assert lineage.unreachable.tolist() == [5, 6, 7]  # `b c` always comes before `a b`
    assert index_vocabulary(tokenizer).twins(3) == [6, 7]


@pytest.mark.usefixtures("real")
def test_gpt2_lacks_only_the_bytes_that_utf8_never_has():
    gpt2 = data.load("hf/gpt2")
    unreachable = {gpt2.decode_bytes([i]) for i in trace_lineage(gpt2._inner).unreachable}
    assert unreachable == {bytes([byte]) for byte in (0xC0, 0xC1, *range(0xF5, 0x100))}


@pytest.mark.parametrize(
    "pasted",
    [
        *(
            "[1, -100, 2]",
            "1 -100 2",
            "1\r\n-100\r\n2\r\n",
            "tensor([[1, -100,\n 2]], device='cuda:0')",
        ),
        *(
            "array([1, -100, 2], dtype=int32)",
            "{'input_ids': [[1, -100, 2]], 'attention_mask': [[1]]}",
        ),
    ],
)
def test_ids_from_logs(pasted):
    assert parse_ids(pasted) == [1, -100, 2]


def test_review_of_ids(tokenizer):
    report = review_ids(tokviz.load()._inner, [-100, *b"the", 99_999, *b"!"])
    assert (report.text, report.ignored, report.invalid) == ("the!", [0], [4])
    assert report.differing >= {1, 2}
    assert 5 not in report.differing


def test_copied_tokens_stay_text():
    assert listed(["=1+1", 'a,"b'], "token", "CSV") == 'token\r\n\'=1+1\r\n"a,""b"\r\n'
    assert listed(["é'"], "token", "Python list") == '["é\'"]'


@pytest.mark.parametrize("name", ["bytes.json", "suffix.json", "llama.model", "small.tiktoken"])
@pytest.mark.parametrize("looks_up", [False, True])
def test_leaving_the_merges_out_finds_the_same_unreachable_tokens(name, looks_up, made):
    tokenizer = compare.load_quietly(made / name)._inner
    some = {i: i for i in tokenizer.model.vocab.spellings if i < 400 or i % 7}
    model = replace(tokenizer.bpe.with_only(some), ignore_merges=looks_up)
    whole, quick = (
        trace_lineage(replace(tokenizer, model=model), find_merges=each) for each in (True, False)
    )
    assert len(whole.unmerged) > 0
    for kind in ("unreachable", "broken_up", "unmerged"):
        assert getattr(quick, kind).tolist() == getattr(whole, kind).tolist()

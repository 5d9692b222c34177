import json

import pytest
from hypothesis import given

import tokviz
from tests.support import compare, data
from tests.support.compare import both, bpe
from tests.support.texts import any_text
from tokviz.engine.compare.alignment import align
from tokviz.engine.compare.difference_search import search_difference
from tokviz.engine.compare.overlap import overlap
from tokviz.engine.corpus.corpus import Corpus
from tokviz.report.differences import setup_differences


def search(first, second, *texts, **options):
    return search_difference(first._inner, second._inner, Corpus(texts), **options)


@pytest.mark.usefixtures("real")
def test_gpt2_and_r50k_are_the_same():
    found = search(data.load("hf/gpt2"), data.load("tiktoken/r50k_base.tiktoken"))
    assert (found.differences, found.characters > 400_000) == ((), True)


@pytest.mark.usefixtures("real")
def test_qwen_without_its_normalizer():
    document = json.loads(data.read("hf/qwen2.5/tokenizer.json")) | {"normalizer": None}
    found = search(data.load("hf/qwen2.5"), both(document)[0], thorough=False).shortest
    assert (len(found.example) <= 2, found.stage) == (True, "normalizer")


@pytest.mark.parametrize(
    ("stage", "change"),
    [
        ("matching of added tokens", {"added_tokens": []}),
        ("normalizer", {"normalizer": {"type": "NFKC"}}),
        (
            "pre-tokenizer",
            {
                "pre_tokenizer": {
                    "type": "ByteLevel",
                    "add_prefix_space": True,
                    "trim_offsets": True,
                }
            },
        ),
        (
            "post-processor",
            {"post_processor": {"type": "BertProcessing", "sep": ["!", 1], "cls": ["!", 1]}},
        ),
        ("model", {}),
    ],
)
def test_the_first_stage_that_differs_is_named(stage, change, made):
    document = json.loads((made / "bytes.json").read_bytes())
    merges = document["model"]["merges"][: -1 if stage == "model" else None]
    pair = (
        both(document),
        both(document | change | {"model": document["model"] | {"merges": merges}}),
    )
    found = search(pair[0][0], pair[1][0]).shortest
    assert found.stage == stage
    assert list(found.ids) == [theirs.encode(found.example).ids for _, theirs in pair]
    assert found.ids[0] != found.ids[1]


def test_a_corpus_finds_what_the_probes_miss(made):
    document = json.loads((made / "bytes.json").read_bytes())
    rare = {"type": "Replace", "pattern": {"String": "zqxj"}, "content": ""}
    pair = both(document)[0], both(document | {"normalizer": rare})[0]
    assert not search(*pair).differences
    assert search(*pair, "one\nand a zqxj here\n").shortest.example == "zqxj"


def test_overlap():
    first = both(bpe(["a", "b", "▁c", "d"]))[0]
    second = both(bpe(["a", " c", "e"]) | {"normalizer": {"type": "NFC"}})[0]
    found = overlap(first._inner, second._inner)
    groups = {key: rows.tolist() for key, rows in found.groups.items()}
    assert groups["shared"] == [[0, 0]]  # with no mark for spaces in use, `▁` is only a character
    spaced = both(bpe(["a", "b", "▁c", "▁"]))[0]
    groups = {
        key: rows.tolist() for key, rows in overlap(spaced._inner, second._inner).groups.items()
    }
    assert groups == {
        "shared": [[0, 0], [2, 1]],
        "first": [[1, -1], [3, -1]],
        "second": [[-1, 2]],
        "moved": [[2, 1]],
    }
    assert "NFC" in setup_differences(first._inner, second._inner)["Normalizer"]


def test_a_space_and_its_fallback_byte_are_two_tokens():
    tokenizer = both(bpe(["a", "▁", "▁a", "<0x20>", "<0x61>"], byte_fallback=True))[0]._inner
    assert len(overlap(tokenizer, tokenizer).groups["shared"]) == 5


def test_alignment_marks_where_boundaries_differ():
    pair = [both(bpe(["a", "b", "c", "ab", "bc"], [merge]))[0]._inner for merge in ("a b", "b c")]
    found = align(pair, "cabcc", "parse")
    assert (found.edges.tolist(), found.differs.tolist()) == ([0, 1, 4, 5], [False, True, False])


def test_alignment_loses_no_token(made):
    tokenizers = [
        tokviz.load(made / name) for name in ("bytes.json", "wordpiece.json", "llama.model")
    ]

    @given(any_text.filter(bool))
    def check(text):
        found = align([each._inner for each in tokenizers], text, "parse")
        for lane, each in enumerate(tokenizers):
            ids = [i for segment in range(len(found)) for i in found.ids_in(lane, segment)]
            assert ids == compare.ids(each, text, "parse")

    check()


def test_alignment_marks_other_ids_within_the_same_boundaries():
    document = bpe(["a", "A", "b"])
    pair = both(document)[0], both(document | {"normalizer": {"type": "Lowercase"}})[0]
    found = align([each._inner for each in pair], "bAa", "parse")
    assert found.differs.tolist() == [False, True, False]


def test_one_cause_that_changes_all_text_is_one_kind(made):
    document = json.loads((made / "bytes.json").read_bytes())
    spaced = document | {"pre_tokenizer": document["pre_tokenizer"] | {"add_prefix_space": True}}
    found = search(both(document)[0], both(spaced)[0])
    assert [(each.stage, each.kind) for each in found.differences if len(each.example) == 1] == [
        ("pre-tokenizer", "almost any text")
    ]

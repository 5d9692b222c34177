"""Every published vocabulary gives its own library's ids."""

import base64
import json

import pytest
import sentencepiece
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from tiktoken_ext import openai_public

import tokviz
from tests.support import compare, data
from tests.support.compare import assert_same, ids
from tests.support.kernel import with_kernel
from tests.support.texts import AWKWARD, any_text, from_vocabulary

pytestmark = pytest.mark.usefixtures("real")


@pytest.fixture(params=["kernel", pytest.param("plain loop", marks=pytest.mark.slow)])
def check_everywhere(request):
    """Short texts go through the plain loop, and the 33 translations through either."""

    def run(tokenizer, check):
        for text in AWKWARD:
            check(text)
        given(st.one_of(any_text, from_vocabulary(tokenizer)))(lambda text: check(text))()
        if request.param == "kernel":
            with_kernel(tokenizer._inner)
        for text in data.udhr():
            check(text)

    return run


@pytest.mark.parametrize("name", data.HF)
def test_tokenizer_json(name, real, tmp_path, check_everywhere):
    path = tmp_path / "alone.json"  # without the configs, which tokenizers does not read
    path.write_bytes((real / "hf" / name / "tokenizer.json").read_bytes())
    ours, theirs = tokviz.load(path), compare.theirs_from(path)
    assert ours.vocab_size == theirs.get_vocab_size()
    check_everywhere(ours, lambda text: assert_same(ours, theirs, text))
    for text, pair in zip(AWKWARD, AWKWARD[::-1], strict=True):
        assert_same(ours, theirs, text, pair)
        assert_same(ours, theirs, text, add=False, specials="plain")


@pytest.mark.parametrize("name", data.HF_V2)
def test_version_2(name, real):
    ours = data.load(f"hf-v2/{name}.json")
    with_kernel(ours._inner)  # the plain loop is checked above, on the same models
    texts = [*AWKWARD, *data.udhr(), *compare.samples(any_text | from_vocabulary(ours), 200)]
    expected = compare.ids_by_tokenizers_1(real / "hf-v2" / f"{name}.json", texts)
    for text, their_ids in zip(texts, expected, strict=True):
        assert ours.encode(text).ids.tolist() == their_ids, repr(text[:200])


def _ranks(path):
    rows = map(bytes.split, path.read_bytes().splitlines())
    return {base64.b64decode(token): int(rank) for token, rank in rows}


def _against_tiktoken(ours, theirs):
    def check(text):
        expected = theirs.encode_ordinary(text)
        assert ids(ours, text) == expected, repr(text[:200])
        assert ours.decode_bytes(expected) == theirs.decode_bytes(expected)

    return check


@pytest.mark.parametrize("name", ["r50k_base", "p50k_base", "cl100k_base", "o200k_base"])
def test_openai_rank_files(name, real, monkeypatch, check_everywhere):
    path = real / "tiktoken" / data.RANK_FILES[name]
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: _ranks(path))
    theirs, ours = tiktoken.Encoding(**getattr(openai_public, name)()), tokviz.load(path)
    check_everywhere(ours, _against_tiktoken(ours, theirs))
    text = "a <|endoftext|> b<|fim_prefix|><|endofprompt|>  " + " x ".join(
        theirs.special_tokens_set
    )
    assert ids(ours, text, "parse") == theirs.encode(text, allowed_special="all")


@pytest.mark.parametrize(("name", "twin"), [("llama3", "llama3"), ("qwen", "qwen2.5")])
def test_makers_rank_files(name, twin, real, check_everywhere):
    path = real / "tiktoken" / data.RANK_FILES[name]
    document = json.loads(data.read(f"hf/{twin}/tokenizer.json"))
    pattern = document["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    ours = tokviz.load(path)
    theirs = tiktoken.Encoding(
        name, pat_str=pattern, mergeable_ranks=_ranks(path), special_tokens={}
    )
    check_everywhere(ours, _against_tiktoken(ours, theirs))
    for token in document["added_tokens"][:3]:
        assert ids(ours, token["content"], "parse") == [token["id"]]


def test_tekken(check_everywhere):
    document = json.loads(data.read("tekken/tekken.json"))
    config = document["config"]
    offset = config["default_num_special_tokens"]
    entries = document["vocab"][: config["default_vocab_size"] - offset]
    ranks = {base64.b64decode(entry["token_bytes"]): entry["rank"] + offset for entry in entries}
    theirs = tiktoken.Encoding(
        "t", pat_str=config["pattern"], mergeable_ranks=ranks, special_tokens={}
    )
    ours = data.load("tekken/tekken.json")
    assert ours.vocab_size == config["default_vocab_size"]
    check_everywhere(ours, _against_tiktoken(ours, theirs))


@pytest.mark.parametrize("name", data.SENTENCEPIECE)
def test_sentencepiece(name, real, check_everywhere):
    path = real / "sentencepiece" / f"{name}.model"
    ours, theirs = tokviz.load(path), sentencepiece.SentencePieceProcessor(str(path))
    assert ours.vocab_size == theirs.vocab_size()

    def check(text):
        expected = theirs.encode(text)
        assert ids(ours, text) == expected, repr(text[:200])
        assert ours.decode(expected, skip_special_tokens=True) == theirs.decode(expected)

    check_everywhere(ours, check)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        *((f"gguf/ggml-vocab-{name}.gguf", name) for name in data.GGUF),
        ("hf/llama3", "llama-bpe"),
        ("hf/qwen2.5", "qwen2"),
    ],
)
def test_llama_cpp_cases(source, name):
    cases = data.read(f"gguf/ggml-vocab-{name}.gguf.inp").split("\n__ggml_vocab_test__\n")[:-1]
    lines = data.read(f"gguf/ggml-vocab-{name}.gguf.out").split("\n")[:-1]
    assert len(cases) > 40
    for case, line in zip(cases, lines, strict=True):
        assert ids(data.load(source), case) == list(map(int, line.split())), repr(case)


@pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
@pytest.mark.parametrize("name", ["wikibpe", "toktkn"])
def test_pair_files_merge_in_rank_order(name):
    document = json.loads(data.read(f"pairs/{name}.json"))
    rows = document.get("encoder") or [(pair, int(key)) for key, pair in document.items()]
    merges = {tuple(map(int, pair)): (int(result), int(result)) for pair, result in rows}
    ours = data.load(f"pairs/{name}.json")
    for text in [*AWKWARD, *(text[:300] for text in data.udhr())]:
        assert ids(ours, text) == compare.naive_bpe(text.encode(), merges), repr(text)
        if text.isascii() or name == "wikibpe":
            assert ours.decode(ids(ours, text)) == text

"""GGUF headers. Expected values follow llama.cpp's source, and its output where that is said."""

import pytest
import tokenizers

import tokviz
from tests.support import gguf
from tokviz import TokvizError
from tokviz.engine.formats.read import gguf_splits
from tokviz.engine.formats.read.detect import takes_pattern
from tokviz.engine.formats.read.gguf import pre_tokenizer_gap
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level
from tokviz.engine.sources.locating import locate


@pytest.fixture
def opened(tmp_path):
    def write_and_open(**header):
        header = {"model": "gpt2", "tokens": ["a", "b", "ab"], "merges": ["a b"]} | header
        given = {key: value for key, value in header.items() if value is not None}
        return locate(gguf.write(tmp_path / "model.gguf", **given)).open()

    return write_and_open


def test_every_pattern_can_be_run():
    for source in {source for group in gguf_splits.PATTERNS.values() for source in group}:
        Pattern(source).validate()


@pytest.mark.parametrize(
    ("pre", "pieces"),
    [
        ("kimi-k2", ["中文", "Hello", "World's", " ", "123", "4"]),
        ("seed-coder", ["a", ".", "\n", "1", "2"]),
        ("exaone-moe", ["two words", "./", " ", "1"]),
        ("tiny_aya", ["1", "234", "567", " ok"]),
        ("superbpe", ["by the way ", "12", "345"]),
        ("jais-2", ["a", "    ", " ", " b"]),
        ("chameleon", ["a", "    ", "  ", "1", "!", "!"]),
    ],
)
def test_a_name_gives_its_pieces(pre, pieces, opened):
    found = ["".join(pieces)]
    for stage in opened(pre=pre).pre_tokenizers:
        for step in stage.steps:
            found = step.apply_to_all(found)
    assert [byte_level.unspell(piece).decode() for piece in found if piece] == pieces


@pytest.mark.parametrize(
    ("pre", "gap"),
    [(None, "missing"), ("default", "default"), ("future-9", "unknown"), ("kimi-k2", None)],
)
def test_whose_gap_a_doubtful_pattern_is(pre, gap, opened):
    assert pre_tokenizer_gap(opened(pre=pre)) == gap


def test_a_pattern_can_be_chosen_for_bytes_whatever_the_file_names(opened):
    assert takes_pattern(opened(pre="kimi-k2"))
    assert not takes_pattern(opened(model="llama"))


def test_says_where_llama_cpp_approximates(opened):
    for pre in ("gpt-4o", "llama4", "tekken"):
        assert "llama.cpp only approximates" in opened(pre=pre).meta.notes[0]
    assert not opened(pre="llama-bpe").meta.notes


def test_a_pipeline_that_no_pattern_gives_is_refused(opened):
    with pytest.raises(tokviz.TokvizError, match="'mmbert' is not supported"):
        opened(pre="mmbert")


def test_gemma_4_starts_with_its_token_whatever_the_file_says(opened):
    tokens = ["a", "b", "ab", "<bos>"]
    gemma = opened(model="gemma4", tokens=tokens, bos_token_id=3, add_bos_token=False)
    assert list(gemma.encode("ab").ids) == [3, 2]


def test_scores_may_be_whole_numbers(opened):
    tokens = ["<unk>", "<s>", "</s>", "a", "b", "c", "ab", "bc"]
    llama = opened(model="llama", tokens=tokens, scores=[0] * 6 + [-2, -1], add_space_prefix=False)
    assert list(llama.encode("abc").ids) == [1, 3, 7]


def test_only_kimi_may_lack_merges(opened):
    kimi = opened(pre="kimi-k2", merges=None)
    assert list(kimi.encode("ab").ids) == [0, 1]
    assert "no merges" in kimi.meta.notes[0]
    with pytest.raises(TokvizError, match="merges should be a list"):
        opened(pre="qwen2", merges=None)


@pytest.mark.parametrize(
    ("stopping", "others"),
    [
        (["<|end|>", "<|im_end|>", "<|fim_pad|>"], ["<|fim_prefix|>", "<|user|>"]),
        (["<|return|>", "<|call|>"], ["<|end|>"]),
        (["<turn|>", "<|tool_response>"], ["</s>"]),
    ],
)
def test_generation_also_stops_by_spelling(stopping, others, opened):
    tokenizer = opened(pre="gpt-2", tokens=["a", "b", "ab", *stopping, *others], eos_token_id=1)
    assert tokenizer.meta.stop_ids[0] == 1
    assert {tokenizer.spell(i) for i in tokenizer.meta.stop_ids[1:]} == set(stopping)
    assert list(tokenizer.encode(stopping[0]).ids) == [3]


def test_bert_keeps_only_the_initials_of_hangul_and_so_does_its_export(real):
    bert = locate(real / "gguf/ggml-vocab-bert-bge.gguf").open()
    exported = tokenizers.Tokenizer.from_str(tokenizer_json_writer.write(bert).decode())
    expected = [101, 1469, 29991, 102]  # from llama-tokenize, build 9222
    assert list(bert.encode("한국").ids) == exported.encode("한국").ids == expected

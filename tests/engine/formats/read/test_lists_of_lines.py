"""Merges, ranks and `vocab.txt`, where a line end or a lost line changes the ids."""

import itertools
import shutil

import pytest
import tokenizers

from tests.support import small
from tokviz import TokvizError
from tokviz.engine.formats.read.detect import takes_pattern
from tokviz.engine.sources.locating import locate


def opened(path):
    return locate(path).open()


def ids(path):
    return list(opened(path).encode(small.CORPUS).ids)


def with_line_ends(content, ends):
    return b"".join(
        line + end for line, end in zip(content.split(b"\n")[:-1], itertools.cycle(ends))
    )


@pytest.fixture
def merges(made, tmp_path):
    shutil.copytree(made / "bytes-files", tmp_path, dirs_exist_ok=True)
    return tmp_path / "merges.txt"


@pytest.mark.parametrize(
    "ends",
    [[b"\r"], [b"\n", b"\n", b"\r\n"], [b"\n", b"\r\n", b"\r"], [b"\r\r\n"], [b" \n"], [b"\n\n"]],
)
def test_merges_with_any_line_ends(ends, merges):
    expected = ids(merges.parent)
    merges.write_bytes(with_line_ends(merges.read_bytes(), ends))
    assert ids(merges.parent) == ids(merges) == expected


@pytest.mark.parametrize("ends", [[b"\r"], [b"\n", b"\n", b"\r\n"]])
@pytest.mark.parametrize("name", ["small.tiktoken", "wordpiece-files/vocab.txt"])
def test_other_lists_with_any_line_ends(name, ends, made, tmp_path):
    copy = tmp_path / (made / name).name
    copy.write_bytes(with_line_ends((made / name).read_bytes(), ends))
    assert ids(copy) == ids(made / name)


@pytest.mark.parametrize("content", ["", "\n", "#version: 0.2\n"])
def test_no_merges_for_a_vocabulary_that_needs_them(content, merges):
    merges.write_text(content)
    with pytest.raises(TokvizError, match=r"merges\.txt: it holds no merges"):
        opened(merges.parent)


def test_no_merges_for_a_vocabulary_that_needs_none(tmp_path):
    tokenizers.models.BPE({"a": 0, "b": 1, "Ġ": 2}, []).save(str(tmp_path))
    assert list(opened(tmp_path).encode("a b").ids) == [0, 2, 1]


def test_merges_that_end_early_are_noticed(merges):
    assert not opened(merges).meta.notes
    lines = merges.read_bytes().split(b"\n")
    merges.write_bytes(b"\n".join(lines[: len(lines) // 2]))
    assert "may be cut off" in opened(merges).meta.notes[0]


def test_a_bad_merge_after_blank_lines_has_its_own_line_number(merges):
    merges.write_text("#version: 0.2\n\n\nt h e\n")
    with pytest.raises(TokvizError, match="line 4"):
        opened(merges.parent)


def test_a_repeated_rank_is_refused_with_both_lines(tmp_path):
    (tmp_path / "a.tiktoken").write_text("IQ== 0\nIg== 1\nIw== 0\n")
    with pytest.raises(TokvizError, match="rank 0, on line 1 and line 3"):
        opened(tmp_path / "a.tiktoken")


def test_a_published_rank_file_is_known_in_spite_of_stray_spaces(real, tmp_path):
    content = (real / "tiktoken/r50k_base.tiktoken").read_bytes()
    (tmp_path / "a.tiktoken").write_bytes(b"\n" + content.replace(b"\n", b" \n"))
    assert opened(tmp_path / "a.tiktoken").token_to_id("<|endoftext|>") == 50256


@pytest.mark.parametrize("content", [b"[UNK]\n\na\n", b"[UNK]\na\rb\nc\nd\n"])
def test_a_stray_line_end_in_vocab_txt_is_named(content, tmp_path):
    (tmp_path / "vocab.txt").write_bytes(content)
    assert opened(tmp_path).meta.notes[0].startswith("Line 2")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("vocab.json", '```json\n{"a":0}\n```', "code fence"),
        ("vocab.json", '[\n"<unk>",\n"a"\n]', "JSON list"),
        ("spiece.vocab", "<unk>\t0\na\t-2.5\n", r"Open the \.model file"),
    ],
)
def test_look_alikes_are_not_read_as_vocab_txt(name, content, words, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(TokvizError, match=words):
        opened(tmp_path / name)


def test_a_space_after_minbpes_pattern_is_not_part_of_it(tmp_path):
    (tmp_path / "a.model").write_text("minbpe v1 \n\\w+ \n0 \n97 98 \n")
    assert list(opened(tmp_path / "a.model").encode("ab").ids) == [256]


@pytest.mark.parametrize(
    ("content", "takes"),
    [('{"256": [97, 98]}', True), ("minbpe v1\n\n0\n", True), ("minbpe v1\n\\w+\n0\n", False)],
)
def test_a_file_that_holds_no_pattern_takes_one(content, takes, tmp_path):
    (tmp_path / "file").write_text(content)
    assert takes_pattern(opened(tmp_path / "file")) == takes

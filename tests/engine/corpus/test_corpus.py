"""Streaming a corpus gives what reading it whole would."""

import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import compare, small
from tests.support.texts import any_text
from tokviz.engine.corpus import data_files
from tokviz.engine.corpus.corpus import Corpus, CorpusReader
from tokviz.engine.encoding.piece_counts import count_pieces
from tokviz.engine.encoding.segments import segments_of
from tokviz.engine.patterns import splits

TEXT = "café\r\n語 😎\u2028 end\r\n" * 40


@pytest.fixture(autouse=True)
def tiny_chunks(monkeypatch):
    monkeypatch.setattr(data_files, "_BLOCK_BYTES", 256)


def read(*sources, field=None):
    reader = CorpusReader(Corpus(list(sources), field))
    return ["".join(chunks) for _, chunks in reader.texts()], " ".join(reader.notes)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_text_comes_exactly(encoding, zipped, tmp_path):
    content = TEXT.encode(encoding)
    (tmp_path / "a").write_bytes(gzip.compress(content) if zipped else content)
    assert read(tmp_path / "a")[0] == [TEXT]


@pytest.mark.parametrize("text", ["é\0\nand a second line\n", "a\0", "words " * 20 + "\0"])
def test_a_stray_nul_does_not_make_it_utf_16(text, tmp_path):
    (tmp_path / "a").write_bytes(text.encode())
    assert read(tmp_path / "a") == ([text], "")


def test_json_lines(tmp_path):
    records = [{"text": TEXT, "meta": {"title": "one"}}, {"text": "b", "meta": {"title": "two"}}]
    content = "\r\n\r\n".join(json.dumps(each, ensure_ascii=False) for each in records)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(content.encode()))
    assert read(tmp_path)[0] == [TEXT, "b"]
    assert read(tmp_path, field="meta.title")[0] == ["one", "two"]
    with pytest.raises(tokviz.TokvizError, match=r"a.jsonl.gz: .*'body'.*'text', 'meta.title'"):
        read(tmp_path, field="body")


def test_folder_skips_and_lists_what_is_not_text(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.txt").write_text("b")
    (tmp_path / ".hidden").write_text("hidden")
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    texts, notes = read(tmp_path)
    assert texts == ["b"]
    assert "a.png" in notes
    with pytest.raises(tokviz.TokvizError, match=r"a\.png.*not text"):
        read(tmp_path / "a.png")


def test_damage_further_on(tmp_path):
    (tmp_path / "a").write_bytes("finé ".encode() * 100 + b"\xff end")
    texts, notes = read(tmp_path / "a")
    assert texts == ["finé " * 100 + "\ufffd end"]
    assert "U+FFFD" in notes
    (tmp_path / "b.gz").write_bytes(gzip.compress(small.CORPUS.encode())[:-99])
    (text,), notes = read(tmp_path / "b.gz")
    assert text and small.CORPUS.startswith(text)
    assert "Not read to the end: b.gz (the gzip data is cut off" in notes
    (tmp_path / "b.gz").write_bytes(gzip.compress(small.CORPUS.encode())[:40])
    with pytest.raises(tokviz.TokvizError, match=r"b\.gz.*cut off"):
        read(tmp_path / "b.gz")


@pytest.mark.parametrize("name", [*splits.BY_NAME, "none", "wordpiece.json", "llama.model"])
def test_counted_pieces_equal_a_plain_split(name, made):
    if "." in name:
        tokenizer = tokviz.load(made / name)._inner
    else:
        tokenizer = compare.load_quietly(made / "small.tiktoken", pattern=name)._inner
        tokenizer = tokenizer.with_special_tokens(["<s>"])

    @given(st.lists(any_text, max_size=5))
    def check(chunks):
        counts = count_pieces(tokenizer, segments_of(tokenizer, chunks, 3))
        pieces = tokenizer.split("".join(chunks))
        assert counts.pieces == Counter(filter(None, pieces.texts))
        assert counts.added_tokens == len(pieces.found)

    check()

"""The same records give the same texts in every form, and whatever is left out is named."""

import gzip
import io
import json
import os
import py_compile
import struct
import tarfile
import threading
import zipfile

import pytest

import tokviz
from tests.support.containers import NESTING, PACKERS, WRITERS, json_lines
from tokviz.engine.corpus import data_files
from tokviz.engine.corpus.corpus import Corpus, CorpusReader
from tokviz.engine.corpus.preview import field_names, is_data
from tokviz.engine.files.decoding import decode_text

RUSSIAN = "Все люди рождаются свободными и равными в своем достоинстве и правах. "
TEXTS = [f'{RUSSIAN}"{n}",\tа; б\r\n\\u0041\u2028😎 ' for n in range(150)]
RECORDS = [{"id": n, "url": f"https://a.example/{n}", "text": t} for n, t in enumerate(TEXTS)]
PACKAGE = {"name": "left-pad", "description": "Pads a string", "files": [{"a": "b c"}] * 3}


def read(*sources, **options):
    reader = CorpusReader(Corpus(list(sources), **options))
    return ["".join(chunks) for _, chunks in reader.texts()], " ".join(reader.notes)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(data_files, "_BLOCK_BYTES", 2001)


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("form", WRITERS)
def test_every_form_under_any_name(form, packing, saved, small_blocks):
    content = PACKERS[packing](WRITERS[form](RECORDS))
    for name in ("data", "ru.json", "RU.JSONL.GZ", "ru.txt", "ru.csv"):
        assert read(saved(content, name)) == (
            TEXTS,
            f"Took the text from the field 'text' of {name}.",
        )


@pytest.mark.parametrize("packing", PACKERS)
def test_packed_files_that_were_joined(packing, saved):
    first, second = (PACKERS[packing](json_lines(part)) for part in (RECORDS[:9], RECORDS[9:]))
    assert read(saved(first + second))[0] == TEXTS
    if packing == "xz":  # its format allows zeros between the streams
        assert read(saved(first + bytes(20_000) + second + bytes(4)))[0] == TEXTS
    if packing in ("gzip", "xz", "bz2"):
        texts, notes = read(saved(first + b"?" + second[1:]))
        assert texts == TEXTS[:9]
        assert "cut off or garbled" in notes


@pytest.mark.parametrize("header", ["id,text", '"id","text"'])
def test_joined_tables_with_byte_order_marks(header, saved):
    texts, notes = read(saved(f"\ufeff{header}\r\n1,one\r\n" * 2, "a.csv"))
    assert texts == ["one", "one"]
    assert "line 3 repeats the header" in notes


def test_two_records_on_a_line_are_named(saved):
    texts, notes = read(
        saved('{"text": "a"}\n{"text": "b"}{"text": "c"}\n{"text": "d"}', "a.jsonl")
    )
    assert texts == ["a", "d"]
    assert "line 2 is not JSON: another record follows on the same line" in notes


@pytest.mark.parametrize("form", ["lines", "indented", "csv", "parquet"])
def test_a_pipe(form, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[WRITERS[form](RECORDS)])
    writer.start()
    assert read(pipe)[0] == TEXTS
    writer.join()


@pytest.mark.parametrize("form", ["lines", "array", "indented", "csv", "tsv"])
def test_a_first_record_longer_than_a_block(form, saved, small_blocks):
    texts = [RUSSIAN * 100, "a b", "c d"]
    assert read(saved(WRITERS[form]([{"id": 1, "text": each} for each in texts])))[0] == texts


@pytest.mark.parametrize("form", NESTING)
def test_nested_fields_and_messages(form, saved):
    messages = [{"role": "user", "content": "Hi there"}, {"role": "assistant", "content": "Да"}]
    path = saved(NESTING[form]([{"messages": messages, "meta": {"title": "One"}}] * 2))
    assert read(path)[0] == read(path, field="messages")[0] == ["Hi there", "Да"] * 2
    assert read(path, field="meta.title")[0] == ["One"] * 2
    assert read(path, field="messages.1.content")[0] == ["Да"] * 2
    assert field_names(Corpus([path])) == ["messages", "meta.title"]


@pytest.mark.parametrize(
    "record",
    [
        {"conversations": [{"from": "human", "value": "a b"}]},
        {"messages": [{"content": None}, {"content": [{"type": "text", "text": "a b"}]}]},
        [{"role": "user", "content": "a b"}],
        {"id": "x-1", "label": "good", "review": "a b"},
    ],
)
def test_obvious_fields(record, saved):
    assert read(saved(json_lines([record] * 2)))[0] == ["a b"] * 2


def test_fields_are_listed_where_none_is_obvious(saved, tmp_path):
    path = saved(json_lines([{"prompt": "a b", "completion": "c d"}] * 2))
    with pytest.raises(tokviz.TokvizError, match=r"data: .*'prompt', 'completion'\. Choose one"):
        read(path)
    saved("plain", "a.txt")
    texts, notes = read(tmp_path)
    assert texts == ["plain"]
    assert "Skipped 1 file: data" in notes and "'prompt', 'completion'" in notes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("package.json", json.dumps(PACKAGE, indent=2)),
        ("package.json", json.dumps(PACKAGE)),
        ("a.json", "[1, 2, 3]"),
        ("a.json", '{"data": [1, 2], "name": "a b"}'),
        ("a.txt", '["Well," she said, "no."]'),
        ("a.csv", "1,2\n3,4\n"),
        ("a.txt", "Hello, world\nGoodbye, moon\nYes, sir\nNo, madam\n"),
        ("a.md", "| text | id |\n|---|---|\n| a b | 1 |\n"),
        ("a.c", "int a;\nint b;\nint c;\nint d;\nint e;\n"),
        ("a.py", "import os,sys\nimport re,io\nx = 1\n"),
        ("a.txt", 'Like this:\n{"text": "a"}\nand so on.\n'),
        ("a.log", "\x1b[31mred\x1b[0m"),
        ("a.txt", "PAR1 and BZh are how they begin"),
    ],
)
def test_what_is_no_table_is_plain_text(name, content, saved, tmp_path):
    assert read(saved(content, name))[0] == read(tmp_path)[0] == [content]


@pytest.mark.parametrize(("fitting", "is_table"), [(10, False), (17, False), (18, True)])
def test_only_nine_lines_in_ten_make_a_file_of_another_name_a_table(fitting, is_table, saved):
    rows = [f"{n},some words of row {n}\n" for n in range(fitting)]
    content = "id,review\n" + "".join(rows) + "One, two, three, four.\n" * (20 - fitting)
    texts, _ = read(saved(content, "notes.txt"))
    assert texts == ([f"some words of row {n}" for n in range(fitting)] if is_table else [content])


@pytest.mark.parametrize("indent", [None, 1])
def test_records_inside_an_object_and_bare_strings(indent, saved, small_blocks):
    wrapped = {"version": float("nan"), "features": [{"name": "text"}], "data": RECORDS, "n": 150}
    texts, notes = read(saved(json.dumps(wrapped, indent=indent)))
    assert (texts, "only the records under 'data'" in notes) == (TEXTS, True)
    assert read(saved(json.dumps(TEXTS, indent=indent)))[0] == TEXTS


def test_a_record_with_a_list_is_no_wrapper(saved):
    record = {"data": [{"text": "inner"}], "review": "a b"}
    assert read(saved(json_lines([record] * 2)), field="review")[0] == ["a b"] * 2
    assert read(saved(json_lines([record] * 2)))[0] == ["a b"] * 2
    assert read(saved(json.dumps(record | {"text": "outer"})))[0] == ["outer"]
    assert read(saved(json.dumps(record)), field="data.text")[0] == ["inner"]


def test_columns_as_pandas_writes_them(saved):
    columns = {"id": dict(enumerate(range(150))), "text": dict(enumerate(TEXTS))}
    assert read(saved(json.dumps(columns)))[0] == TEXTS


@pytest.mark.parametrize("spell", [json.dumps, repr])
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_messages_spelled_out_in_a_cell(form, spell, saved):
    chats = [spell([{"role": "user", "content": text}]) for text in TEXTS]
    assert read(saved(WRITERS[form]([{"id": 1, "messages": c} for c in chats])))[0] == TEXTS
    assert read(saved(WRITERS[form]([{"id": 1, "text": c} for c in chats])))[0] == chats


def test_escapes_in_json_that_is_no_table_are_named(saved):
    assert "JSON escapes count as written" in read(saved(json.dumps({"title": RUSSIAN})))[1]


def test_a_git_lfs_pointer_is_no_text(saved):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
    with pytest.raises(tokviz.TokvizError, match="git lfs pull"):
        read(saved(pointer, "train.parquet"))


def test_raw(saved):
    content = json_lines(RECORDS)
    assert read(saved(gzip.compress(content)), raw=True) == ([content.decode()], "")


def test_bad_records_are_skipped_counted_and_named(saved):
    lines = [
        'xt": "cut"}',
        '{"text": "a"}',
        '{"text": null}',
        "null",
        '{"text": "\\ud800"}',
        '{"te',
    ]
    texts, notes = read(saved("\n".join(lines), "a.jsonl"))
    assert texts == ["a", "\ufffd"]
    assert "Skipped 4 records: a.jsonl line 1 is not JSON, a.jsonl line 3 has no text" in notes
    assert "U+FFFD in a.jsonl line 5" in notes
    texts, notes = read(saved('id,text\n1,a\n2,b,c\n3,"d"e\n4,f\n5,g\n', "a.csv"))
    assert texts == ["a", "f", "g"]
    assert "line 3 has 3 cells under 2 columns, a.csv line 4 has a quotation mark" in notes
    texts, notes = read(saved('[{"text": "a"}, null, {"text": "b"}, {"text": "c', "a.json"))
    assert texts == ["a", "b"]
    assert "record 2 is null" in notes and "from a.json record 4 on" in notes


def test_arrays_take_what_python_writes(saved):
    records = [{"text": "a \\ud800 NaN", "hash": 2**64, "score": float("nan")}, {"text": "\ud800b"}]
    for form in ("lines", "array", "jq"):
        assert read(saved(WRITERS[form](records)))[0] == ["a \\ud800 NaN", "\ufffdb"]


@pytest.mark.parametrize(
    "content",
    [
        "text\na b\nc\n",
        "sep=;\r\nid;text\r\n1;a b\r\n2;c\r\n",
        "My export,\n,\nid,text\n1,a b\n,\n2,c\n",
        "# Source: us\nid,review\n1,a b\n2,c\n",
        "Details,,Values\nid,kind,text\n1,x,a b\n2,y,c\n",
        ",kind,review\n0,text,a b\n1,text,c\n",
        ",Text\r0,a b\r1,c\r",
        "id, text\n1, a b\n2, c\n",
    ],
)
def test_csv_as_people_save_it(content, saved):
    assert read(saved(content, "a.csv"))[0] == ["a b", "c"]


def test_tsv_whose_quotes_are_characters(saved):
    texts = ['"Hi," she said', '"Yes"', 'a "b']
    assert read(saved("id\ttext\n" + "".join(f"1\t{each}\n" for each in texts)))[0] == texts


def test_archives_and_binary_files_are_named(saved, tmp_path):
    text = saved("plain words", "a.txt")
    with tarfile.open(tmp_path / "b.tar.gz", "w:gz") as archive:
        archive.add(text)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.write(text)
    paths = [text, tmp_path / "b.tar.gz", saved(packed.getvalue(), "c"), saved(bytes(999), "d")]
    expected = (["plain words"], "Skipped 3 files of binary data or archives: b.tar.gz, c, d.")
    assert read(tmp_path) == read(*paths) == expected
    with pytest.raises(tokviz.TokvizError, match=r"b\.tar\.gz.*unpack"):
        read(paths[1])
    with pytest.raises(tokviz.TokvizError, match="Parquet data is cut off"):
        read(saved(WRITERS["parquet"](RECORDS)[:-20]))


def test_a_long_zstd_window_is_named(saved):
    window_of_2_gb, block_of_one_byte = bytes([(31 - 10) << 3]), b"\x09\0\0a"
    with pytest.raises(tokviz.TokvizError, match="--long=31"):
        read(saved(b"\x28\xb5\x2f\xfd\0" + window_of_2_gb + block_of_one_byte))


def test_a_garbled_offset_in_arrow_is_no_crash(saved):
    content, offsets = WRITERS["arrow"]([{"text": "abc"}] * 2), struct.pack("<3i", 0, 3, 6)
    assert offsets in content
    with pytest.raises(tokviz.TokvizError, match="Arrow data is cut off or garbled"):
        read(saved(content.replace(offsets, struct.pack("<3i", 0, 2**30, 6))))


def test_binary_files_that_look_like_text(saved, tmp_path):
    py_compile.compile(saved("x = 1", "a.py"), tmp_path / "a.pyc")
    with tarfile.open(tmp_path / "b.tar", "w") as archive:
        archive.add(saved("plain words " * 100_000))
    for name in ("a.pyc", "b.tar"):
        with pytest.raises(tokviz.TokvizError, match="not text"):
            read(tmp_path / name)


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "shift_jis", "gb18030", "utf-16-be"])
def test_older_encodings_are_named_guesses(encoding):
    text = {
        "shift_jis": "すべての人間は、生まれながらにして自由である。",
        "gb18030": "人人生而自由，在尊严和权利上一律平等。",
    }
    text = text.get(encoding, RUSSIAN) * 5
    file = decode_text(text.encode(encoding), "a")
    assert (file.text, "a guess" in file.note) == (text, True)


def test_folders_of_the_hub_and_of_save_to_disk(saved, tmp_path):
    saved("---\nlicense: mit\n---\n# A card", "hub/README.md")
    saved(WRITERS["parquet"](RECORDS), "hub/data/train-00000-of-00001.parquet")
    saved('{"splits": ["train"]}', "disk/dataset_dict.json")
    saved('{"description": "Some words"}', "disk/train/dataset_info.json")
    saved('{"_data_files": [{"filename": "data-0.arrow"}]}', "disk/train/state.json")
    for name in ("data-0.arrow", "cache-1f.arrow"):
        saved(WRITERS["arrow"](RECORDS), f"disk/train/{name}")
    for folder, left_out in (("hub", "README.md"), ("disk", "cache-1f.arrow")):
        texts, notes = read(tmp_path / folder)
        assert texts == TEXTS
        assert left_out in notes


def test_links_are_followed_once(saved, tmp_path):
    saved("linked", "elsewhere/a.txt")
    folder = saved("own", "corpus/b.txt").parent
    for name, target in (("more", "../elsewhere"), ("loop", "."), ("gone", "nothing")):
        (folder / name).symlink_to(target)
    texts, notes = read(folder)
    assert texts == ["own", "linked"]
    assert "twice: loop/" in notes and "cannot be opened: gone" in notes


def test_gitignore(saved, tmp_path):
    (tmp_path / ".git").mkdir()
    saved("*.log\r\nbuild/\r\n/top.txt\r\n\\\r\n", ".gitignore")
    saved("!kept.log\n", "src/.gitignore")
    names = ["a.log", "top.txt", "build/a.txt", "src/b.log", "src/kept.log", "src/top.txt"]
    for name in names:
        saved(name, name)
    assert read(tmp_path)[0] == names
    texts, notes = read(tmp_path, gitignore=True)
    assert texts == read(tmp_path / "src", gitignore=True)[0] == ["src/kept.log", "src/top.txt"]
    assert notes == "Left out 4 paths that .gitignore names: a.log, top.txt, build/, src/b.log."


def test_encodings(saved, small_blocks):
    late = "plain words " * 1000 + RUSSIAN * 30
    assert read(saved(late)) == ([late], "")
    for valid in ("a" * 2000 + "é", "a" * 4001 + "é", "OTTO é", "# coding: koi8-r\n" + late):
        assert read(saved(valid)) == ([valid], "")
    assert decode_text((late * 30).encode(), "a").note is None
    texts, notes = read(saved(late.encode("cp1251")))
    assert texts == [late]
    assert "cp1251, which is a guess" in notes
    assert read(saved(RUSSIAN.encode("cp866")), encoding="cp866") == ([RUSSIAN], "")
    assert read(saved("~{<:Ky2;S{#,NpJ)l6HK!#~}")) == (["~{<:Ky2;S{#,NpJ)l6HK!#~}"], "")
    for name in ("base64", "nonsense"):
        with pytest.raises(tokviz.TokvizError, match=f"no text encoding called {name}"):
            read(saved("a"), encoding=name)


def test_damaged_unicode_is_replaced_and_said(saved, small_blocks):
    japanese = "すべての人間は、生まれながらにして自由である。" * 3
    file = decode_text(japanese.encode()[:-1], "a")
    assert (file.text, "U+FFFD" in file.note) == (japanese[:-1] + "\ufffd", True)
    assert decode_text(japanese.encode()[2:], "a").text == "\ufffd" + japanese[1:]
    for spoiled in (RUSSIAN * 50 + "\ud800 end", "a \ud800 end"):
        texts, notes = read(saved(spoiled.encode("utf-16", "surrogatepass")))
        assert (texts, "U+FFFD" in notes) == ([spoiled.replace("\ud800", "\ufffd")], True)


def test_data_is_told_from_tokenizers(saved, made, tmp_path):
    for form, write in WRITERS.items():
        assert is_data(saved(write(RECORDS), form))
    assert is_data(saved(gzip.compress(WRITERS["csv"](RECORDS))))
    assert is_data(saved('{"messages": [{"role": "user", "content": "a"}]}'))
    assert is_data(saved('{"broken', "a.jsonl"))
    assert is_data(tmp_path)
    assert not is_data(tmp_path / "missing")
    assert not [path for path in made.rglob("*") if is_data(path)]

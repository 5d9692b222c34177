"""One bad byte, line or quote costs that row alone, and records are never taken for plain text."""

import gzip
import json
import random
import struct
import zlib

import pyarrow
import pytest
from pyarrow import ipc, parquet

import tokviz
from tests.support.containers import PACKERS, WRITERS, json_lines
from tokviz.engine.corpus import data_files
from tokviz.engine.corpus.corpus import Corpus, CorpusReader
from tokviz.engine.corpus.records import RecordReader, records_from
from tokviz.engine.corpus.tables import base
from tokviz.engine.corpus.tables.cells import from_cell
from tokviz.engine.files.decoding import decode_text

RECORDS = [{"id": f"r{n}", "text": f"Посылка {n} пришла поздно"} for n in range(40)]
CHAT = [{"role": "user", "content": "Hi, it's me"}, {"role": "assistant", "content": "Hello"}]
TEXT_FORMS = ["lines", "array", "indented", "jq", "csv", "tsv"]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(params=[2**20, 701])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(data_files, "_BLOCK_BYTES", request.param)


def rows(path, **options):
    """Gives each row's fields, or its problem."""
    records = RecordReader(Corpus([path]), **options).records()
    return [each.problem or each.fields for each in records]


def texts(path, **options):
    return ["".join(chunks) for _, chunks in CorpusReader(Corpus([path], **options)).texts()]


def spoiled(records, **problems):
    return [problems.get(each["id"], each) for each in records]


# Bytes


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("words", ["Посылка", "Parcel"])
@pytest.mark.parametrize("place", [0, 7, 39])
def test_a_stray_byte_costs_its_row(form, words, place, saved, any_blocks):
    records = [{"id": f"r{n}", "text": f"{words} <{n}> came"} for n in range(40)]
    path = saved(WRITERS[form](records).replace(b"<%d>" % place, b"\x92"))
    assert rows(path) == spoiled(records, **{f"r{place}": "has bytes that are not utf-8"})
    assert texts(path) == [each["text"] for n, each in enumerate(records) if n != place]


def test_a_lone_row_in_another_encoding_decides_nothing(saved):
    lines = ['{"text": "café"}\n'.encode(), '{"text": "Посылка пришла поздно"}\n'.encode("cp1251")]
    assert rows(saved(b"".join(lines))) == [{"text": "café"}, "has bytes that are not utf-8"]


def test_a_stray_byte_long_before_any_other_character(saved, any_blocks):
    text = "plain words " * 200 + "Посылка пришла поздно"
    assert texts(saved(b"\x92" + text.encode())) == ["\ufffd" + text]
    assert decode_text("Посылка".encode() + b"\x92", "a").text == "Посылка\ufffd"


@pytest.mark.parametrize("code", ["<H", ">H", "<I", "<q"])
@pytest.mark.parametrize("count", [12, 60, 3000])
def test_an_array_of_ids_is_never_text(code, count, saved):
    chance = random.Random(count)
    ids = [chance.choice([11, 13, 198, 257, 262, chance.randrange(50257)]) for _ in range(count)]
    path = saved(b"".join(struct.pack(code, each) for each in ids), "ids.bin")
    for read in (rows, texts):
        with pytest.raises(tokviz.TokvizError, match="not text"):
            read(path)


def test_a_cut_off_file_gives_every_whole_row(saved):
    records = [{"text": f"row number {n}"} for n in range(60_000)]
    packed = gzip.compress(json_lines(records), 1)
    for cut in (packed[:5000], packed[:-500]):
        whole = zlib.decompressobj(31).decompress(cut).count(b"\n")
        *sound, last = rows(saved(cut))
        assert (sound, "gzip data is cut off" in last) == (records[:whole], True)


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("packing", ["gzip", "xz"])
def test_a_cut_off_file_of_any_form(form, packing, saved):
    *sound, last = rows(saved(PACKERS[packing](WRITERS[form](RECORDS))[:-50]))
    assert len(sound) > 10
    assert (sound, "cut off" in last) == (RECORDS[: len(sound)], True)


# JSON


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt", "a"])
@pytest.mark.parametrize(
    ("first", "cause"),
    [
        (json.dumps({"messages": CHAT}) + ",", "ends with a comma"),
        (repr({"messages": CHAT}), "single quotes"),
        ("# Exported on Monday, by hand", "comment"),
        ('{"messages": [', "is not JSON"),
    ],
)
def test_a_bad_first_line_costs_that_line(first, cause, name, saved):
    problem, *sound = rows(saved(first.encode() + b"\n" + json_lines(RECORDS[:3]), name))
    assert (cause in problem, sound) == (True, RECORDS[:3])


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
@pytest.mark.parametrize("spell", [repr, lambda each: json.dumps(each) + ","])
def test_lines_that_are_all_broken_are_no_plain_text(spell, name, saved):
    path = saved("\n".join(map(spell, RECORDS[:3])), name)
    assert ["is not JSON" in each for each in rows(path)] == [True] * 3
    with pytest.raises(tokviz.TokvizError, match=r"line 1 is not JSON.*--raw"):
        texts(path)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda records: {"version": 1, "data": records}])
@pytest.mark.parametrize("place", [0, 20, 39])
@pytest.mark.parametrize("mistake", ['a "quote', "\\x", '",', '" [[['])
def test_a_broken_record_in_an_array_costs_that_record(
    mistake, place, wrap, indent, saved, any_blocks
):
    text = json.dumps(wrap(RECORDS), indent=indent, ensure_ascii=False)
    path = saved(text.replace(f"ка {place} ", mistake))
    assert rows(path) == spoiled(RECORDS, **{f"r{place}": "is not JSON"})


@pytest.mark.parametrize("form", ["lines", "array", "indented", "jq"])
def test_a_markdown_fence_costs_no_record(form, saved):
    first, *sound, last = rows(saved(b"```json\n%s\n```\n" % WRITERS[form](RECORDS), "a.json"))
    assert ("fence" in first, sound, "fence" in last) == (True, RECORDS, True)


def test_commas_between_records(saved):
    text = '[{"text": "a"} {"text": "b"}, {"text": "c"},]'
    expected = ["is not followed by a comma", {"text": "b"}, "is followed by a stray comma"]
    assert rows(saved(text)) == expected


@pytest.mark.parametrize(("place", "sound", "broken"), [(0, '"r0",', '"r0"'), (7, '"r7":', '"r7:')])
def test_a_broken_record_under_its_id(place, sound, broken, saved):
    content = json.dumps({each["id"]: each for each in RECORDS}).replace(sound, broken)
    assert rows(saved(content)) == spoiled(RECORDS, **{f"r{place}": "is not JSON"})


def test_a_broken_object_among_others(saved):
    content = WRITERS["jq"](RECORDS).replace(b'"r0",', b'"r0"').replace(b'"r7",', b'"r7')
    assert rows(saved(content)) == spoiled(RECORDS, r0="is not JSON", r7="is not JSON")


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "shape",
    [
        {"train": RECORDS},
        {"train": RECORDS[:30], "about": ["a"], "test": RECORDS[30:]},
        {"reviews": RECORDS},
        {each["id"]: each for each in RECORDS},
        {"columns": ["id", "text"], "data": [list(each.values()) for each in RECORDS]},
        {key: {n: each[key] for n, each in enumerate(RECORDS)} for key in RECORDS[0]},
    ],
)
def test_records_in_an_object(shape, indent, saved):
    path = saved(json.dumps(shape, indent=indent))
    assert rows(path) == RECORDS
    assert texts(path) == [each["text"] for each in RECORDS]


def test_bare_strings_on_lines(saved):
    strings = [each["text"] for each in RECORDS]
    assert (
        texts(saved(json_lines(strings))) == texts(saved(json_lines(strings), "a.jsonl")) == strings
    )
    speech = '"Yes."\n"No."\n"Well, then."\n'
    assert texts(saved(speech, "a.txt")) == [speech]


def test_records_deep_in_a_document_are_not_counted_as_json(saved):
    path = saved(json.dumps({"export": {"items": RECORDS}}), "a.json")
    assert texts(path) == [each["text"] for each in RECORDS]
    with pytest.raises(tokviz.TokvizError, match=r"not JSON.*--raw"):
        texts(saved("reviews = " + json.dumps(RECORDS), "b.json"))


def test_records_without_text_are_not_counted_as_json(saved):
    with pytest.raises(tokviz.TokvizError, match="none of its fields holds text"):
        texts(saved(json_lines([{"input_ids": [1, 2]}] * 2)))


@pytest.mark.parametrize("form", ["lines", "array", "jq"])
@pytest.mark.parametrize(("depth", "is_read"), [(99, True), (100, False), (100_000, False)])
def test_the_limit_on_nesting(form, depth, is_read, saved):
    nested = b"[" * depth + b"]" * depth
    found = rows(saved(WRITERS[form](RECORDS[:3]).replace(b'"r1"', nested)))
    assert (found[0], found[2], len(found)) == (RECORDS[0], RECORDS[2], 3)
    assert (found[1] != "is nested beyond the limit of 100 levels") == is_read


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_the_limit_on_length(form, saved, any_blocks, monkeypatch):
    monkeypatch.setattr(base, "LONGEST_ROW", 3000)
    path = saved(WRITERS[form](RECORDS).replace(b"r30", b"x" * 20_000))
    assert rows(path) == spoiled(RECORDS, r30=base.TOO_LONG)


@pytest.mark.parametrize("form", ["lines", "array"])
def test_the_limit_on_values(form, saved, any_blocks, monkeypatch):
    monkeypatch.setattr(base, "MOST_MARKS", 3000)
    path = saved(WRITERS[form](RECORDS).replace(b'"r30"', b"[%s[]]" % (b"[]," * 5000)))
    assert rows(path) == spoiled(RECORDS, r30=base.TOO_MANY)


# CSV


@pytest.mark.parametrize("later", ["q,a", '"q, too",a', 'q,a 5"'])
def test_an_open_quote_costs_its_row(later, saved):
    lines = ["instruction,output", "q,a", '"q,a', *["q,a"] * 50, later, "q,a"]
    reader = RecordReader(corpus := Corpus([saved("\n".join(lines), "a.csv")]))
    records = list(reader.records())
    assert len(records) == 54
    assert [each.place for each in records if each.problem] == ["a.csv line 3"]
    assert next(records_from(corpus, reader.files, 53)) == records[53]


@pytest.mark.parametrize("before", [1, 150])
@pytest.mark.parametrize("later", ["a", 'a 5"'])
def test_tsv_needs_no_quoting(before, later, saved):
    cells = [*["a"] * before, '"open', "a", later, "a"]
    path = saved("id\ttext\n" + "".join(f"1\t{each}\n" for each in cells), "a.tsv")
    assert texts(path) == cells


@pytest.mark.parametrize("delimiter", ",\t")
def test_blank_lines_are_no_rows(delimiter, saved):
    content = "id,text\n\n1,a\n  \n,\n2,b\n\n\n".replace(",", delimiter)
    assert rows(saved(content)) == [{"id": "1", "text": "a"}, {"id": "2", "text": "b"}]


def test_one_lost_quote_does_not_turn_off_the_quoting_of_tsv(saved):
    content = 'id\ttext\n1\t"a ""b"" c"\n2\t"d "e"" f"\n3\t"g, h"\n'
    assert texts(saved(content, "a.tsv"))[::2] == ['a "b" c', "g, h"]


def test_long_headings(saved):
    path = saved("Timestamp,What did you think of the kettle?\n1,It is good\n2,It broke\n", "a.csv")
    assert texts(path) == ["It is good", "It broke"]
    assert [each["Timestamp"] for each in rows(path)] == ["1", "2"]


@pytest.mark.parametrize(
    "content",
    [
        "What is two and two,It is four\nWho wrote this book,Nobody knows\n",
        "1,It is good\n2,It broke at once\n",
        "good,It is very good indeed\nbad,It broke\ngood,It is fine\n",
        "It is very good indeed\nIt broke\n",
    ],
)
def test_csv_without_a_header_is_asked_about(content, saved):
    path = saved(content, "a.csv")
    for read in (rows, texts):
        with pytest.raises(tokviz.TokvizError, match="may be a row and not a header"):
            read(path)


def test_naming_a_column_settles_the_header(saved):
    path = saved("What did the user ask us,Our reply\nWho are you,A kettle\n", "a.csv")
    assert texts(path, field="Our reply") == ["A kettle"]
    assert len(rows(path, columns=["Our reply"])) == 1


def test_a_column_twice(saved):
    with pytest.raises(tokviz.TokvizError, match="has 'text' twice"):
        texts(saved("text,text\na b,c d\n", "a.csv"))


# The datasets library


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        (f"[{CHAT[0]!r}\n {CHAT[1]!r}]", CHAT),
        (f"[{json.dumps(CHAT[0])!r}\n {json.dumps(CHAT[1])!r}]", CHAT),
        ("[   0    1\n -100]", [0, 1, -100]),
        (
            "[{'a': array([1, 2]), 'b': array(['x y'], dtype=object)}]",
            [{"a": [1, 2], "b": ["x y"]}],
        ),
        (
            """[{'properties': '{"x":1}', 'content': '{"x":1}'}]""",
            [{"properties": {"x": 1}, "content": '{"x":1}'}],
        ),
        ("[   0    1    2 ... 1197 1198 1199]", None),
    ],
)
def test_cells_as_to_csv_prints_them(printed, value):
    assert from_cell(printed) == value


def test_csv_whose_lines_are_mostly_inside_cells(saved):
    cell = "[" + "\n ".join(map(repr, CHAT * 3)).replace('"', '""') + "]"
    assert texts(saved("messages\n" + f'"{cell}"\n' * 2, "a.csv")) == ["Hi, it's me", "Hello"] * 6


@pytest.mark.parametrize("new_writer", [parquet.ParquetWriter, ipc.new_stream])
def test_the_json_feature(new_writer, tmp_path):
    schemas = [{"town": {"type": "string"}}, {"day": {"type": "integer"}}]
    messages, properties = (
        pyarrow.array(map(json.dumps, each), pyarrow.string()).cast(pyarrow.json_())
        for each in (CHAT * 2, schemas)
    )
    table = pyarrow.table(
        {
            "messages": pyarrow.ListArray.from_arrays([0, 2, 4], messages),
            "tool": pyarrow.StructArray.from_arrays([properties], ["properties"]),
            "plain": ['{"a": 1}', None],
        }
    )
    with new_writer(str(tmp_path / "a"), table.schema) as writer:
        writer.write_table(table)
    assert rows(tmp_path / "a") == [
        {"messages": CHAT, "tool": {"properties": schema}, "plain": plain}
        for schema, plain in zip(schemas, ['{"a": 1}', None], strict=True)
    ]


def test_only_what_save_to_disk_lists_is_read(saved, tmp_path):
    saved('{"splits": ["train"]}', "dataset_dict.json")
    for split in ("train", "dropped"):
        saved('{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}', f"{split}/state.json")
        for shard in ("00000-of-00001", "00000-of-00002", "00001-of-00002"):
            saved(WRITERS["arrow"](RECORDS), f"{split}/data-{shard}.arrow")
    assert rows(tmp_path) == rows(tmp_path / "train") == RECORDS
    assert len(texts(tmp_path)) == len(RECORDS)
    (tmp_path / "train/data-00000-of-00001.arrow").unlink()
    with pytest.raises(tokviz.TokvizError, match=r"00000-of-00001\.arrow is missing"):
        rows(tmp_path)


def test_a_script_beside_records_gives_no_rows(saved, tmp_path):
    saved(json_lines(RECORDS), "a.jsonl")
    saved("import json\n", "make.py")
    saved("# A card\n", "README.md")
    assert rows(tmp_path) == RECORDS


def test_a_field_that_no_file_of_a_folder_has(saved, tmp_path):
    saved(json_lines(RECORDS), "a.jsonl")
    saved("Some words.", "b.txt")
    with pytest.raises(tokviz.TokvizError, match="no text in the field 'body'"):
        texts(tmp_path, field="body")

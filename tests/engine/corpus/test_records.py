"""Records are numbered, can be read again, and can be copied unchanged."""

import csv
import io
import json
from pathlib import Path

import pytest
from pyarrow import ipc, parquet

import tokviz
from tests.support.containers import NESTING, WRITERS
from tokviz.engine.corpus import record_copies
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.record_copies import copy_records
from tokviz.engine.corpus.records import RecordReader, records_from

RECORDS = [{"id": f"r{n}", "text": f'Слово "{n}",\nи ещё'} for n in range(40)]


def opened(folder, *contents):
    for number, content in enumerate(contents):
        (folder / f"part{number}").write_bytes(content)
    corpus = Corpus([folder])
    reader = RecordReader(corpus)
    return list(reader.records()), corpus, reader.files


@pytest.mark.parametrize("form", WRITERS)
def test_each_record_can_be_read_again(form, tmp_path):
    write = WRITERS[form]
    records, corpus, files = opened(tmp_path, write(RECORDS[:25]), b"", write(RECORDS[25:]))
    assert [(each.number, each.fields) for each in records] == list(enumerate(RECORDS))
    assert [next(records_from(corpus, files, n)) for n in range(40)] == records
    with pytest.raises(tokviz.TokvizError, match="has changed"):
        next(records_from(corpus, files, 40))


def test_unreadable_records_keep_their_numbers(tmp_path):
    lines, array = b'{"a": 1}\n\n{"a": \n{"a": 2.5}\n', b'[{"a": 2.5}, 7, {"a'
    records, corpus, files = opened(tmp_path, lines, array)
    assert [each.fields for each in records] == [{"a": 1}, None, {"a": 2.5}, {"a": 2.5}, None, None]
    assert (records[1].place, records[1].problem) == ("part0 line 3", "is not JSON")
    assert "cut off" in records[5].problem
    assert [next(records_from(corpus, files, n)) for n in range(6)] == records


@pytest.mark.parametrize(
    ("form", "name", "load"),
    [
        *((form, "a.jsonl", lambda b: list(map(json.loads, b.splitlines()))) for form in WRITERS),
        ("indented", "a.json", json.loads),
        ("csv", "a.csv", lambda b: list(csv.DictReader(io.StringIO(b.decode(), newline="")))),
        ("arrow", "a.parquet", lambda b: parquet.read_table(io.BytesIO(b)).to_pylist()),
        ("parquet", "a.arrow", lambda b: ipc.open_stream(b).read_all().to_pylist()),
    ],
)
def test_copies(form, name, load, tmp_path, monkeypatch):
    monkeypatch.setattr(record_copies, "_GROUP_BYTES", 100)
    _, corpus, files = opened(tmp_path, WRITERS[form](RECORDS[:25]), WRITERS[form](RECORDS[25:]))
    for wanted in (range(0, 40, 3), ()):
        content = b"".join(copy_records(corpus, files, wanted, Path(name)))
        assert load(content) == [RECORDS[n] for n in wanted]


def test_lines_are_copied_as_they_were_written(tmp_path):
    lines = [b'{"a":1.0E2,  "b":"\\u00e9"}\r\n', b'{"a": 2}\r\n', b'{ "a": 3 }\r\n']
    _, corpus, files = opened(tmp_path, b"".join(lines))
    assert b"".join(copy_records(corpus, files, {0, 2}, Path("a.json"))) == lines[0] + lines[2]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl.gz"])
def test_a_name_that_the_copy_cannot_live_up_to(name, tmp_path):
    _, corpus, files = opened(tmp_path, NESTING["lines"](RECORDS))
    with pytest.raises(tokviz.TokvizError, match=f"Cannot write {name}"):
        copy_records(corpus, files, {0}, Path(name))

"""The rows that pass are copied unchanged, from the files as they were audited."""

import json
import os

import pytest
from pyarrow import ipc

import tokviz
from tests.support.chat_rows import chat
from tests.support.containers import WRITERS
from tokviz.cli import main
from tokviz.engine.audit.passing_rows import save_rows
from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.run import AuditInput, audit_files
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.chat import sandbox
from tokviz.engine.corpus.corpus import Corpus

GOOD, BAD = b'{"text": "a b"}\n', b'{"text": "a b" \n'


def audited(path):
    """Gives the arguments of `save_rows` that follow the target."""
    corpus = Corpus([path])
    audit = audit_files(AuditInput(tokviz.load()._inner, corpus, RowSettings()))
    return corpus, audit.files, Verdict(audit, None).passing("error")


def replace_keeping_size_and_time(path):
    (other := path.with_name("other")).write_bytes(BAD + GOOD)
    os.utime(other, ns=(0, path.stat().st_mtime_ns))
    other.replace(path)


@pytest.mark.parametrize(
    ("change", "event"),
    [
        (lambda path: path.write_bytes(BAD + GOOD + GOOD), "a.jsonl has changed"),
        (replace_keeping_size_and_time, "a.jsonl has changed"),
        (lambda path: path.unlink(), "a.jsonl has gone"),
        (lambda path: path.with_name("b.jsonl").write_bytes(GOOD), "b.jsonl has appeared"),
    ],
)
def test_rows_are_saved_only_from_the_files_as_they_were_audited(change, event, tmp_path):
    (folder := tmp_path / "set").mkdir()
    (folder / "a.jsonl").write_bytes(GOOD + BAD)
    (folder / "skipped.bin").write_bytes(bytes(99))
    arguments = audited(folder)
    save_rows(tmp_path / "before.jsonl", *arguments)
    assert (tmp_path / "before.jsonl").read_bytes() == GOOD
    change(folder / "a.jsonl")
    with pytest.raises(tokviz.TokvizError, match=f"{event} .* audit it again"):
        save_rows(tmp_path / "after.jsonl", *arguments)
    assert not (tmp_path / "after.jsonl").exists()


@pytest.fixture
def keep(tmp_path, monkeypatch, capsys):
    """Writes the files, audits the first path among them, and gives the status and the output."""
    monkeypatch.chdir(tmp_path)

    def run(files, target, *options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        data = next(iter(files)).partition("/")[0]
        status = main(["audit", "starter", data, "--keep", target, *options])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "header", "good", "bad"),
    [
        ("a.jsonl", "", '{"text":  "Посылка пришла поздно, и чайник сломан", "n": 1.0E2}', "{"),
        ("a.csv", "id,text", '1,"Посылка пришла поздно, и чайник сломан"', '2,"open'),
    ],
)
def test_rows_are_kept_byte_for_byte(name, header, good, bad, end, encoding, keep, tmp_path):
    def written(*lines):
        return end.join(filter(None, lines)).encode(encoding)

    status, said = keep({name: written(header, good, bad, good, good)}, f"kept-{name}")
    assert (status, "Wrote 3 of 4 rows" in said) == (1, True)
    assert (tmp_path / f"kept-{name}").read_bytes() == written(header, good, good, good)


def test_a_stray_byte_changes_no_other_row(keep, tmp_path):
    good = '{"text": "Посылка"}\n'.encode()
    keep({"a.jsonl": good + good.replace(b'"}', b'\x92"}') + good}, "kept.jsonl")
    assert (tmp_path / "kept.jsonl").read_bytes() == good * 2


def test_records_of_json_keep_their_spelling(keep, tmp_path):
    record = b'{"text": "\\u00e9",\n  "n": [1.0E2, NaN]}'
    keep({"a.json": b"[%s, null, %s]" % (record, record)}, "kept.json")
    assert (tmp_path / "kept.json").read_bytes() == b"[\n%s,\n%s\n]\n" % (record, record)
    keep({"b.json": b"[%s]" % record}, "kept.jsonl")
    assert (tmp_path / "kept.jsonl").read_bytes() == b'{"text": "\\u00e9","n": [1.0E2, NaN]}\n'
    keep({"c.json": b'{"a": {"text": "x"}, "b": {"text": 1}}'}, "keyed.json")
    assert json.loads((tmp_path / "keyed.json").read_bytes()) == {"a": {"text": "x"}}


def test_a_last_line_without_an_end_is_not_joined_to_the_next_file(keep, tmp_path):
    keep({"set/a.jsonl": GOOD.strip(), "set/b.jsonl": GOOD}, "kept.jsonl")
    assert (tmp_path / "kept.jsonl").read_bytes() == GOOD * 2


def test_other_rows_are_replaced_only_with_overwrite(keep, tmp_path):
    assert [keep({"a.jsonl": GOOD}, "kept.jsonl")[0] for _ in range(2)] == [0, 0]
    status, said = keep({"a.jsonl": GOOD * 2}, "kept.jsonl")
    assert (status, "--overwrite" in said) == (2, True)
    assert (tmp_path / "kept.jsonl").read_bytes() == GOOD
    assert keep({"a.jsonl": GOOD * 2}, "kept.jsonl", "--overwrite")[0] == 0
    assert (tmp_path / "kept.jsonl").read_bytes() == GOOD * 2


def test_nothing_is_written_if_no_row_passes(keep, tmp_path):
    (tmp_path / "kept.jsonl").write_bytes(GOOD)
    status, said = keep({"a.jsonl": BAD * 2}, "kept.jsonl")
    assert (status, "No row passes, so nothing was written" in said) == (1, True)
    with pytest.raises(tokviz.TokvizError, match="No row passes"):
        save_rows(tmp_path / "kept.jsonl", *audited(tmp_path / "a.jsonl"))
    assert (tmp_path / "kept.jsonl").read_bytes() == GOOD


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train.jsonl", "test.jsonl"),
        ("train/a.jsonl", "test/a.jsonl"),
        ("chats_train_1.jsonl", "chats-test.jsonl"),
        ("data/train-00000-of-00001.jsonl", "data/test-00000-of-00001.jsonl"),
    ],
)
def test_splits_are_kept_apart(train, test, keep, tmp_path):
    files = {f"set/{train}": GOOD + BAD + GOOD, f"set/{test}": BAD + GOOD}
    status, said = keep(files, "kept.jsonl")
    assert (status, "Name a folder" in said, list(tmp_path.glob("kept*"))) == (2, True, [])
    for _ in range(2):
        status, said = keep(files, "kept")
        assert (status, "Rows: 1 of test, 2 of train" in said) == (1, True)
        kept = {each.name: each.read_bytes() for each in (tmp_path / "kept").iterdir()}
        assert kept == {"train.jsonl": GOOD * 2, "test.jsonl": GOOD}


def test_splits_in_one_file(keep, tmp_path):
    splits = {"train": [{"text": "a"}, {"text": 1}], "test": [{"text": "b"}], "dev": [{"text": 1}]}
    assert keep({"a.json": json.dumps(splits).encode()}, "kept.json")[0] == 2
    assert "No row of dev passes" in keep({"a.json": json.dumps(splits).encode()}, "kept")[1]
    kept = {each.name: json.loads(each.read_bytes()) for each in (tmp_path / "kept").iterdir()}
    assert kept == {"train.json": [{"text": "a"}], "test.json": [{"text": "b"}]}


def test_each_split_of_a_dataset_dict_has_its_own_numbers(keep, tmp_path):
    texts = {"held_out": ["a", None], "sft": [None, "b", "c"]}
    files = {"set/dataset_dict.json": json.dumps({"splits": list(texts)}).encode()}
    for name, own in texts.items():
        files[f"set/{name}/data.arrow"] = WRITERS["arrow"]([{"text": each} for each in own])
    said = keep(files, "kept", "--json")[1]
    result = json.JSONDecoder().raw_decode(said)[0]
    assert result["splits"] == {"held_out": 2, "sft": 3}
    assert result["findings"][0]["rows_by_split"] == {"held_out": [1], "sft": [0]}
    kept = ipc.open_stream(tmp_path / "kept/sft.arrow").read_all()
    assert kept["text"].to_pylist() == ["b", "c"]
    with pytest.warns(tokviz.TokvizWarning, match="dataset_dict"):
        report = tokviz.audit(tokviz.load(), tmp_path / "set")
    assert [report.passing(split=name) for name in texts] == [[0], [1, 2]]


def test_a_named_column_that_no_row_has(keep, tmp_path):
    row = {"q": "When?", "a": "At nine.", "rules": "Be short."}
    columns = {"instruction": "q", "output": "a", "system": "rulse"}
    options = [f"--column={part}={name}" for part, name in columns.items()]
    status, said = keep({"a.jsonl": json.dumps(row).encode()}, "kept.jsonl", *options)
    assert (status, "No row has the column 'rulse'" in said, "'rules'" in said) == (2, True, True)
    with pytest.raises(tokviz.TokvizError, match="'rulse'"):
        tokviz.audit(tokviz.load(), [row], columns=columns)
    assert tokviz.audit(tokviz.load(), [row, row | {"rulse": "x"}], columns=columns).passing() == [
        0,
        1,
    ]


def test_a_file_that_cannot_be_read_is_no_clean_audit(keep):
    files = {"set/a.jsonl": GOOD, "set/b.csv": b"1,It is good\n2,It broke\n"}
    status, said = keep(files, "kept.jsonl")
    assert (status, "b.csv" in said, "No findings" in said) == (2, True, False)


def test_a_row_over_the_limit_is_a_bad_row():
    report = tokviz.audit(
        tokviz.load(), ["a b", "a " * 2_000_001, {"text": "a", "x": "b" * 5_000_000}]
    )
    assert report.passing() == [0, 2]
    assert "limit of 4,000,000 characters" in report.findings[0].message


@pytest.mark.parametrize("trainer", [None, "trl"])
@pytest.mark.parametrize(
    ("fault", "failing"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", [1]),
        ("{{ raise_exception('No') }}", [1]),
        ("{% else %}{{ 1 / 0 }}", [0, 1, 2]),
    ],
)
def test_a_row_that_the_template_fails_on_does_not_pass(fault, failing, trainer, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.2)
    template = "{% for m in messages %}{% if m.content == 'odd' %}FAULT{% endif %}{{ m.content }}"
    tokenizer = tokviz.load().with_chat_template(template.replace("FAULT", fault) + "{% endfor %}")
    rows = [{"messages": chat(question, "Yes.")} for question in ("a", "odd", "b")]
    report = tokviz.audit(tokenizer, rows, trainer=trainer)
    assert failing in [each.rows for each in report.findings if each.rule == "template-error"]
    assert set(report.passing()).isdisjoint(failing)

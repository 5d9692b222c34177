"""The rows that pass are copied unchanged, from the files as they were audited."""

import os

import pytest

import tokviz
from tokviz.engine.audit.passing_rows import save_rows
from tokviz.engine.audit.rows import RowSettings
from tokviz.engine.audit.run import AuditInput, audit_files
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.text.corpus import Corpus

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

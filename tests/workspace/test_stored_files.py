"""Workspaces and sessions of earlier releases lose nothing."""

import json

import pytest
from tokenizers import Tokenizer

from tests.released.test_stored import LATER, TEXT
from tokviz.workspace.contents import Choices, SavedWorkspace
from tokviz.workspace.file import read_workspace, write_workspace


def holds(new, old):
    """Whether every stored value is still there. A later release may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize(
    "name", ["workspace.tokviz", "sessions/typed.tokviz", "sessions/opened.tokviz"]
)
def test_a_workspace_loses_nothing_when_it_is_read_and_written(name, tmp_path):
    stored, work = json.loads((LATER / name).read_bytes()), read_workspace(LATER / name)
    assert work.notes == []
    for entry, saved in zip(stored["tokenizers"][1:], work.tokenizers[1:], strict=True):
        theirs = Tokenizer.from_str(json.dumps(entry["embedded"]))
        assert saved.tokenizer.encode(TEXT).ids.tolist() == theirs.encode(TEXT).ids
    write_workspace(work, tmp_path / "again.tokviz")
    del stored["version"]
    assert holds(json.loads((tmp_path / "again.tokviz").read_bytes()), stored)


def keys_in(document, path=""):
    if not isinstance(document, dict) or path.endswith(("labels", "variables")):
        return {path}
    return {key for name, value in document.items() for key in keys_in(value, f"{path}/{name}")}


def test_every_key_keeps_its_name(tmp_path):
    """A renamed field must not rename its key. A new option adds one to the set here."""
    stored = json.loads((LATER / "workspace.tokviz").read_bytes())
    write_workspace(SavedWorkspace(Choices(), []), tmp_path / "new.tokviz")
    written = json.loads((tmp_path / "new.tokviz").read_bytes())
    added_since = {
        "/options/compare/mode",
        "/options/compare/unticked",
        "/options/data/by_transformers",
        "/options/specials/body",
        "/options/specials/second_body",
        "/options/train/base_split",
        "/options/train/sharing",
        "/options/train/training/lossless",
        "/options/train/training/superwords",
        "/options/train/replay/training/lossless",
        "/options/train/replay/training/superwords",
    }
    assert keys_in(written) == keys_in(stored) | added_since

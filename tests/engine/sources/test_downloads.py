"""Presets and the Hub, against servers on this machine."""

import hashlib
import os
import subprocess
import sys

import pytest

import tokviz
from tests.support import compare, servers, warm_start
from tokviz.engine.formats.read import rank_files
from tokviz.engine.sources import loading, presets


@pytest.fixture
def ranks(made, monkeypatch, tmp_path):
    """The small rank file, standing in for r50k_base."""
    content = (made / "small.tiktoken").read_bytes()
    known = rank_files.PUBLISHED["r50k_base"]._replace(sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(rank_files.PUBLISHED, "r50k_base", known)
    monkeypatch.setattr(
        "tokviz.engine.sources.presets.user_cache_path", lambda _: tmp_path / "cache"
    )
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "*")
    return content


def test_rank_file_downloads_once_and_then_opens_offline(ranks, monkeypatch):
    reports = []
    with servers.serving(lambda _: (200, {}, ranks)) as (address, asked):
        monkeypatch.setattr(presets, "ADDRESS", address + "/{}.tiktoken")
        loading.load("r50k_base", report=reports.append)
    assert asked == ["/r50k_base.tiktoken"]
    assert reports[-1].done == reports[-1].total == len(ranks)
    assert tokviz.load("r50k_base").token_to_id("<|endoftext|>") == 50256


@pytest.mark.parametrize(
    ("status", "missing", "words"), [(200, 9, "checksum"), (404, 0, "Cannot download")]
)
def test_bad_download_is_not_kept(status, missing, words, ranks, monkeypatch, tmp_path):
    with servers.serving(lambda _: (status, {}, ranks[missing:])) as (address, _):
        monkeypatch.setattr(presets, "ADDRESS", address + "/{}")
        with pytest.raises(tokviz.TokvizError, match=words):
            tokviz.load("r50k_base")
    assert not list(tmp_path.iterdir())


def test_tiktokens_cache_is_used(ranks, monkeypatch, tmp_path):
    with servers.serving(lambda _: (404, {}, b"")) as (address, asked):
        monkeypatch.setattr(presets, "ADDRESS", address + "/{}")
        (tmp_path / hashlib.sha1(f"{address}/r50k_base".encode()).hexdigest()).write_bytes(ranks)
        assert tokviz.load("r50k_base").roles["eos"] == 50256
    assert not asked


@pytest.fixture
def hub(made):
    files = {"model.safetensors": b"weights", "tokenizer_config.json": b"{}", "vocab.txt": b"x"}
    repositories = {
        (repo_id, revision): files | {"tokenizer.json": (made / name).read_bytes()}
        for repo_id in ("owner/model", "openai-community/gpt2")
        for revision, name in (("main", "bytes.json"), ("v2", "unigram.json"))
    }
    repositories["owner/weights", "main"] = {"model.safetensors": b"weights"}
    with servers.serving(servers.hub(repositories)) as running:
        yield running


def encode(source, address, home, **more):
    """In a process of its own, as the Hub's client reads its settings once."""
    command = [sys.executable, "-m", "tokviz", "encode", source, "--text", "the text"]
    environment = os.environ | servers.hub_environment(address, home) | more
    return subprocess.run(
        warm_start.command(command), capture_output=True, text=True, env=environment
    )


@pytest.mark.parametrize(
    ("source", "name"),
    [("owner/model", "bytes.json"), ("owner/model@v2", "unigram.json"), ("gpt2", "bytes.json")],
)
def test_hub_id_fetches_tokenizer_files_only_and_then_opens_offline(
    source, name, hub, made, tmp_path
):
    address, asked = hub
    expected = list(map(str, compare.theirs_from(made / name).encode("the text").ids))
    assert encode(source, address, tmp_path).stdout.split() == expected
    fetched = {path.rpartition("/")[2] for path in asked if "/resolve/" in path}
    assert fetched == {"tokenizer.json", "tokenizer_config.json", "vocab.txt"}
    assert encode(source, address, tmp_path, HF_HUB_OFFLINE="1").stdout.split() == expected


@pytest.mark.parametrize(
    ("source", "offline", "words"),
    [
        ("owner/gated", "0", "is gated. Accept its terms"),
        ("owner/modle", "0", "Check the spelling"),
        ("owner/model@v9", "0", "no revision 'v9'"),
        ("owner/weights", "0", "no tokenizer file"),
        ("owner/model", "1", "You may be offline"),
    ],
)
def test_each_failure_has_its_own_message(source, offline, words, hub, tmp_path):
    done = encode(source, hub[0], tmp_path, HF_HUB_OFFLINE=offline)
    assert done.returncode == 2
    assert words in done.stderr
    assert done.stderr.count("\n") == 1

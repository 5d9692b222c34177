"""Finding a tokenizer by name: in the catalogue, in the caches, and on a stand-in for the Hub."""

import json

import pytest

import tokviz
from tests.support import commands, gguf, servers
from tokviz.engine.sources import catalogue, hub_address, listing, presets
from tokviz.engine.sources.locating import locate

QWEN, COPY = "Qwen/Qwen3-0.6B", "unsloth/llama-3-8b-Instruct"


@pytest.fixture
def asked(made, monkeypatch, tmp_path):
    files = {"tokenizer.json": (made / "bytes.json").read_bytes()}
    repositories = {(name, "main"): files for name in (QWEN, COPY, "Owner/My-Model")}
    with servers.serving(servers.hub(repositories)) as (address, paths):
        servers.use_hub(monkeypatch, address, tmp_path)
        yield paths


def models(*words):
    status, output, _ = commands.run("models", *words, "--json")
    assert status == 0
    return json.loads(output)["models"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        *(("Llama 3", "llama-3"), ("LLAMA3.1", "llama-3.1"), ("lama 2", "llama-2")),
        *(("gpt 4o", "o200k_base"), ("GPT-4", "cl100k_base"), ("gpt-4o-mini", "o200k_base")),
        *(("t5", "t5"), ("qwen 2.5", "qwen2.5"), ("mistrl", "mistral-small"), ("bart", "roberta")),
    ],
)
def test_a_name_is_found_however_it_is_written(query, first, asked):
    assert models(query)[0]["source"] == first
    assert not asked


def test_each_preset_has_a_place_and_a_name_of_its_own():
    for key, preset in catalogue.presets().items():
        assert catalogue.preset_of(key.upper()) is preset
        assert key in ("starter", *presets.OPENAI) or hub_address.parse(preset.repository)


def test_what_was_fetched_is_listed_as_offline_and_opens_in_any_case(asked, tmp_path):
    assert [each["source"] for each in models() if each["offline"]] == ["starter"]
    tokviz.load("QWEN 3")
    path = locate("Owner/My-Model").path
    gguf.write(path / "tiny.Q4.gguf", model="llama", tokens=["<unk>", "<s>", "</s>", "a"])
    (tmp_path / "models--owner--only-weights" / "refs").mkdir(parents=True)
    asked.clear()
    offline = [each["source"] for each in models() if each["offline"]]
    assert offline == ["starter", "qwen3", "Owner/My-Model", str(path / "tiny.Q4.gguf")]
    for source in (*offline, "owner/my-model", QWEN.lower()):
        assert locate(source, download=False).open().vocab_size
    assert not asked


def test_tiktokens_cache_counts(real, monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    assert not models("gpt-4")[0]["offline"]
    name = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"  # as tiktoken names cl100k_base there
    (tmp_path / name).symlink_to(real / "tiktoken/cl100k_base.tiktoken")
    assert models("gpt-4")[0]["offline"]
    assert locate("GPT 4", download=False).path == tmp_path / name


def test_a_gated_model_names_its_copy_and_never_opens_it(asked):
    with pytest.raises(tokviz.TokvizError, match=f"hf auth login.*{COPY}, a public copy"):
        tokviz.load("Llama 3")
    assert not any("unsloth" in path for path in asked)
    original, copy, *_ = models("llama 3")
    assert (original["needs_login"], copy["copy_of"], copy["source"]) == (True, "llama-3", COPY)


@pytest.mark.parametrize("name", ["lama3", "Lama 3", "meta/llama-3"])
def test_a_misspelled_name_gets_near_ones(name, asked):
    with pytest.raises(tokviz.TokvizError, match="Did you mean llama-3,"):
        tokviz.load(name)


def test_the_hub_is_searched_on_request(asked):
    found = {each["source"]: each["needs_login"] for each in models("model", "--hub")}
    assert (found[QWEN], found["owner/gated"], asked) == (False, True, ["/api/models"])


@pytest.mark.parametrize("reply", [(503, {}, b"[]"), (200, {}, b"<html>"), (200, {}, b'{"a": 1}')])
def test_a_search_that_fails_says_so(reply, monkeypatch, tmp_path):
    with servers.serving(lambda _: reply) as (address, _):
        servers.use_hub(monkeypatch, address, tmp_path)
        with pytest.raises(tokviz.TokvizError, match=f"status {reply[0]}"):
            listing.on_the_hub("model")
    with pytest.raises(tokviz.TokvizError, match="offline"):
        listing.on_the_hub("model")

"""What a name refers to, and which file of a folder opens."""

import json
import os

import huggingface_hub
import pytest
import tiktoken.model
from tiktoken_ext import openai_public

from tests.support import compare, gguf, servers
from tokviz import TokvizError
from tokviz.engine.formats.read import rank_files
from tokviz.engine.sources import hub, presets
from tokviz.engine.sources.locating import Location, locate

TEXT = "the text"
ADAPTER = json.dumps({"base_model_name_or_path": "owner/model"}).encode()


@pytest.fixture
def asked(made, monkeypatch, tmp_path):
    """The paths that a stand-in for the Hub is asked for."""
    plain, other = ((made / name).read_bytes() for name in ("bytes.json", "unigram.json"))
    small = dict.fromkeys(("config.json", "normalizer.json", "vocab.json", "merges.txt"), b"{}")
    never = dict.fromkeys(("model.safetensors", "model.gguf", "tokenization_own.py"), b"x")
    repositories = {
        ("owner/model", "main"): {"tokenizer.json": plain, "old/tokenizer.json": other}
        | {"tokenizer.model": other}
        | small
        | never,
        ("owner/model", "refs/pr/1"): {"tokenizer.json": other},
        ("owner/model", "team/draft"): {"tokenizer.json": other},
        ("owner/diffuser", "main"): {"tokenizer/tokenizer.json": other},
        ("owner/parts", "main"): {"first/tokenizer.json": plain, "second/vocab.txt": b"x"},
        ("owner/lora", "main"): {"adapter_config.json": ADAPTER},
    }
    with servers.serving(servers.hub(repositories)) as (address, paths):
        servers.use_hub(monkeypatch, address, tmp_path)
        yield paths


def ids(location):
    return location.open().encode(TEXT).ids


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("hf.co/owner/model", "bytes"),
        ("hf://owner/model", "bytes"),
        ("https://www.huggingface.co/owner/model/?library=transformers#usage", "bytes"),
        ("https://huggingface.co/owner/model/blob/main/tokenizer.json", "bytes"),
        ("https://huggingface.co/owner/model/blob/main/config.json", "bytes"),
        ("https://huggingface.co/owner/model/blob/main/model.safetensors", "bytes"),
        ("https://huggingface.co/owner/model/resolve/main/tokenizer.json?download=true", "bytes"),
        ("https://huggingface.co/owner/model/blob/main/tokenizer.model", "unigram"),
        ("https://huggingface.co/owner/model/tree/refs%2Fpr%2F1", "unigram"),
        ("https://huggingface.co/owner/model/tree/refs/pr/1", "unigram"),
        ("https://huggingface.co/owner/model/tree/team/draft", "unigram"),
        ("https://huggingface.co/owner/model/tree/main/old", "unigram"),
        ("hf://owner/model@main/old/tokenizer.json", "unigram"),
        ("owner/model@team/draft", "unigram"),
        ("owner/model/old", "unigram"),
        ("owner/diffuser", "unigram"),
        ("owner/diffuser/tokenizer/", "unigram"),
    ],
)
def test_each_form_of_address_opens_and_then_opens_offline(source, file, asked, made):
    expected = compare.theirs_from(made / f"{file}.json").encode(TEXT).ids
    assert list(ids(locate(source))) == expected
    asked.clear()
    assert list(ids(locate(source, download=False))) == expected
    assert not asked


def test_all_that_transformers_reads_is_fetched_but_no_weights_or_code(asked):
    assert {path.name for path in locate("owner/model").folder.iterdir()} == {
        "tokenizer.json", "tokenizer.model", "vocab.json", "merges.txt", "config.json",
        "normalizer.json",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("owner/lora", "adapter: open its base model, 'owner/model'"),
        ("owner/parts", "owner/parts/first, owner/parts/second"),
        ("owner/model/olde", "no file or folder 'olde'"),
        ("hf.co/owner/model/blob/main/model.gguf", "weights, which tokviz does not download"),
        ("hf.co/datasets/owner/model", "Hub id of a model"),
        ("hf://owner/model/../other", "no file or folder"),
    ],
)
def test_an_address_without_a_tokenizer_says_where_to_look(source, words, asked):
    with pytest.raises(TokvizError, match=words):
        locate(source)


def test_a_mistyped_path_is_not_sent_to_the_hub(asked, monkeypatch, tmp_path):
    (tmp_path / "runs").mkdir()
    monkeypatch.chdir(tmp_path)
    inside = ("runs/one", "runs/one/", "runs/one/checkpoint")
    for path in (*inside, "other/", "./other/one", "other/one/tokenizer.json", "gpt-4-a.json"):
        with pytest.raises(TokvizError, match="There is no file or folder"):
            locate(path)
    assert not asked


def test_a_folder_named_like_an_owner_does_not_hide_the_hub(asked, monkeypatch, tmp_path):
    (tmp_path / "owner").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TokvizError, match="write hf://owner/model"):
        locate("owner/model")
    assert locate("hf://owner/model").path == locate("owner/model").path


@pytest.mark.parametrize("refused", ["/api/", "/resolve/"])
def test_a_refusal_is_not_called_being_offline(refused, monkeypatch, tmp_path):
    usual = servers.hub({("owner/model", "main"): {"tokenizer.json": b"{}"}})

    def respond(path):
        return (403, {}, b"{}") if refused in path else usual(path)

    with servers.serving(respond) as (address, _):
        servers.use_hub(monkeypatch, address, tmp_path)
        with pytest.raises(TokvizError, match="refused access to 'owner/model', with status 403"):
            locate("owner/model")


def test_a_proxys_refusal_is_named(monkeypatch, tmp_path):
    with servers.serving(None) as (address, _):  # it opens no tunnels, and says so with 501
        servers.use_hub(monkeypatch, address.replace("http:", "https:"), tmp_path)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("https_proxy", address)
        huggingface_hub.close_session()  # a session reads the proxy once
        try:
            with pytest.raises(TokvizError, match=r"proxy refused the Hub \(501"):
                locate("owner/model")
        finally:
            huggingface_hub.close_session()


def test_a_server_that_never_answers_is_given_up(asked, monkeypatch, tmp_path):
    fetched = locate("owner/model")
    monkeypatch.setattr(hub, "_TIMEOUT_SECONDS", 0.1)
    with servers.never_answering() as address:
        servers.use_hub(monkeypatch, address, tmp_path)
        assert locate("owner/model") == fetched
        with pytest.raises(TokvizError, match="cannot be reached"):
            locate("owner/diffuser")


def test_a_client_without_progress_bars_downloads(asked, monkeypatch):
    download = huggingface_hub.hf_hub_download

    def as_in_version_1_0(repo_id, filename, *, revision=None):
        return download(repo_id, filename, revision=revision)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", as_in_version_1_0)
    assert (locate("owner/model").path / "tokenizer.json").is_file()


def test_a_fault_of_the_client_is_not_called_being_offline(asked, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda: None)
    with pytest.raises(TokvizError, match=r"client failed .*TypeError"):
        locate("owner/model")


def test_model_names_mean_what_they_mean_to_tiktoken():
    dated = [f"{prefix}2025" for prefix in tiktoken.model.MODEL_PREFIX_TO_ENCODING]
    for name in [*tiktoken.model.MODEL_TO_ENCODING, *dated]:
        assert presets.for_model(name) == tiktoken.model.encoding_name_for_model(name), name
    for name in ("gpt2-medium", "gpt-4-fans/model", "adamw"):
        assert presets.for_model(name) == name


@pytest.mark.parametrize("name", ["p50k_edit", "o200k_harmony"])
def test_encodings_that_share_a_file_have_tiktokens_special_tokens(name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    variant = rank_files.VARIANTS[name]
    ours = {**rank_files.PUBLISHED[variant.base].special_tokens, **variant.special_tokens}
    assert ours == getattr(openai_public, name)()["special_tokens"]


def test_gpt_oss_opens_with_its_chat_tokens(real, monkeypatch):
    monkeypatch.setattr(presets, "cached_ranks", lambda name: real / f"tiktoken/{name}.tiktoken")
    tokenizer = locate("gpt-oss-20b", download=False).open()
    encoded = tokenizer.encode("<|start|><|reserved_200018|><|endofprompt|>")
    assert list(encoded.ids) == [200006, 200018, 200018]
    assert tokenizer.meta.name == tokenizer.meta.source == "gpt-oss-20b"


def test_a_split_gguf_model_opens_by_its_first_part(tmp_path):
    first = tmp_path / "model-00001-of-00002.gguf"
    gguf.write(first, model="llama", tokens=["<unk>", "<s>", "</s>", "a"])
    second = gguf.write(tmp_path / "model-00002-of-00002.gguf")
    gguf.write(tmp_path / "mmproj-model-f16.gguf")
    for path in (tmp_path, second):
        assert Location(path, "").open().meta.path == first


def test_an_adapters_folder_names_its_base_model(tmp_path):
    (tmp_path / "adapter_config.json").write_bytes(ADAPTER)
    (tmp_path / "trainer_state.json").write_text("{}")
    with pytest.raises(TokvizError, match="base model, 'owner/model'"):
        locate(tmp_path).open()

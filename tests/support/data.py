"""The optional folder of published vocabularies. docs/development.md lists what it holds."""

import os
from functools import cache
from pathlib import Path

import pytest

import tokviz

REPOSITORY = Path(__file__).resolve().parents[2]
ROOT = Path(os.environ.get("TOKVIZ_TEST_DATA") or REPOSITORY.parent / "shared" / "data").resolve()

HF = (
    *("gpt2", "roberta-base", "llama3", "qwen2.5", "falcon", "modernbert", "deepseek-coder"),
    *("clip", "llama2", "mistral-v3", "phi-3-mini", "bert-base-cased", "t5-small"),
    "xlnet-base-cased",
)
HF_V2 = (
    *("bert-base-cased", "clip", "deepseek-coder", "llama2", "mistral-v3", "roberta-base"),
    "t5-small",
)
RANK_FILES = {
    **{name: f"{name}.tiktoken" for name in ("r50k_base", "p50k_base", "cl100k_base")},
    **{name: f"{name}.tiktoken" for name in ("o200k_base", "qwen")},
    "llama3": "llama3/tokenizer.model",
}
SENTENCEPIECE = ("llama2", "mistral-v3", "albert", "xlnet-base-cased", "japanese")
GGUF = (
    *("bert-bge", "deepseek-coder", "deepseek-llm", "falcon", "gpt-2", "llama-spm", "mpt"),
    *("phi-3", "refact", "starcoder"),
)
EVERY_VOCABULARY = (
    *(f"hf/{name}" for name in HF),
    *(f"hf-v2/{name}.json" for name in HF_V2),
    *(f"tiktoken/{name}" for name in RANK_FILES.values()),
    *(f"sentencepiece/{name}.model" for name in SENTENCEPIECE),
    *(f"gguf/ggml-vocab-{name}.gguf" for name in GGUF),
    *("tekken/tekken.json", "pairs/wikibpe.json", "pairs/toktkn.json"),
)


def need(path, what):
    """Skip a test that lacks something. Where nothing may be skipped, as in CI, fail it."""
    if not path or not Path(path).exists():
        give_up = pytest.fail if os.environ.get("TOKVIZ_NO_SKIPS") else pytest.skip
        give_up(f"{what} is missing ({path})")


@cache
def load(name):
    return tokviz.load(ROOT / name)


def read(name):
    return (ROOT / name).read_bytes().decode()


def udhr():
    texts = [path.read_bytes().decode() for path in sorted((ROOT / "udhr").glob("*.txt"))]
    assert len(texts) == 33
    return texts

"""Tokenizers that open by name."""

import hashlib
import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tokviz.engine.errors import TokvizError
from tokviz.engine.formats.rank_files import PUBLISHED
from tokviz.engine.progress import Progress, Report
from tokviz.engine.text.output_files import write_files

HUB = {
    "gpt2": "openai-community/gpt2",
    "qwen2": "Qwen/Qwen2-0.5B-Instruct",
    "qwen2.5": "Qwen/Qwen2.5-0.5B-Instruct",
    "qwen3": "Qwen/Qwen3-0.6B",
    "deepseek-v3": "deepseek-ai/DeepSeek-V3",
    "phi-3": "microsoft/Phi-3-mini-4k-instruct",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "bert": "google-bert/bert-base-uncased",
    "bert-cased": "google-bert/bert-base-cased",
    "bert-multilingual": "google-bert/bert-base-multilingual-cased",
    "modernbert": "answerdotai/ModernBERT-base",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
    "whisper": "openai/whisper-tiny",
}
OPENAI = ("r50k_base", "p50k_base", "cl100k_base", "o200k_base")
ADDRESS = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"

_MAX_DOWNLOAD = 2**24
_TIMEOUT_SECONDS = 30


def _in_own_cache(name: str) -> Path:
    """tiktoken's cache is a temporary folder by default, so ours keeps what must open offline."""

    return user_cache_path("tokviz") / f"{name}.tiktoken"


def cached_ranks(name: str) -> Path | None:
    paths = (_in_own_cache(name), _in_tiktoken_cache(ADDRESS.format(name)))
    return next(
        (p for p in paths if os.access(p, os.R_OK) and _is_intact(p.read_bytes(), name)), None
    )


def fetch_ranks(name: str, report: Report) -> Path:
    """The rank file from our cache or tiktoken's, or else from its published address."""
    if cached := cached_ranks(name):
        return cached
    address, ours = ADDRESS.format(name), _in_own_cache(name)
    data = _download(address, name, report)
    if not _is_intact(data, name):
        raise TokvizError(
            f"The download of {name} from {address} does not match its published checksum, and "
            "was discarded. Try again, or check for a proxy that changes downloads."
        )
    write_files({ours: data})
    return ours


def _in_tiktoken_cache(address: str) -> Path:
    chosen = os.environ.get("TIKTOKEN_CACHE_DIR") or os.environ.get("DATA_GYM_CACHE_DIR")
    folder = Path(chosen) if chosen else Path(tempfile.gettempdir(), "data-gym-cache")

    return folder / hashlib.sha1(address.encode(), usedforsecurity=False).hexdigest()


def _is_intact(data: bytes, name: str) -> bool:

    return hashlib.sha256(data).hexdigest() == PUBLISHED[name].sha256


def _download(address: str, name: str, report: Report) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    data = bytearray()
    report(Progress(f"Downloading {name}"))
    try:
        with urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            total = response.length or 0
            while len(data) < _MAX_DOWNLOAD and (chunk := response.read(2**16)):
                data += chunk
                report(Progress(f"Downloading {name}", len(data), total))
    except (OSError, HTTPException) as error:
        raise TokvizError(
            f"Cannot download {name} from {address} ({getattr(error, 'reason', error)}), and it "
            "is not in the cache. Connect to the internet once, or open a copy of that file."
        ) from None
    return bytes(data)

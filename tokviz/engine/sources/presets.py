"""Tokenizers that open by name."""

import hashlib
import os
import re
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.files.atomic import replace_files
from tokviz.engine.formats.read.rank_files import PUBLISHED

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
OPENAI = ("r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")
USED_BY = {
    "starter": "No model; small, and always at hand",
    "gpt2": "GPT-2, GPT-Neo, DistilGPT2",
    "qwen2": "Qwen2",
    "qwen2.5": "Qwen2.5, Qwen2.5-Coder",
    "qwen3": "Qwen3",
    "deepseek-v3": "DeepSeek-V3",
    "phi-3": "Phi-3 mini, Phi-3.5 mini",
    "smollm2": "SmolLM, SmolLM2",
    "bert": "BERT uncased, DistilBERT, MiniLM",
    "bert-cased": "BERT cased",
    "bert-multilingual": "Multilingual BERT",
    "modernbert": "ModernBERT",
    "roberta": "RoBERTa, BART",
    "xlm-roberta": "XLM-R, multilingual E5",
    "t5": "T5, Flan-T5",
    "whisper": "Multilingual Whisper, up to large-v2",
    "r50k_base": "GPT-3",
    "p50k_base": "Codex, text-davinci-003",
    "p50k_edit": "OpenAI's edit models",
    "cl100k_base": "GPT-4, GPT-3.5, text-embedding-3",
    "o200k_base": "GPT-5, GPT-4.1, GPT-4o, o1, o3",
    "o200k_harmony": "gpt-oss",
}
# The model names that tiktoken knows, with any date or size after them. The first match counts.
_OPENAI_MODELS = {
    "o200k_harmony": r"gpt-oss-.+",
    "o200k_base": r"(o1|o3|o4-mini|gpt-4o|gpt-4\.[15]|chatgpt-4o)(-.+)?|(gpt-5|ft:gpt-4o).*",
    "cl100k_base": r"(gpt-4|gpt-3\.?5-turbo)(-.+)?|gpt-3\.5|(davinci|babbage)-002"
    r"|text-embedding-(ada-002|3-small|3-large)|ft:(gpt-4|gpt-3\.5-turbo|(davinci|babbage)-002).*",
    "p50k_edit": r"(text|code)-davinci-edit-001",
    "p50k_base": r"text-davinci-00[23]|code-(davinci|cushman)-00[12]|(davinci|cushman)-codex",
    "r50k_base": r"davinci|curie|babbage|ada"
    r"|(text|text-similarity|text-search|code-search)-(davinci|curie|babbage|ada)(-doc|-code)?-001",
    "gpt2": r"gpt-2",
}
ADDRESS = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"

_MAX_DOWNLOAD = 2**24
_TIMEOUT_SECONDS = 30


def for_model(name: str) -> str:
    """Returns the preset behind one of OpenAI's model names, such as `gpt-4o`. Other names stay."""
    matches = (preset for preset, models in _OPENAI_MODELS.items() if re.fullmatch(models, name))
    return name if "/" in name else next(matches, name)


def _in_own_cache(name: str) -> Path:
    """Returns the file's place in our cache, which lasts, unlike tiktoken's temporary folder."""
    return user_cache_path("tokviz") / f"{name}.tiktoken"


def cached_ranks(name: str) -> Path | None:
    paths = (_in_own_cache(name), _in_tiktoken_cache(ADDRESS.format(name)))
    return next(
        (p for p in paths if os.access(p, os.R_OK) and _is_intact(p.read_bytes(), name)), None
    )


def fetch_ranks(name: str, report: Report) -> Path:
    """Returns the rank file from our cache or tiktoken's, or else from its published address."""
    if cached := cached_ranks(name):
        return cached
    address, ours = ADDRESS.format(name), _in_own_cache(name)
    data = _download(address, name, report)
    if not _is_intact(data, name):
        raise TokvizError(
            f"The download of {name} from {address} does not match its published checksum, and "
            "was discarded. Try again, or check for a proxy that changes downloads."
        )
    replace_files({ours: data})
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

"""OpenAI's encodings: the models that use each, and fetching their rank files."""

import hashlib
import os
import re
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.files.atomic import replace_files
from tokviz.engine.formats.read.rank_files import PUBLISHED, VARIANTS

OPENAI = ("r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")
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


def file_of(encoding: str) -> str:
    """Returns the name of the encoding's rank file, which a variant shares with its base."""
    return VARIANTS[encoding].base if encoding in VARIANTS else encoding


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

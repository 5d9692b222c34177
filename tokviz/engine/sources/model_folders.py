"""Which file of a model's folder holds its vocabulary."""

import re
from pathlib import Path

from tokviz.engine.common.errors import reading
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.model_files import (
    CONFIG_NAMES,
    ID_MAP_FILE,
    MANIFEST,
    VOCABULARY_FILES,
)
from tokviz.engine.formats.read.detect import NotATokenizer
from tokviz.engine.formats.schema.json_nodes import JsonNode, read_bytes, text_of

SUFFIXES = (".gguf", ".tiktoken", ".model", ".json", ".txt", ".bpe")
TOKENIZER_FOLDER = "tokenizer"  # where diffusers keeps it
ADAPTER_CONFIG = "adapter_config.json"

# A vision projector, the later parts of a split model, other configs, and an index of weights.
_WITHOUT_VOCABULARY = re.compile(
    r".*mmproj.*\.gguf|.*-(?!00001)\d{5}-of-\d{5}\.gguf|.*(_config|[._]index)\.json", re.IGNORECASE
)


def standard_file(folder: Path) -> Path | None:
    """Returns the best of the folder's vocabulary files that have a usual name."""
    return next((folder / name for name, *_ in VOCABULARY_FILES if (folder / name).is_file()), None)


def vocabulary_file(folder: Path) -> Path:
    if standard := standard_file(folder) or standard_file(folder / TOKENIZER_FOLDER):
        return standard
    adapter = folder / ADAPTER_CONFIG
    # The JSON and text files beside an adapter are a trainer's logs.
    for suffix in SUFFIXES[:3] if adapter.is_file() else SUFFIXES:
        found = candidates(folder, suffix)
        if len(found) > 1:
            names = ", ".join(path.name for path in found[:4])
            raise NotATokenizer(
                folder, f"it holds several candidates ({names})", "Open one of them."
            )
        if found:
            return found[0]
    advice = adapter_advice(adapter) if adapter.is_file() else ""
    raise NotATokenizer(folder, "the folder holds no tokenizer file", advice)


def candidates(folder: Path, suffix: str) -> list[Path]:
    with reading(folder):
        return [
            path
            for path in sorted(folder.iterdir())
            if path.suffix.lower() == suffix
            and path.is_file()
            and not path.name.startswith("._")  # macOS leaves these on foreign disks
            and path.name not in (*CONFIG_NAMES, MANIFEST)
            and not path.name.endswith(ID_MAP_FILE)
            and not _WITHOUT_VOCABULARY.fullmatch(path.name)
        ]


def first_part(path: Path) -> Path:
    """Returns the first part of a split GGUF model, which holds the vocabulary, or else `path`."""
    first = path.with_name(re.sub(r"-\d{5}(-of-\d{5}\.gguf)$", r"-00001\1", path.name))
    return first if first.is_file() else path


def adapter_advice(config: Path) -> str:
    with reading(config):
        base = JsonNode.parse(text_of(read_bytes(config)))["base_model_name_or_path"].of(str, "")
    named = f", {quoted(base, 200)}" if base else ""
    return f"It is an adapter: open its base model{named}."

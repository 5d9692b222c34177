"""The names of the files in a model's folder, and which of them a folder has."""

import json
import re
from contextlib import suppress
from pathlib import Path

# In order of preference. A group is used if its first file exists.
VOCABULARY_FILES = (
    ("tokenizer.json",),
    ("tekken.json",),
    ("tokenizer.model",),
    ("spiece.model",),
    ("sentencepiece.bpe.model",),
    ("sentencepiece.model",),
    ("spm.model",),
    ("tiktoken.model",),
    ("qwen.tiktoken",),
    ("vocab.json", "merges.txt"),
    ("vocab.txt",),
)
STANDARD_NAMES = {name for group in VOCABULARY_FILES for name in group}

TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
PROCESSOR_TEMPLATE = "chat_template.json"
TEMPLATE_FILE = "chat_template.jinja"
TEMPLATE_FOLDER = "additional_chat_templates"
MODEL_CONFIGS = (GENERATION_CONFIG, MODEL_CONFIG) = ("generation_config.json", "config.json")
TOKENIZER_CONFIGS = (
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS_MAP,
    ADDED_TOKENS,
    PROCESSOR_TEMPLATE,
    TEMPLATE_FILE,
)
CONFIG_NAMES = (*TOKENIZER_CONFIGS, *MODEL_CONFIGS)

PROCESSOR_CONFIGS = ("normalizer.json", "preprocessor_config.json", "processor_config.json")
MANIFEST = "tokviz.json"  # lists the files that tokviz wrote
ID_MAP_FILE = "ids_in_base.json"

_OTHER_TOKENIZER_FILES = re.compile(
    rf"tokenizer\.tiktoken|pairs\.json|tokenizer\.model\.v\w+|(tokenizer\.)?{ID_MAP_FILE}"
)
_WEIGHTS = re.compile(
    r"[^.].*\.(safetensors|gguf|pt|pth|ckpt|h5|msgpack|onnx)|[^.]*model[^.]*\.bin", re.IGNORECASE
)
_SAFETENSORS = re.compile(r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?")
_MODEL_KEYS = {"model_type", "architectures", "vocab_size", "bos_token_id", "eos_token_id"}


def entries(folder: Path) -> list[str]:
    """Returns the names in a folder, in order. What is no readable folder has none."""
    with suppress(OSError):
        return sorted(path.name for path in folder.iterdir())
    return []


def weight_files(folder: Path) -> list[str]:
    return list(filter(_WEIGHTS.fullmatch, entries(folder)))


def model_with_weights(folder: Path) -> list[str]:
    """Lists the files that go when a folder's safetensors weights are replaced."""
    weights = [name for name in entries(folder) if _SAFETENSORS.fullmatch(name)]
    return list(dict.fromkeys([*tokenizer_files(folder), *config_files(folder), *weights]))


def config_files(folder: Path) -> list[str]:
    """Lists the configs and templates that a loader would read there, by their paths in it."""
    names = [name for name in entries(folder) if name in (*CONFIG_NAMES, *PROCESSOR_CONFIGS)]
    if MODEL_CONFIG in names and not _describes_a_model(folder):
        names.remove(MODEL_CONFIG)
    templates = (name for name in entries(folder / TEMPLATE_FOLDER) if name.endswith(".jinja"))
    return [*names, *(f"{TEMPLATE_FOLDER}/{name}" for name in templates)]


def tokenizer_files(folder: Path) -> list[str]:
    """Returns the files that make up the folder's tokenizer. Weights keep the model's configs."""
    vocabularies = [
        name
        for name in entries(folder)
        if name in STANDARD_NAMES or _OTHER_TOKENIZER_FILES.fullmatch(name)
    ]
    of_weights = (*MODEL_CONFIGS, *PROCESSOR_CONFIGS) if weight_files(folder) else ()
    return [*vocabularies, *(name for name in config_files(folder) if name not in of_weights)]


def is_model_folder(folder: Path) -> bool:
    """Tells whether it has weights or configs, which would be loaded with a tokenizer there."""
    return bool(weight_files(folder) or config_files(folder) or MANIFEST in entries(folder))


def listed_files(folder: Path) -> list[str] | None:
    """Returns what tokviz wrote there, or None if the folder has no readable `tokviz.json`."""
    files = json_object(folder / MANIFEST).get("files")
    return [name for name in files if isinstance(name, str)] if isinstance(files, list) else None


def json_object(path: Path) -> dict[str, object]:
    """Returns the object in a small file, which is empty if the file is missing or holds none."""
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(document := json.loads(path.read_bytes()), dict):
            return document
    return {}


def _describes_a_model(folder: Path) -> bool:
    """Tells whether `config.json` is a model's, since any project may have a file of that name."""
    is_listed = MODEL_CONFIG in (listed_files(folder) or ())
    return is_listed or not _MODEL_KEYS.isdisjoint(json_object(folder / MODEL_CONFIG))

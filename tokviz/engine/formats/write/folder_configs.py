"""The configs of a saved model folder: those of the source, made to agree with the tokenizer."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import asdict
from typing import Any

from tokviz.engine.files.model_files import (
    GENERATION_CONFIG,
    MODEL_CONFIG,
    MODEL_CONFIGS,
    SPECIAL_TOKENS_MAP,
    TOKENIZER_CONFIG,
)
from tokviz.engine.formats.schema.separate_mark import as_glued
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.tokenizer import settings
from tokviz.engine.tokenizer.metadata import GUESS, ROLES
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Document = dict[str, Any]

# The one class that takes `tokenizer.json` as it is. A model's own class builds its own stages.
GENERIC_CLASS = "PreTrainedTokenizerFast"
_GENERIC_CLASSES = (GENERIC_CLASS, "PreTrainedTokenizer", "TokenizersBackend")
# In transformers 4 these build their post-processor from add_bos_token and add_eos_token.
_GO_BY_FLAGS = ("codellama", "cohere", "gemma", "gptneox", "gpt_neox", "llama", "mistral", "phi3")
_TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")


def saved_configs(tokenizer: Tokenizer, *, keep_class: bool = False) -> dict[str, Document]:
    """Returns the configs to save, by file name.

    Added tokens and templates have one place each, so their old files are left out.
    """
    meta = tokenizer.meta
    carried = (TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, *MODEL_CONFIGS)
    documents = {
        name: deepcopy(dict(meta.configs[name])) for name in carried if name in meta.configs
    }
    for name in documents.keys() - MODEL_CONFIGS:  # transformers would add a token that is missing
        documents[name] = drop_tokens(
            documents[name], lambda t: tokenizer.token_to_id(t) is not None
        )
    own = documents.setdefault(TOKENIZER_CONFIG, {})
    own.pop("chat_template", None)
    _write_roles(documents, tokenizer)
    _write_stages(own, tokenizer)
    if not (keep_class and own_class(tokenizer)):
        _name_generic_class(own, tokenizer)
    if MODEL_CONFIG in documents:
        sized = text_config(documents[MODEL_CONFIG])
        if isinstance(sized.get("vocab_size"), int):
            sized["vocab_size"] = max(sized["vocab_size"], tokenizer.highest_id + 1)
    listed = any(documents.get(name, {}).get("eos_token_id") is not None for name in MODEL_CONFIGS)
    if meta.stop_ids and not listed:
        documents.setdefault(GENERATION_CONFIG, {})["eos_token_id"] = list(meta.stop_ids)
    return documents


def own_class(tokenizer: Tokenizer) -> str | None:
    """Names the class that transformers would pick for the tokenizer, unless that is generic."""
    named = settings.config_of(tokenizer).get("tokenizer_class")
    if named:
        return None if named in _GENERIC_CLASSES else str(named)
    model_type = tokenizer.meta.configs.get(MODEL_CONFIG, {}).get("model_type")
    return f"the class for {model_type}" if model_type else None


def text_config(config: Document) -> Document:
    """Returns the part of `config.json` that holds the vocabulary's size, also in a multimodal
    model.
    """
    inner = config.get("text_config")
    return inner if isinstance(inner, dict) else config


def content_of(entry: object) -> object:
    """Returns a token's spelling, which a config gives bare or in an object with its flags."""
    return entry.get("content") if isinstance(entry, Mapping) else entry


def drop_tokens(document: Mapping[str, Any], stays: Callable[[str], bool]) -> Document:
    """Returns a config without its mentions of the spellings that do not stay."""

    def kept(entry: object) -> bool:
        content = content_of(entry)
        return not isinstance(content, str) or stays(content)

    result = dict(document)
    for key, value in document.items():
        if key.endswith("_token") and not kept(value):
            result[key] = None
        elif key in _TOKEN_LISTS and isinstance(value, dict):
            result[key] = {name: entry for name, entry in value.items() if kept(entry)}
        elif key in _TOKEN_LISTS and isinstance(value, list):
            result[key] = list(filter(kept, value))
    return result


def _write_roles(documents: dict[str, Document], tokenizer: Tokenizer) -> None:
    own, legacy = documents[TOKENIZER_CONFIG], documents.get(SPECIAL_TOKENS_MAP, {})
    for key, content in role_spellings(tokenizer):
        for document in (own, legacy) if key in legacy else (own,):
            if content_of(document.get(key)) != content:
                document[key] = content
    has_none = not (tokenizer.meta.roles.keys() - {"turn_start"} or own_class(tokenizer))
    if has_none and not any(f"{role}_token" in own for role in ROLES):
        own["eos_token"] = None  # or whoever opens the folder would guess at the roles


def role_spellings(tokenizer: Tokenizer) -> Iterator[tuple[str, str]]:
    """Yields each role's key in the configs, and its token's spelling.

    transformers makes a role's token special, so a model's id for a plain token stays an id.
    """
    for name, role in tokenizer.meta.roles.items():
        added = tokenizer.added_by_id.get(role.id)
        if role.source == GUESS:
            continue
        if added or role.source not in MODEL_CONFIGS:
            yield f"{name}_token", added.content if added else tokenizer.spell(role.id)


def _write_stages(own: Document, tokenizer: Tokenizer) -> None:
    """Updates the entries that some versions of transformers let override `tokenizer.json`."""
    own["added_tokens_decoder"] = {
        str(token_id): {key: value for key, value in sorted(asdict(token).items()) if key != "id"}
        for token_id, token in sorted(as_glued(tokenizer).added_by_id.items())
    }
    if "vocab_size" in own:
        own["vocab_size"] = tokenizer.vocab_size
    if tokenizer.meta.split_special_tokens:
        own["split_special_tokens"] = True
    roles = tokenizer.meta.roles
    family = (own_class(tokenizer) or "").removeprefix("the class for ").lower()
    for name, ids in zip(("bos", "eos"), tokenizer.surroundings() or ([], []), strict=True):
        if f"add_{name}_token" in own or family.startswith(_GO_BY_FLAGS):
            own[f"add_{name}_token"] = name in roles and roles[name].id in ids
    match tokenizer.pre_tokenizers:
        case (pre.ByteLevel(add_prefix_space=adds),) if adds or "add_prefix_space" in own:
            own["add_prefix_space"] = adds


def _name_generic_class(own: Document, tokenizer: Tokenizer) -> None:
    """Names the generic class in the config, and writes out what the old class implied."""
    if settings.padding_side(tokenizer) == "left":
        own.setdefault("padding_side", "left")
    own.pop("auto_map", None)
    own["tokenizer_class"] = GENERIC_CLASS
    has_segments = "sep" in tokenizer.meta.roles and tokenizer.encode("", "").type_ids.any()
    segments = ["token_type_ids"] if has_segments else []
    own.setdefault("model_input_names", ["input_ids", *segments, "attention_mask"])

"""A tokenizer with fewer tokens and no gaps: whatever names an id is brought up to date."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.files.model_files import (
    ADDED_TOKENS,
    MODEL_CONFIG,
    MODEL_CONFIGS,
    TOKENIZER_CONFIG,
)
from tokviz.engine.models.base import Model
from tokviz.engine.pipeline import post_processors as post
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# How the keys end that hold one id in a model's configs, and those that hold several.
_ID_KEYS = ("_token_id", "_token_index")
_ID_LIST_KEYS = ("_token_ids", "suppress_tokens", "_to_id")
# Each entry of these is a row of ids, which means nothing once a part of it is gone.
_ID_ROW_KEYS = ("bad_words_ids", "force_words_ids")


def require_distinct_ids(tokenizer: Tokenizer) -> None:
    if tokenizer.model.has_id_collisions:
        raise TokvizError(
            f"{tokenizer.meta.name} has ids that collide. Renumber it first, in the Specials view."
        )


def ids_with_a_purpose(tokenizer: Tokenizer) -> set[int]:
    """Returns the tokens that have a role, are put around a text, or are named by a config."""
    meta = tokenizer.meta
    ids = {role.id for role in meta.roles.values()} | set(meta.stop_ids)
    ids.update(tokenizer.encode("").ids.tolist(), tokenizer.encode("", "").ids.tolist())
    for name in MODEL_CONFIGS:
        ids.update(_named_ids(meta.configs.get(name, {})))
    if tokenizer.model.unk_id is not None:
        ids.add(tokenizer.model.unk_id)
    return set(filter(tokenizer.has_id, ids))


def _named_ids(document: Mapping[str, Any]) -> Iterator[int]:
    for key, value in document.items():
        if key.endswith(_ID_KEYS):
            yield from (
                i for i in (value if isinstance(value, list) else [value]) if type(i) is int
            )
        elif isinstance(value, dict):
            yield from _named_ids(value)


def new_ids_without(tokenizer: Tokenizer, removed: set[int]) -> dict[int, int]:
    """Maps old ids to new ones, for the tokens that stay. Their order stays too."""
    return {old: new for new, old in enumerate(sorted(tokenizer.spellings.keys() - removed))}


def renumbered(tokenizer: Tokenizer, model: Model, new: Mapping[int, int], name: str) -> Tokenizer:
    """Returns the tokenizer with every id mapped by `new`.

    `model` has the new ids already. The result has no file, as it differs from any.
    """
    meta = tokenizer.meta
    stored = dict(meta.stored)
    if isinstance(padding := stored.get("padding"), dict) and padding.get("pad_id") in new:
        stored["padding"] = padding | {"pad_id": new[padding["pad_id"]]}
    return replace(
        tokenizer,
        model=model,
        added_tokens=tuple(replace(t, id=new[t.id]) for t in tokenizer.added_tokens if t.id in new),
        post_processors=tuple(post.renumbered(each, new) for each in tokenizer.post_processors),
        meta=Metadata(
            name,
            roles={key: r._replace(id=new[r.id]) for key, r in meta.roles.items() if r.id in new},
            chat_templates=meta.chat_templates,
            stop_ids=tuple(new[i] for i in meta.stop_ids if i in new),
            stored=stored,
            configs=_configs(meta.configs, new),
            inputs=meta.inputs,
            renamed=meta.renamed,
            python=meta.python,
            split_special_tokens=meta.split_special_tokens,
        ),
    )


def _configs(old: Mapping[str, Mapping[str, Any]], new: Mapping[int, int]) -> dict[str, Any]:
    documents = {
        name: with_new_ids(each, new) if name in MODEL_CONFIGS else deepcopy(dict(each))
        for name, each in old.items()
        if name != ADDED_TOKENS
    }
    own = documents.get(TOKENIZER_CONFIG, {})
    if isinstance(listed := own.get("added_tokens_decoder"), dict):
        keys = {str(old_id): str(new_id) for old_id, new_id in new.items()}
        own["added_tokens_decoder"] = {keys[i]: entry for i, entry in listed.items() if i in keys}
    set_vocab_size(documents.get(MODEL_CONFIG, {}), len(new))
    return documents


def set_vocab_size(config: dict[str, Any], size: int, old_size: int | None = None) -> None:
    """Sets the size at the top and in `text_config`, and in any other part that has `old_size`."""
    if "vocab_size" in config:
        config["vocab_size"] = size
    for key, part in config.items():
        if isinstance(part, dict) and "vocab_size" in part:
            is_text = key == "text_config" or part["vocab_size"] == old_size
            config[key] = part | {"vocab_size": size} if is_text else part


def with_ids_of(document: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a model's config with the token ids that `other` gives, at any depth."""
    result = dict(document)
    for key, value in other.items():
        if key.endswith(_ID_KEYS):
            result[key] = value
        elif isinstance(value, dict) and isinstance(document.get(key), dict):
            result[key] = with_ids_of(document[key], value)
    return result


def with_new_ids(document: Mapping[str, Any], new: Mapping[int, int]) -> dict[str, Any]:
    """Returns a model's config with each token id in it mapped by `new`."""
    result = dict(document)
    for key, value in document.items():
        if key.endswith(_ID_KEYS + _ID_LIST_KEYS):
            result[key] = _mapped(value, new)
        elif key in _ID_ROW_KEYS and isinstance(value, list):
            rows = ((row, _mapped(row, new)) for row in value if isinstance(row, list))
            result[key] = [after for row, after in rows if len(after) == len(row)] or None
        elif key == "forced_decoder_ids" and isinstance(value, list):  # each a place and an id
            result[key] = [[*row[:1], *(_mapped(i, new) for i in row[1:])] for row in value]
        elif isinstance(value, dict):
            result[key] = with_new_ids(value, new)
    return result


def _mapped(value: Any, new: Mapping[int, int]) -> Any:
    """Maps the ids in a config's value.

    The id of a token that is gone becomes None, or leaves its list.
    """
    if isinstance(value, list):
        return [i for i in (_mapped(each, new) for each in value) if i is not None]
    if isinstance(value, dict):
        return {key: _mapped(each, new) for key, each in value.items()}
    return new.get(value) if type(value) is int and value >= 0 else value

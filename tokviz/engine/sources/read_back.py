"""A tokenizer from a library's own account of the one that it has built."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tokviz.engine.common.errors import Damaged, TokvizError, Unsupported
from tokviz.engine.common.garbage import collection_paused
from tokviz.engine.common.wording import quoted
from tokviz.engine.equivalence.probes import AWKWARD
from tokviz.engine.files.model_files import MODEL_CONFIGS, TOKENIZER_CONFIG
from tokviz.engine.formats.read import roles, tokenizer_json
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.tokenizer.metadata import ROLES
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, Tokenizer

SAMPLE_TEXTS = ["Hello, world.", *AWKWARD]

Description = Mapping[str, Any]  # as `transformers_process.describe` gives it
Documents = Mapping[str, Mapping[str, Any]]  # configs, by file name

# What transformers has made of these is in its description, so they are not read a second time.
_SUPERSEDED_KEYS = (
    *("add_bos_token", "add_eos_token", "added_tokens_decoder", "chat_template"),
    *("additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens"),
)


def from_pipeline(pipeline: str, library: str) -> Tokenizer:
    """Reads `to_str()` of tokenizers. The object is loaded already, so its added ids are final."""
    try:
        with collection_paused():
            root = JsonNode.parse(pipeline)
            tokenizer = tokenizer_json.read(root)
    except (Damaged, Unsupported) as error:
        raise TokvizError(
            f"Cannot read back what {library} built: {error}. Try the model's files, or a newer "
            "tokviz."
        ) from None
    ids = {entry["content"].value: entry["id"].id() for entry in root["added_tokens"]}
    added = tuple(replace(token, id=ids[token.content]) for token in tokenizer.added_tokens)
    return replace(tokenizer, added_tokens=added).with_metadata(built_by=library)


def from_transformers(description: Description, documents: Documents) -> Tokenizer:
    """Builds the tokenizer that transformers has described.

    `documents` are the configs that it was loaded from, if any.
    """
    library, own = description["library"], documents.get(TOKENIZER_CONFIG, {})
    if description.get("failure") == "no pipeline":
        raise TokvizError(
            f"{description['class']} of {library} tokenizes in Python code, and has no pipeline to "
            "read. The file loader may open its vocabulary, but need not give its ids."
        )
    templates = description["chat_template"] or {}
    tokenizer = from_pipeline(description["pipeline"], library).with_metadata(
        chat_templates={"default": templates} if isinstance(templates, str) else dict(templates),
        split_special_tokens=bool(description["options"].get("split_special_tokens")),
        configs={name: documents[name] for name in MODEL_CONFIGS if name in documents}
        | {TOKENIZER_CONFIG: _config_as_built(description, own)},
    )
    listed = (Configs.of(tokenizer).ids(name, "eos") for name in MODEL_CONFIGS)
    tokenizer = tokenizer.with_metadata(stop_ids=next(filter(None, listed), ()))
    ids = {role: description["named_ids"].get(f"{role}_token") for role in ROLES}
    tokenizer = roles.guess(roles.declare(tokenizer, ids, library), declared=True)
    return checked_against(tokenizer, description["samples"], description["class"])


def _config_as_built(description: Description, config: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the config with the object's own tokens and options, for templates and saves."""
    kept = {
        key: value
        for key, value in config.items()
        if key not in _SUPERSEDED_KEYS and not key.endswith("_token")
    }
    unset = {f"{role}_token": None for role in ROLES if role != "turn_start"}
    return {**kept, **description["options"], **unset, **description["named_tokens"]}


def checked_against(
    tokenizer: Tokenizer, samples: Iterable[tuple[str, list[int] | None]], class_name: str
) -> Tokenizer:
    """Marks the tokenizer if the object's ids for some sample are not its pipeline's."""
    for text, theirs in samples:
        try:
            ours = tokenizer.plain_ids(text, DEFAULT_OPTIONS)
        except TokvizError:
            ours = None
        if ours != theirs:
            outcome = "an error" if theirs is None else f"the ids {quoted(theirs)}"
            return tokenizer.with_metadata(
                unread=f"{class_name} does more than its pipeline shows, so some of its ids differ "
                f"from these: for {quoted(text)} it gives {outcome}."
            )
    return tokenizer

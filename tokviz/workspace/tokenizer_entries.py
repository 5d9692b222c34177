"""A tokenizer in a workspace file: named by its source, or embedded if it has none."""

import json
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.model_files import CONFIG_NAMES
from tokviz.engine.formats import exact_form
from tokviz.engine.formats.read import roles, tokenizer_json
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_EXACT = "exact"  # the one key of an embedded tokenizer that is not a `tokenizer.json`


def is_named(tokenizer: Tokenizer) -> bool:
    """Tells whether its source is enough to open it again.

    A workspace names no interpreter to run, so what another Python built is embedded.
    """
    meta = tokenizer.meta
    from_other_python = meta.loader == "transformers" and meta.python
    return bool(meta.path) and not meta.edited and not from_other_python


@lru_cache(maxsize=16)
def entry_of(tokenizer: Tokenizer) -> dict[str, Any]:
    """Gives what a workspace file stores of the tokenizer."""
    meta = tokenizer.meta
    if is_named(tokenizer):
        return {
            "name": meta.name,
            "source": meta.source,
            "sha256": meta.sha256,
            "pattern": meta.pattern,
            "loader": meta.loader,
            "built_by": meta.built_by,
        }
    return {
        "name": meta.name,
        "embedded": _as_tokenizer_json(tokenizer) or {_EXACT: exact_form.write(tokenizer)},
        "format": meta.format,
        "edited": meta.edited,
        "roles": {name: [role.id, role.source] for name, role in meta.roles.items()},
        "stop_ids": meta.stop_ids,
        "configs": meta.configs,
        "chat_templates": meta.chat_templates,
        "built_by": meta.built_by,
        "split_special_tokens": meta.split_special_tokens,
        "unread": meta.unread,
        "renamed": meta.renamed,
        "end_mark": meta.end_mark,
        "training": meta.training,
    }


def _as_tokenizer_json(tokenizer: Tokenizer) -> Any:
    """Returns the tokenizer as a `tokenizer.json`, or None unless that holds it exactly.

    One with no list of merges never is.
    """
    if tokenizer.bpe and tokenizer.model.merge_count is None:
        return None
    try:
        document = json.loads(tokenizer_json_writer.write(tokenizer))
        copy = tokenizer_json.read(JsonNode(document))
    except TokvizError:
        return None
    in_order = replace(
        tokenizer, added_tokens=tuple(sorted(tokenizer.added_tokens, key=lambda t: t.id))
    )
    return document if exact_form.write(copy) == exact_form.write(in_order) else None


def read_embedded(entry: JsonNode) -> Tokenizer:
    embedded, edited = entry["embedded"], entry["edited"].of(bool, False)
    if embedded[_EXACT]:
        tokenizer = exact_form.read(embedded[_EXACT])
    else:
        tokenizer = tokenizer_json.read(embedded)
    for name, role in entry["roles"].items():
        match role.value:
            case [int(token_id), str(source)]:
                tokenizer = roles.declare(tokenizer, {name: token_id}, source)
    return tokenizer.with_metadata(
        format=entry["format"].of(str, tokenizer.meta.format if edited else Metadata.format),
        built_by=entry["built_by"].of(str, ""),
        split_special_tokens=entry["split_special_tokens"].of(bool, False),
        unread=entry["unread"].of(str, ""),
        end_mark=entry["end_mark"].of(str, ""),
        edited=edited,
        renamed={new: old.of(str) for new, old in entry["renamed"].items()},
        training=entry["training"].of(dict, {}),
        stop_ids=tuple(each.id() for each in entry["stop_ids"]),
        configs={
            name: each.of(dict) for name, each in entry["configs"].items() if name in CONFIG_NAMES
        },
        chat_templates={name: each.of(str) for name, each in entry["chat_templates"].items()},
    )


def read_named(entry: JsonNode, path: Path, notes: list[str]) -> Tokenizer:
    """Opens a tokenizer from its source, and notes if it has changed.

    A file that has moved is looked for beside the workspace, as when both go to a class.
    """
    source, name = entry["source"].of(str), entry["name"].value
    parts = source.replace("\\", "/").split("/")
    nearby = (path.parent.joinpath(*parts[-size:]) for size in (2, 1) if len(parts) > size)
    found = next(filter(loading.exists, chain([source], map(str, nearby))), None)
    absolute = PurePosixPath(source).is_absolute() or PureWindowsPath(source).is_absolute()
    if absolute and not found:
        raise TokvizError(
            f"{quoted(source, 300)} is missing. Put it beside the workspace file, and open that "
            "again."
        )
    loader: Any = entry["loader"].of(str, "file")
    pattern, built_by = entry["pattern"].of(str, "") or None, entry["built_by"].of(str, "")
    tokenizer = loading.load(found or source, pattern, download=False, loader=loader)
    if tokenizer.meta.built_by != built_by:
        notes.append(f"{name} is now built by {tokenizer.meta.built_by}, so its ids may differ.")
    if tokenizer.meta.sha256 != entry["sha256"].of(str, ""):
        notes.append(f"{name} has changed since the workspace was saved, so its ids may differ.")
    return tokenizer

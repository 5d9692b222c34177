"""A tokenizer in a workspace file: named by its source, or embedded if it has none."""

import json
from functools import lru_cache
from itertools import chain
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import roles, tokenizer_json, tokenizer_json_writer
from tokviz.engine.formats.configs import FILE_NAMES
from tokviz.engine.formats.json_nodes import JsonNode
from tokviz.engine.metadata import Metadata
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import quoted


@lru_cache(maxsize=16)
def entry_of(tokenizer: Tokenizer) -> dict[str, Any]:
    meta = tokenizer.meta
    if meta.path and not meta.edited:
        return {
            "name": meta.name,
            "source": meta.source,
            "sha256": meta.sha256,
            "pattern": meta.pattern,
        }
    return {
        "name": meta.name,
        "embedded": json.loads(tokenizer_json_writer.write(tokenizer)),
        "edited": meta.edited,
        "roles": {name: [role.id, role.source] for name, role in meta.roles.items()},
        "stop_ids": meta.stop_ids,
        "configs": meta.configs,
        "chat_templates": meta.chat_templates,
    }


def read_embedded(entry: JsonNode) -> Tokenizer:
    tokenizer = tokenizer_json.read(entry["embedded"])
    for name, role in entry["roles"].items():
        match role.value:
            case [int(token_id), str(source)]:
                tokenizer = roles.declare(tokenizer, {name: token_id}, source)
    edited = entry["edited"].of(bool, False)
    return tokenizer.with_metadata(
        format=tokenizer.meta.format if edited else Metadata.format,
        edited=edited,
        stop_ids=tuple(each.id() for each in entry["stop_ids"]),
        configs={
            name: each.of(dict) for name, each in entry["configs"].items() if name in FILE_NAMES
        },
        chat_templates={name: each.of(str) for name, each in entry["chat_templates"].items()},
    )


def read_named(entry: JsonNode, path: Path, notes: list[str]) -> Tokenizer:
    """A file that has moved is looked for beside the workspace, as when both go to a class."""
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
    tokenizer = loading.load(found or source, entry["pattern"].of(str, "") or None, download=False)
    if tokenizer.meta.sha256 != entry["sha256"].of(str, ""):
        notes.append(f"{name} has changed since the workspace was saved, so its ids may differ.")
    return tokenizer

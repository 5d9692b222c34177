"""Which model a saved tokenizer's ids lead back to, through any chain of edits and saves.

A folder without weights is only a step on the way. Its `tokviz.json` names its own base, and its
map of ids leads there, so the next save can point past it.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tokviz.engine.common.errors import Damaged, TokvizError, reading
from tokviz.engine.common.inputs import unrecorded
from tokviz.engine.editing.changes import changes
from tokviz.engine.editing.id_map import IdMap, ids_in
from tokviz.engine.files import model_files
from tokviz.engine.files.model_files import ID_MAP_FILE, MANIFEST
from tokviz.engine.formats.schema.json_nodes import JsonNode, read_bytes, text_of
from tokviz.engine.saving.side_files import folder_of
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class Ancestry:
    name: str  # of the base; empty if a lone file's map does not tell
    sha256: str
    id_map: IdMap | None = None  # None if the ids are the base's own
    edits: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  # from each new spelling to the base's
    training: Mapping[str, object] = field(default_factory=dict)  # the latest run's options

    def map_content(self) -> bytes | None:
        if self.id_map is None:
            return None
        return (json.dumps(self.id_map, separators=(",", ":")) + "\n").encode()

    def manifest_entries(self) -> dict[str, object]:
        """Gives what `tokviz.json` says of the base, with no path of the user's machine."""
        base = {"name": self.name, "sha256": self.sha256} if self.sha256 else None
        entries = {
            "base": base,
            "training": self.training,
            "edits": self.edits,
            "renamed": self.renamed,
        }
        return {key: value for key, value in entries.items() if value}


def ancestry_of(tokenizer: Tokenizer, base: Tokenizer, owner: Tokenizer | None = None) -> Ancestry:
    """Traces a tokenizer that was made from `base`. `owner` is that of weights that were given."""
    earlier = _recorded(base, owner) or Ancestry(base.meta.name, base.meta.sha256)
    edits = [] if tokenizer is base else changes(base, tokenizer)
    renamed = earlier.renamed | {
        new: earlier.renamed.get(old, old) for new, old in tokenizer.meta.renamed.items()
    }
    training = tokenizer.meta.training or earlier.training
    ancestry = replace(earlier, edits=earlier.edits + edits, renamed=renamed, training=training)
    if owner:
        ancestry = replace(ancestry, name=owner.meta.name, sha256=owner.meta.sha256)
    elif tokenizer.model is base.model and tokenizer.spellings == base.spellings:
        return ancestry
    elif earlier.id_map is not None:
        owner = _find(earlier, base)
        if owner is None:  # each token's pieces are then those of the step between
            steps = ids_in(tokenizer, base)
            composed = [[i for step in ids for i in earlier.id_map[step]] for ids in steps]
            return replace(ancestry, id_map=composed)
    traced = tokenizer.with_metadata(renamed=renamed) if owner else tokenizer
    return replace(ancestry, id_map=_map_unless_same(traced, owner or base))


def _map_unless_same(tokenizer: Tokenizer, base: Tokenizer) -> IdMap | None:
    id_map = ids_in(tokenizer, base)
    own_ids = [[i] if base.has_id(i) else [] for i in range(base.highest_id + 1)]
    return None if id_map == own_ids else id_map


def _recorded(base: Tokenizer, owner: Tokenizer | None) -> Ancestry | None:
    """Reads what an earlier save left beside the base.

    A base with weights of its own ends the chain, unless those of its own base were given.
    """
    path, folder = base.meta.path, folder_of(base)
    document = model_files.json_object(folder / MANIFEST) if folder else {}
    earlier = document.get("base")
    is_owners = owner and isinstance(earlier, dict) and earlier.get("sha256") == owner.meta.sha256
    if path is None or (folder and model_files.weight_files(folder) and not is_owners):
        return None
    maps = [path.with_suffix(f".{ID_MAP_FILE}"), *([folder / ID_MAP_FILE] if folder else [])]
    map_path = next(filter(Path.is_file, maps), None)
    manifest = JsonNode(document)
    if not (map_path or manifest["base"]):
        return None
    with reading(path.with_name(MANIFEST), "Remove it, or save that folder again."):
        return Ancestry(
            manifest["base"]["name"].of(str, ""),
            manifest["base"]["sha256"].of(str, ""),
            _read_map(map_path, base) if map_path else None,
            [each.of(str) for each in manifest["edits"]],
            {new: old.of(str) for new, old in manifest["renamed"].items()},
            manifest["training"].of(dict, {}),
        )


def _read_map(path: Path, base: Tokenizer) -> IdMap:
    with reading(path, "If it is left from another tokenizer, remove it."):
        id_map = [[each.id() for each in row] for row in JsonNode.parse(text_of(read_bytes(path)))]
        if len(id_map) != base.highest_id + 1:
            raise Damaged(f"it maps {len(id_map):,} ids, and there are {base.highest_id + 1:,}")
    return id_map


def _find(recorded: Ancestry, base: Tokenizer) -> Tokenizer | None:
    """Looks for the recorded base by its name, beside this one and in the working folder."""
    assert base.meta.path
    name = Path(recorded.name).name
    for folder in (base.meta.path.parent.parent / name, Path(name)) if name else ():
        with unrecorded(), suppress(TokvizError):
            if (found := loading.load(folder, download=False)).meta.sha256 == recorded.sha256:
                return found
    return None

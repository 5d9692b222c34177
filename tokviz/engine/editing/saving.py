"""Saves a tokenizer together with the map from its ids to those of the one it came from."""

import os
from pathlib import Path

from tokviz.engine.editing.changes import has_other_ids
from tokviz.engine.editing.id_map import id_map_path, save_id_map
from tokviz.engine.formats import exporting
from tokviz.engine.tokenizer import Tokenizer


def save_with_id_map(
    tokenizer: Tokenizer,
    base: Tokenizer,
    path: str | os.PathLike[str],
    format_name: str,
    *,
    force: bool = False,
) -> tuple[list[str], Path | None]:
    """Returns the notes, and the map's file. Where the ids are the base's, no map is needed."""
    replaces = Path(path).is_file() or Path(path, "tokenizer.json").is_file()
    notes = exporting.save(tokenizer, path, format_name, force=force)
    if tokenizer is base or not has_other_ids(base, tokenizer):
        if replaces and (old_map := id_map_path(Path(path))).exists():
            notes.append(
                f"{old_map} is left from the tokenizer that was saved there before. Remove it, "
                "unless this one has the same ids."
            )
        return notes, None
    return notes, save_id_map(tokenizer, base, Path(path))

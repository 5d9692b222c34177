"""Saves a tokenizer together with the map from its ids to those of the one it came from."""

import os
from pathlib import Path

from tokviz.engine.editing.changes import has_other_ids
from tokviz.engine.editing.id_map import save_id_map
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
    notes = exporting.save(tokenizer, path, format_name, force=force)
    if tokenizer is base or not has_other_ids(base, tokenizer):
        return notes, None
    return notes, save_id_map(tokenizer, base, Path(path))

"""Opening a tokenizer."""

import os

from tokviz.api.arguments import warn
from tokviz.api.tokenizer import Tokenizer
from tokviz.engine.errors import TokvizError
from tokviz.engine.sources import loading


def load(source: str | os.PathLike[str] | None = None, *, pattern: str | None = None) -> Tokenizer:
    """Open a file, a folder, a Hub id or a preset. With no source, the starter vocabulary.

    `pattern` names or gives the split pattern for a file that holds none.
    """
    if not isinstance(source, str | os.PathLike | None):
        raise TokvizError(f"Give a path, a Hub id or a preset, not a {type(source).__name__}.")
    inner = loading.load(source, pattern)
    warn(inner.meta.warnings)
    return Tokenizer(inner)
